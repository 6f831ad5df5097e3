"""Exported notebooks highlight their C++ cells as C++."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbconvert import MarkdownExporter

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(ROOT.glob("tutorials/*.ipynb")), ids=lambda path: path.stem)
def test_a_tutorial_says_which_cells_are_cpp(path: Path) -> None:
    cells = nbformat.read(path, as_version=4).cells
    count = sum(cell.cell_type == "code" and cell.source.startswith("%%tilework") for cell in cells)
    exported, _ = MarkdownExporter().from_filename(str(path))
    assert exported.count("```cpp\n%%tilework") == count, "`scripts/notebooks --update` marks them"


def test_the_documented_command_highlights_any_notebook(tmp_path: Path) -> None:
    cell = nbformat.v4.new_code_cell("%%tilework --fails\nconstexpr int n = 4;  // four")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "notebook.ipynb")
    (command,) = re.findall(r"^jupyter (nbconvert .*)", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.M)
    subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=tmp_path, check=True)
    page = (tmp_path / "notebook.html").read_text(encoding="utf-8")
    assert '<span class="k">constexpr</span>' in page
    assert '<span class="c1">// four</span>' in page
