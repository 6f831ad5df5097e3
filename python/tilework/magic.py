"""The cell magic `%%tilework`."""

import argparse
import re
import shlex
import sys
from typing import Any, NoReturn

from .cells import TARGETS, run_cell
from .pictures import svg_bundle
from .toolchain import ToolchainError


class CellError(RuntimeError):
    """A cell failed. A notebook shows the message without Python's traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CellError(f"error: {message}")


def tilework(line: str, cell: str) -> None:
    """Compiles and runs a cell of C++ or CUDA, and shows its output and its pictures.

    %%tilework [--target auto|gpu|simulator] [--fails] [--verbose] [options for the compiler]

    --fails     The cell is meant to fail: show why, and go on. It is an error if it does not.
    --verbose   Show all that the compiler says.
    """
    from IPython.display import display  # the rest of the package works without IPython

    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--target", choices=TARGETS)
    parser.add_argument("--fails", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    arguments, options = parser.parse_known_args(shlex.split(line))
    try:
        result = run_cell("\n" + cell, arguments.target, options)  # the magic itself is line 1
    except ToolchainError as error:
        raise CellError(f"error: {error}") from None

    if arguments.verbose:
        print(result.messages, end="", flush=True)
    for number, part in enumerate(re.split(r"(<svg\b.*?</svg>)\n?", result.output, flags=re.S)):
        if number % 2 == 1:
            display(svg_bundle(part), raw=True)
        else:
            sys.stdout.write(part)
            sys.stdout.flush()
    if bool(result.error) != arguments.fails:
        raise CellError(result.error or "error: this cell is marked --fails, but it ran to its end")
    if result.error:
        print(result.error)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext tilework` calls."""
    shell.register_magic_function(tilework, "cell")
