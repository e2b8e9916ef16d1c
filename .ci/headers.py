"""Type-checks each header by itself. Usage: headers.py WORK_FOLDER COMPILER [FLAG]...

A header may be read after one that it includes anyway, since that gives it nothing which it lacks alone. So a few that
many include are precompiled, and the headers above each are dealt into chains, in which each includes the one before.
"""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path("include")
MUST_COME_FIRST = {"wavefold/volk.hpp"}
PRECOMPILED = [f"wavefold/{name}.hpp" for name in (
    "algorithms/reduce/shared", "verify/kernel_check", "algorithms/family", "kernels/context", "ops/reducer", "ir/builder",
    "backend/device", "calls/buffer")]


@cache
def included_by(header):
    """Only what it always includes, so nothing under an #if."""
    found, depth = set(), int(header in MUST_COME_FIRST)
    for line in (ROOT / header).read_text().splitlines():
        depth += line.startswith("#if") - line.startswith("#endif")
        if depth == 0 and (name := re.match(r'#include "(wavefold/[^"]+)"', line)):
            found |= {name[1]} | included_by(name[1])
    return found


def chains(headers):
    """As few as there can be: a largest matching of each header to one that may come before it."""
    follower = {}

    def find_earlier(header, tried):
        for earlier in sorted(included_by(header) & set(headers)):
            if earlier not in tried:
                tried.add(earlier)
                if earlier not in follower or find_earlier(follower[earlier], tried):
                    follower[earlier] = header
                    return True
        return False

    for first in [header for header in headers if not find_earlier(header, set())]:
        chain = [first]
        while chain[-1] in follower:
            chain.append(follower[chain[-1]])
        yield chain


def including(headers):
    return "".join(f'#include "{header}"\n' for header in headers)


def compiles(source, *flags, **options):
    command = [*sys.argv[2:], *flags, "-fsyntax-only", "-x", "c++", "-"]
    return subprocess.run(command, input=source, text=True, check=False, **options).returncode == 0


def flags_to_begin_with(header):
    if header is None:
        return []
    source = Path(sys.argv[1]) / header.replace("/", "_")
    source.write_text(including([header]))
    subprocess.run([*sys.argv[2:], "-x", "c++-header", source, "-o", f"{source}.gch"], check=True)
    return ["-Winvalid-pch", "-include", source]


assert not compiles("std::vector<int> planted;\n#include <vector>\n", stderr=subprocess.DEVNULL)
left = sorted(str(path.relative_to(ROOT)) for path in ROOT.rglob("*.hpp"))
passed = failed = 0
for base in [*PRECOMPILED, None]:
    above = [header for header in left if base is None or base in included_by(header)]
    left = [header for header in left if header not in above]
    flags = flags_to_begin_with(base)
    for chain in chains(above):
        if compiles(including(chain), *flags):
            passed += len(chain)
        else:
            failed += 1
print(f"{passed} headers are right, and {failed} chains are not")
sys.exit(failed != 0 or passed != len(list(ROOT.rglob("*.hpp"))))
