"""Compiles every C++ block of README.md and docs/*.md, and fails if one is left out.

A block that starts with `#include` or `%%tilework` is a whole file, and is compiled alone. Any other is a fragment,
which contexts.inc must include as "page/heading-in-lower-case". A section's further blocks end in "-2", "-3" and so on.

Usage: compile_examples.py ROOT COMPILER [OPTION...]
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HEADING_OR_BLOCK = re.compile(
    r"^#+ (?P<heading>[^\n]*)|^ *``` *(?P<language>\S*)[^\n]*\n(?P<code>.*?)^ *```", re.MULTILINE | re.DOTALL
)
LANGUAGES = ("cpp", "c++", "cuda", "cu")
CELL = "%%tilework"
LAUNCH = re.compile(r" launch(?!_gemm)\w*(<\w+>)?\(")


class Example(NamedTuple):
    key: str
    page: Path
    line: int
    code: str


def examples(page: Path) -> Iterator[Example]:
    text = page.read_text(encoding="utf-8")
    section = "top"
    seen: Counter[str] = Counter()
    for match in HEADING_OR_BLOCK.finditer(text):
        if match["heading"]:
            section = "-".join(re.findall(r"\w+", match["heading"].lower()))
        elif (match["language"] or "").lower() in LANGUAGES:
            seen[section] += 1
            key = f"{page.stem}/{section}" + (f"-{seen[section]}" if seen[section] > 1 else "")
            yield Example(key, page, text.count("\n", 0, match.start("code")) + 1, match["code"])


def write(example: Example, folder: Path) -> Path:
    """As a file whose errors point at the page."""
    file = folder / example.key
    file.parent.mkdir(exist_ok=True)
    code = re.sub(f"^{CELL}.*", "#include <python/tilework/cell.hpp>", example.code)
    # As docs/simulator.md says, a host compiler needs this before a file that launches a kernel.
    simulator = "#include <tilework/simulator.hpp>\n" if code.startswith("#include") and LAUNCH.search(code) else ""
    file.write_text(f'{simulator}#line {example.line} "{example.page}"\n{code}', encoding="utf-8")
    return file


def main(root: Path, compiler: list[str]) -> int:
    found = [each for page in [root / "README.md", *sorted(root.glob("docs/*.md"))] for each in examples(page)]
    failed = not found
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {example: write(example, folder) for example in found}
        whole = [file for example, file in files.items() if example.code.lstrip().startswith(("#include", CELL))]
        read = folder / "read"  # The compiler lists here every file that it reads.
        compiled: set[str] = set()
        for unit in [*whole, Path(__file__).with_name("contexts.inc")]:
            options = ["-fsyntax-only", "-iquote", folder, "-idirafter", root, "-MMD", "-MF", read, "-x", "c++"]
            read.write_text("")
            failed |= subprocess.run([*compiler, *options, unit], check=False).returncode != 0
            compiled.update(read.read_text().split())
    for example, file in files.items():
        if str(file) not in compiled:
            print(f'{example.page}:{example.line}: error: not compiled; contexts.inc must #include "{example.key}"')
            failed = True
    print(f"{len(found)} examples in {len(whole) + 1} translation units")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
