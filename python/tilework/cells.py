"""Compiles and runs a cell of C++ or CUDA. It needs no notebook."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import diagnostics, toolchain

TARGETS = ("auto", "gpu", "simulator")
_COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:[^"\\\n]|\\.)*"')


@dataclass(frozen=True)
class CellResult:
    output: str
    """Both streams, in order, and then each SVG file that the program wrote in the current folder."""
    error: str = ""
    """Why it did not compile or did not end well, briefly; empty if all went well."""
    messages: str = ""
    """All that the compiler said."""
    on_gpu: bool = False


def _as_program(source: str, code: str) -> str:
    """Statements get a `main` around them, after their leading directives. No line changes its number."""
    if re.search(r"\bmain\s*\(", code):
        return source
    head = re.match(r"(?:[ \t]*(?:#.*|//.*)?\n)*", source)
    start = head.end() if head else 0
    return f"{source[:start]}int main() {{ {source[start:]}\n}}\n"


def _runs_on_gpu(target: str, code: str) -> bool:
    if target not in TARGETS:
        raise ValueError(f"the target `{target}` is not one of {', '.join(TARGETS)}")
    if target == "gpu" and not toolchain.has_gpu():
        raise toolchain.ToolchainError("the target `gpu` needs a GPU with its driver, and nvcc on PATH")
    return target == "gpu" or (target == "auto" and not re.search(r"\bsimulator\b", code) and toolchain.has_gpu())


def _svg_files() -> set[tuple[Path, int]]:
    return {(path, path.stat().st_mtime_ns) for path in Path().glob("*.svg") if path.is_file()}


def run_cell(source: str, target: str | None = None, options: Sequence[str] = ()) -> CellResult:
    """Runs a program, or the statements of its `main`, in the current folder. `options` go to the compiler.

    The target `auto` is a GPU if there is one and the code does not name `simulator`. It is the default, unless
    TILEWORK_CELL_TARGET says otherwise.
    """
    code = _COMMENT_OR_STRING.sub(" ", source)
    on_gpu = _runs_on_gpu(target or os.environ.get("TILEWORK_CELL_TARGET") or "auto", code)
    with tempfile.TemporaryDirectory(prefix="tilework-") as scratch:
        folder = Path(scratch).resolve()

        def shortened(text: str) -> str:
            return text.replace(f"{folder}/", "").replace(f"{toolchain.include_dir()}/", "")

        (folder / "cell.cpp").write_text(_as_program(source, code), encoding="utf-8")
        built = toolchain.compile_cell(folder / "cell.cpp", folder / "cell", on_gpu, options)
        messages = shortened(built.stdout + built.stderr)
        if built.returncode != 0:
            return CellResult("", diagnostics.first_error(messages, source), messages, on_gpu)

        before = _svg_files()
        ran = subprocess.run(
            [folder / "cell"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"CUDA_LAUNCH_BLOCKING": "1"},
        )
    output = diagnostics.warnings(messages) + shortened(ran.stdout)
    error = ""
    if ran.returncode < 0:
        error = f"error: the program was stopped: {signal.strsignal(-ran.returncode)}"
    elif ran.returncode > 0:
        output, thrown, sentence = output.rpartition("error: ") if "error: " in output else (output, "", "")
        error = (thrown + sentence).strip() or f"error: the program ended with status {ran.returncode}"
    pictures = (path.read_text(encoding="utf-8", errors="replace") for path, _ in sorted(_svg_files() - before))
    return CellResult(output + "".join(pictures), error, messages, on_gpu)
