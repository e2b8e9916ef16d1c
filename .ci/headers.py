"""Type-checks each header by itself. Usage: headers.py COMPILER [FLAG]...

A header may be read after one that it includes anyway, since that gives it nothing which it lacks alone. So the headers
are dealt into chains, in which each includes the one before, and a chain takes one run of the compiler.
"""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path("include")


@cache
def included_by(header):
    """Only what it always includes, so nothing under an #if."""
    found, depth = set(), 0
    for line in (ROOT / header).read_text().splitlines():
        depth += line.startswith("#if") - line.startswith("#endif")
        if depth == 0 and (name := re.match(r'#include "(wavefold/[^"]+)"', line)):
            found |= {name[1]} | included_by(name[1])
    return found


def chains(headers):
    """As few as there can be: a largest matching of each header to one that may come before it."""
    follower = {}

    def find_earlier(header, tried):
        for earlier in sorted(included_by(header)):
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


def compiles(source, **options):
    command = [*sys.argv[1:], "-fsyntax-only", "-x", "c++", "-"]
    return subprocess.run(command, input=source, text=True, check=False, **options).returncode == 0


every_header = sorted(str(path.relative_to(ROOT)) for path in ROOT.rglob("*.hpp"))
dealt = list(chains(every_header))
assert sorted(header for chain in dealt for header in chain) == every_header
assert not compiles("std::vector<int> planted;\n#include <vector>\n", stderr=subprocess.DEVNULL)
failed = [chain for chain in dealt if not compiles("".join(f'#include "{header}"\n' for header in chain))]
print(f"{len(every_header)} headers in {len(dealt)} chains", *failed, sep="\n")
sys.exit(bool(failed))
