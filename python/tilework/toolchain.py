"""The compilers of cells and of `load`: nvcc for a GPU, or g++ with the simulator and its checks."""

import ctypes
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from . import _cache

PACKAGE = Path(__file__).resolve().parent
PRELUDE = PACKAGE / "cell.hpp"
PICTURES = PACKAGE / "libtilework-pictures.a"
CACHED_PRELUDES = 4  # deprecated: TILEWORK_CACHE_MEGABYTES bounds the cache
_MAJOR, _MINOR = 75, 76  # the driver's attributes for the compute capability
# So that each shared library of a process has a simulator of its own.
_OWN_SYMBOLS = ("-fPIC", "-fvisibility=hidden", "-fno-gnu-unique")


class ToolchainError(RuntimeError):
    """Something that cells and `load` need is missing from this machine."""


def include_dir() -> Path:
    """The folder that holds `tilework.hpp`, for a compiler's `-I`."""
    return PACKAGE / "include"


def has_gpu() -> bool:
    """Whether there is a GPU, and nvcc to compile for it."""
    try:
        return shutil.which("nvcc") is not None and bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


@functools.cache
def _architectures() -> str:
    """Those of the visible GPUs, as nvcc names them, with commas between."""
    driver = ctypes.CDLL("libcuda.so.1")

    def ask(function: Any, *arguments: int) -> int:
        value = ctypes.c_int()
        if status := driver.cuInit(0) or function(ctypes.byref(value), *arguments):
            raise RuntimeError(f"the CUDA driver cannot describe the GPUs: its error is {status}")
        return value.value

    devices = [ask(driver.cuDeviceGet, number) for number in range(ask(driver.cuDeviceGetCount))]
    found = {
        10 * ask(driver.cuDeviceGetAttribute, _MAJOR, d) + ask(driver.cuDeviceGetAttribute, _MINOR, d) for d in devices
    }
    return ",".join(f"sm_{number}{'a' if number == 90 else ''}" for number in sorted(found))


def _run(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    if shutil.which(command[0]) is None:
        raise ToolchainError(f"kernels need {command[0]}, which is not on PATH")
    environment = os.environ | {"LC_ALL": "C"}  # `diagnostics` reads the messages
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment)


def _cuda_headers() -> list[str]:
    folders = [Path(sysconfig.get_path("purelib")) / "nvidia/cu13/include"]
    if nvcc := shutil.which("nvcc"):
        root = Path(nvcc).resolve().parents[1]
        folders = [root / "include", *root.glob("targets/*/include"), *folders]
    for folder in folders:
        if (folder / "cuda_fp16.h").exists():
            return [f"-idirafter{folder}", f"-idirafter{folder / 'cccl'}"]
    raise ToolchainError(
        "kernels need the CUDA Toolkit's headers: put its nvcc on PATH, or run `pip install '.[headers]'` in Tilework"
    )


def _common_options() -> list[str]:
    return ["-std=c++20", f"-I{include_dir()}", "-DTILEWORK_PICTURES_LINKED"]


def _identity(*compilers: str) -> tuple[object, ...]:
    """All that a build depends on besides its source and options: the compilers, and the package's headers."""
    digest = hashlib.sha256()
    for file in sorted([*include_dir().rglob("*"), *PACKAGE.glob("binding/*"), PRELUDE]):
        if file.is_file():
            digest.update(file.read_bytes())
    versions = [(shutil.which(name), _run([name, "--version"]).stdout) for name in compilers]
    return PACKAGE, digest.hexdigest(), versions


def _cached(name: str, source: Path, options: Sequence[str]) -> AbstractContextManager[Path]:
    """One of the package's own sources, compiled to a file of that name."""

    def build(file: Path) -> list[Path]:
        result = _run(["g++", *options, "-c", source, "-o", file])
        if "boost/context" in result.stderr and "No such file" in result.stderr:
            raise ToolchainError("the simulator needs Boost.Context: install libboost-context-dev")
        if result.returncode != 0:
            raise ToolchainError(f"g++ could not compile {source.name}:\n{result.stderr[:2000]}")
        return [PACKAGE / "options.json"]

    return _cache.entry((_identity("g++"), options), name, build)


def _link_for_simulator(
    source: Path,
    output: Path,
    *,
    prelude: Path,
    options: Sequence[str],
    linking: Sequence[str | Path],
    shared: Sequence[str] = (),
    parts: Sequence[Path] = (),
) -> subprocess.CompletedProcess[str]:
    """Compiles `source` after `prelude`, with the checks. The prelude and `parts` get the `shared` options too."""
    checks = {name: text.split(";") for name, text in json.loads((PACKAGE / "options.json").read_text()).items()}
    simulator = include_dir() / "simulator"
    common = [*_common_options(), *_cuda_headers(), "-fno-strict-aliasing", "-DTILEWORK_SIMULATOR_CHECKS"]
    common.append(f"-I{simulator / 'stand_ins'}")
    # Each level of optimisation needs its own precompiled header.
    checked = [*common, *shared, *checks["checked"], *[option for option in options if option.startswith("-O")][-1:]]
    library = [*common, *checks["library"], *_OWN_SYMBOLS]
    wanted = [
        _cached("hooks.o", simulator / "checker/hooks.cpp", library),
        _cached(f"{prelude.name}.gch", prelude, [*checked, "-w", "-x", "c++-header"]),
        *(_cached(f"{part.stem}.o", part, [*library, *shared]) for part in parts),
    ]
    with ExitStack() as in_use:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            hooks, precompiled, *objects = pool.map(in_use.enter_context, wanted)
        # g++ takes the .gch from the first folder if it suits the options, and otherwise the header from the second.
        folders = [f"-iquote{precompiled.parent}", f"-iquote{prelude.parent}", "-include", prelude.name]
        code = output.with_suffix(".o")
        compiled = _run(["g++", *checked, *folders, *options, "-c", "-x", "c++", source, "-o", code])
        if compiled.returncode != 0:
            return compiled
        # Linked apart, or the instrumentation's options would bring in the thread sanitizer's library.
        placing = [*checks["linking"], "-wrapper", simulator / "link-extern-shared", "-o", output]
        linked = _run(["g++", code, hooks, *objects, *options, *linking, "-lboost_context", *placing])
    code.unlink()
    linked.stderr = compiled.stderr + linked.stderr
    return linked


def compile_cell(source: Path, program: Path, on_gpu: bool, options: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Compiles and links. The source may include files of the current folder."""
    if not on_gpu:
        return _link_for_simulator(source, program, prelude=PRELUDE, options=["-iquote.", *options], linking=[PICTURES])
    checked = ["-arch=native", "-DTILEWORK_CHECKED", "-I.", "-x", "cu", "-include", str(PRELUDE)]
    return _run(
        ["nvcc", *_common_options(), *checked, source, f"-L{PACKAGE}", "-ltilework-pictures", *options, "-o", program]
    )
