"""Fails unless every C++ block in the manual is an excerpt of an example or a test, indentation and blank lines aside."""

import re
import sys
from pathlib import Path


def lines_of(text):
    return "\n" + "".join(line.strip() + "\n" for line in text.splitlines() if line.strip())


sources = [lines_of(path.read_text()) for folder in ("examples", "tests") for path in Path(folder).rglob("*.[ch]pp")]
count = 0
strays = []
for page in [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]:
    text = page.read_text()
    for block in re.finditer(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
        count += 1
        if not any(lines_of(block[1]) in source for source in sources):
            line = text.count("\n", 0, block.start()) + 1
            strays.append(f"{page}:{line}: this snippet is in no example or test")
print(*strays, f"{count} snippets read", sep="\n")
sys.exit(bool(strays) or count == 0)
