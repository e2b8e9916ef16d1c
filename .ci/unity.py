"""Prints the translation units for clang-tidy, which spends most of its time in the headers that sources share.

Sources are joined, in the folder given, wherever they can be. Tests and examples export nothing, so each is copied
into a namespace of its own, with its line numbers kept.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

JOINED_FOLDERS = ("bench/compare", "tests/soak", "tests/support")
LEFT_OUT = ("tests/conflicts/after_windows.cpp", "tests/compile_errors/")


def set_apart(text, name):
    own, count = re.subn(r"^(namespace wavefold[\w:]*) \{", rf"\1::{name} {{", text, count=1, flags=re.MULTILINE)
    if count:
        return own
    end = list(re.finditer(r"^#include.*\n", text, re.MULTILINE))[-1].end()
    return f"{text[:end]}namespace {name} {{{text[end:]}}}\n"


def tracked(pattern):
    return [Path(name) for name in subprocess.check_output(["git", "ls-files", pattern], text=True).split()]


folder = Path(sys.argv[1]).resolve()
units = defaultdict(list)
units["library"] = [header.resolve() for header in tracked("include/*.hpp") if header.name != "volk.hpp"]
for number, source in enumerate(tracked("*.cpp")):
    text = source.read_text()
    if str(source).startswith(LEFT_OUT):
        continue
    # Macros and volk change what the headers after them mean.
    if re.search(r"^#define (CL_|VK_|VOLK_|DOCTEST_)|^#include.*volk", text, re.MULTILINE):
        print(source)
    elif source.name.endswith("_test.cpp") or source.parts[0] == "examples":
        copy = folder / "copies" / source
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(set_apart(text, f"unit_{number}"))
        units[source.parts[0]].append(copy)
    elif str(source.parent) in JOINED_FOLDERS:
        units["_".join(source.parent.parts)].append(source.resolve())
    else:
        print(source)

for header in tracked("tests/*.hpp"):
    link = folder / "copies" / header
    link.parent.mkdir(parents=True, exist_ok=True)
    link.write_text(f'#include "{header.resolve()}"\n')
for name, parts in units.items():
    unit = folder / f"{name}.cpp"
    unit.write_text("".join(f'#include "{part}"\n' for part in parts))
    print(unit)
