"""Executes notebooks, and fails at the first cell that does. `scripts/notebooks` runs this."""

import argparse
import importlib.util
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from traitlets.config import Config

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--update", action="store_true", help="save the output in each notebook")
parser.add_argument("notebooks", nargs="*", type=Path, default=sorted(Path(__file__).parent.glob("*.ipynb")))
arguments = parser.parse_args()
# A cell that is skipped keeps its saved output.
skipped = "skip-execution" if importlib.util.find_spec("torch") else "needs-pytorch"

for path in arguments.notebooks:
    start = time.monotonic()
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as sockets:
        config = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"})
        client = NotebookClient(notebook, config=config, timeout=300, record_timing=False, skip_cells_with_tag=skipped)
        client.execute(cwd=path.parent)
    if arguments.update:
        for cell in notebook.cells:
            if cell.cell_type == "code" and cell.source.startswith("%%tilework"):
                cell.metadata.magics_language = "cpp"  # so that nbconvert highlights it as C++
        nbformat.write(notebook, path)
    print(f"{path.name}: {time.monotonic() - start:.0f} s", flush=True)
