"""Runs clang-tidy on all the code. Usage: tidy.py WORK_FOLDER COMPILER_FLAG...

Most of its time goes to the headers that sources share, so they are joined wherever they can be. One that exports
nothing is first copied into a namespace of its own, with its line numbers kept.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# Their files call each other, so they are joined as they are.
PROGRAM_PARTS = ("bench/compare/", "tests/no_exceptions/with", "tests/soak/", "tests/support/")
HEADER_ONLY = "tests/platforms/vendors.cpp"
LEFT_OUT = ("tests/conflicts/after_windows.cpp", "tests/compile_errors/", "src/")
# These change what the headers after them mean, so only files that agree on them can be joined.
SETS_UP_HEADERS = re.compile(r"^#define (?:CL|VK|VOLK|DOCTEST)_.*|^#include.*?(?:volk|X11|vulkan_application)", re.MULTILINE)


def set_apart(text, name):
    text = re.sub(r"^int main\(", f"int {name}_main(", text, flags=re.MULTILINE)
    own, count = re.subn(r"^(namespace wavefold[\w:]*) \{", rf"\1::inline {name} {{", text, count=1, flags=re.MULTILINE)
    if count:
        return own
    end = list(re.finditer(r"^#include.*\n", text, re.MULTILINE))[-1].end()
    return f"{text[:end]}namespace {name} {{{text[end:]}}}\n"


def tracked(*patterns):
    return [Path(name) for name in subprocess.check_output(["git", "ls-files", *patterns], text=True).split()]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def includes(paths):
    return "".join(f'#include "{path.resolve()}"\n' for path in paths)


def is_clean(parts, *flags):
    unit = write(folder / "unit.cpp", includes(parts))
    command = ["clang-tidy-14", "--quiet", "--config-file=.clang-tidy", unit, "--", *sys.argv[2:], *flags]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    # A file's names may clash with those of a header that only its neighbours include.
    reports = re.split(r"^(?=.*: error: )", run.stdout, flags=re.MULTILINE)
    broken = "".join(report for report in reports if "[clang-diagnostic-error]" in report)
    clashing = [part for part in parts if part.suffix == ".cpp" and f"{part}:" in broken]
    if clashing and len(parts) > 1:
        print("linted apart:", *(part.name for part in clashing), "for", broken.splitlines()[0], flush=True)
        groups = [[part for part in parts if part not in clashing], *([part] for part in clashing)]
        return all([is_clean(group) for group in groups])
    print(run.stdout.replace(f"{folder}/copies/", ""), end="", flush=True)
    return run.returncode == 0


folder = Path(sys.argv[1]).resolve()
units = defaultdict(list)
library = sorted(tracked("include/*.hpp"), key=lambda header: header.name != "volk.hpp")
for header in tracked("*.hpp", ":!include"):
    write(folder / "copies" / header, includes([header]))
for number, source in enumerate(tracked("*.cpp", *(f":!{path}" for path in LEFT_OUT))):
    text = source.read_text()
    setup = frozenset(re.sub(".*(volk|vulkan_application)", "volk", line) for line in SETS_UP_HEADERS.findall(text))
    if str(source) == HEADER_ONLY:
        library.append(source)
    elif str(source).startswith(PROGRAM_PARTS):
        units[source.parent, setup].append(source)
    else:
        units[source.parts[0], setup].append(write(folder / "copies" / source, set_apart(text, f"unit_{number}")))
# The library is read as header-only, in which all of its definitions must be inline.
verdicts = [is_clean(library, "-UWAVEFOLD_SEPARATE_COMPILATION"), *(is_clean(parts) for parts in units.values())]
sys.exit(not all(verdicts))
