"""Fails if a header includes from a later layer than its own, or an API's header from outside its back end, or any header
of another algorithm but its algorithm.hpp; or if the headers that users compile with the engine apart reach the engine's code, or if a header uses what MSVC lacks."""

import re
import sys
from pathlib import Path

LAYERS = ["core", "api", "ir", "emit", "ops", "backend", "data", "kernels", "host", "tuning", "schedule",
          "algorithms/family.hpp", "verify", "algorithms", "engine", "interop", "source", "calls", "top level"]
KNOW_THE_APIS = {"api", "backend", "top level"}
# Everything that makes or runs kernels includes this.
ENGINE_ONLY = {"ir/kernel.hpp"}
# Strings, which may hold kernels, come first so that they are passed over.
GNU_ONLY = re.compile(r'"(?:\\.|[^"\\])*"|(gnu::\w+|__attribute__|__builtin_\w+|__int128|__restrict__)')
PARTS = "engine/include_part.hpp"
# That reads these before it changes the optimisation.
STANDARD = "core/standard_headers.hpp"
ROOT = Path("include/wavefold")


def layer_of(path):
    if str(path) in LAYERS:
        return str(path)
    return path.parts[0] if len(path.parts) > 1 else "top level"


def unguarded_extensions(code):
    guards = []  # For each open conditional, whether only GNU's dialect reaches this branch.
    for line in code.splitlines():
        if line.startswith(("#el", "#endif")):
            guards.pop()
        if line.startswith(("#if", "#el")):
            guards.append(bool(re.match(r"#(el)?if(def | defined\()__GNUC__", line)))
        if not any(guards):
            yield from filter(None, GNU_ONLY.findall(line))


def passes_an_entrance(header, included):
    """Both paths begin below include/wavefold."""
    is_inside = included.parts[0] == "algorithms" and len(included.parts) > 2
    return is_inside and included.parts[2] != "algorithm.hpp" and header.parts[:2] != included.parts[:2]


def faults(header):
    yield from (f"MSVC lacks {name}; put it under #ifdef __GNUC__" for name in unguarded_extensions(header.read_text()))
    layer = layer_of(header.relative_to(ROOT))
    if layer not in LAYERS:
        yield f"its folder is not among the layers of {__file__}"
        return
    for included in re.findall(r'^\s*#\s*(?:include|define WAVEFOLD_ENGINE_PART)\s*[<"]([^>"]+)', header.read_text(), re.MULTILINE):
        if included.startswith("wavefold/"):
            if layer_of(Path(included).relative_to("wavefold")) not in LAYERS[: LAYERS.index(layer) + 1]:
                yield f"{layer} may not include {included}"
            if passes_an_entrance(header.relative_to(ROOT), Path(included).relative_to("wavefold")):
                yield f"{included} is inside an algorithm; include its algorithm.hpp"
        elif re.match(r"CL/|vulkan/|volk", included) and layer not in KNOW_THE_APIS:
            yield f"{layer} may not know of {included}"
        elif re.fullmatch(r"[a-z_]+", included) and f"<{included}>" not in (ROOT / STANDARD).read_text():
            yield f"<{included}> must be listed in {STANDARD}"
        elif (header.parent / included).exists():
            yield f"{included} must be named from wavefold/"


def reached_from(names):
    seen = set()
    while names:
        name = names.pop()
        if name not in seen and name not in ("engine.hpp", PARTS):
            seen.add(name)
            names += re.findall(r'#include "wavefold/([^"]+)', (ROOT / name).read_text())
    return seen


PLANTED = '#ifdef __GNUC__\n[[gnu::cold]]\n#else\n[[gnu::flatten]] f("__attribute__");\n#endif'
assert list(unguarded_extensions(PLANTED)) == ["gnu::flatten"], "a planted fault was missed"
assert passes_an_entrance(Path("algorithms/select/spec.hpp"), Path("algorithms/scan/kernel.hpp")), "a planted fault was missed"
headers = sorted(ROOT.rglob("*.hpp"))
found = [f"{header}: {fault}" for header in headers for fault in faults(header)]
light = reached_from([header.name for header in ROOT.glob("*.hpp")])
found += [f"{ROOT / name}: the top level may reach it only through {PARTS}" for name in ENGINE_ONLY & light]
print(*found, f"{len(headers)} headers read", sep="\n")
sys.exit(bool(found) or not headers)
