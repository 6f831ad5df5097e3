"""Fails if a header includes one from a room above its own. docs/architecture.md describes the rooms.

Usage: rooms.py INCLUDE_FOLDER
"""

import re
import sys
from pathlib import Path

# From the bottom up. A header belongs to the room with the longest prefix of its path.
STACK = ["layout/", "atom/", "algorithms/", "porting/", "algorithms/parts/", "algorithms/runtime/"]
STACK += ["algorithms/rows/", "algorithms/gemm/", "algorithms/attention/", "tilework", "deprecated/"]
# These stand beside the stack, on the rooms that are named. Only the entry headers include them.
BESIDE = {"simulator/": ["layout/", "atom/"], "inspect/": ["layout/", "atom/"]}
UMBRELLAS = ["layout/all.hpp"]
OLD_PATH = "// A deprecated path."


def room_of(header: Path, root: Path) -> str:
    if header.read_text(encoding="utf-8").startswith(OLD_PATH):
        return "deprecated/"
    name = header.relative_to(root).as_posix()
    return max((room for room in [*STACK, *BESIDE] if name.startswith(room)), key=len)


def may_include(room: str, other: str) -> bool:
    if room in BESIDE:
        return other == room or other in BESIDE[room]
    return STACK.index("tilework" if other in BESIDE else other) <= STACK.index(room)


def main(root: Path) -> int:
    faults = []
    includes = 0
    for header in sorted([*root.rglob("*.hpp"), *root.rglob("*.cpp")]):
        room = room_of(header, root)
        for name in re.findall(r'^#\s*include "(.*)"', header.read_text(encoding="utf-8"), re.MULTILINE):
            includes += 1
            included = (header.parent / name).resolve()
            if not may_include(room, other := room_of(included, root)):
                faults.append(f"{header}: {name} is in {other}, which is above {room}")
            if included.relative_to(root).as_posix() in UMBRELLAS and room.startswith(("atom/", "algorithms/")):
                faults.append(f"{header}: include what it uses, and not all of {name}")
    print("\n".join([*faults, f"{includes} includes, {len(faults)} faults"]))
    return int(bool(faults) or includes == 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
