"""From a source and the names of its functions to a loaded shared library, for a GPU or for the simulator."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _cache, diagnostics, toolchain
from ._source import Source

SIMULATOR = "simulator"
_BINDING = toolchain.PACKAGE / "binding"
_TEXT_NAME = "source.cu"
_EXPORT = (
    "TILEWORK_DETAIL_EXPORT(call_{number}) {{ return tilework::detail::python::call(&{function}, {{{names}}}, "
    "tilework_values, tilework_count, tilework_result); }} "
    "TILEWORK_DETAIL_EXPORT(describe_{number}) {{ return tilework::detail::python::describe(&{function}, "
    "tilework_result); }}\n"
)
# Each library keeps its symbols and its copy of the CUDA runtime to itself. binding/place.hpp has the wrapper.
_FOR_NVCC = (
    "-O1",
    "--no-device-link",
    "--threads=2",
    f"-Xcompiler={','.join(toolchain._OWN_SYMBOLS)}",
    "-Xlinker=--exclude-libs=ALL,--wrap=__cudaPushCallConfiguration",
)
# Such a macro is defined after Tilework's headers, which `-DN=8` would break.
_OWN_MACRO = re.compile(r"-D(?!TILEWORK_|CUDA_|NDEBUG|_)(\w+)(?:=(.*))?")
_ENVIRONMENT = ("CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN")


class CompileError(RuntimeError):
    """A source did not compile. The text is the first error, and `messages` is all that the compiler said."""

    def __init__(self, first_error: str, messages: str = "") -> None:
        super().__init__(first_error)
        self.messages = messages


@dataclass(frozen=True)
class Export:
    function: str
    """As C++ spells it, with any template arguments."""
    parameters: tuple[str, ...]


@dataclass(frozen=True)
class Library:
    functions: Any
    """The `tvm_ffi.Module`."""
    folder: Path
    """Where it was built."""

    def shortened(self, text: str) -> str:
        return text.replace(f"{self.folder}/", "")


@functools.cache
def _private_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="tilework-")


def _quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def _read_by_compiler(rules: Path) -> Iterable[str]:
    """The prerequisites in a makefile that `-MMD` wrote."""
    text = os.fsdecode(rules.read_bytes()).partition(": ")[2].replace("\\\n", " ").replace("$$", "$")
    return (re.sub(r"\\([ #])", r"\1", word) for word in re.findall(r"(?:\\ |\S)+", text))


@dataclass(frozen=True)
class Recipe:
    source: Source
    exports: tuple[Export, ...]
    options: tuple[str, ...]
    nvcc_options: tuple[str, ...]

    def load(self, target: str) -> Library:
        """`target` is `SIMULATOR`, or GPUs' architectures with commas between."""
        import tvm_ffi  # slow to import, and the layouts need none of it

        compilers = ["g++"] if target == SIMULATOR else ["g++", "nvcc"]
        own_includes = self.options or self.nvcc_options or any(not _is_ours(n) for n in self.source.includes())
        key = (
            self.source.file,
            self.source.text,
            self._module_text(),
            (self.source.folder, Path.cwd() if self.options or self.nvcc_options else None) if own_includes else None,
            (self.options, self.nvcc_options, target, [os.environ.get(name) for name in _ENVIRONMENT]),
            (toolchain._identity(*compilers), tvm_ffi.__version__),
            [Path(each).read_bytes() for each in (__file__, toolchain.__file__)],  # they hold the compilers' options
        )
        names = re.sub(r"\w+::", "", ", ".join(each.function for each in self.exports))
        what = f"{names} for {'the simulator' if target == SIMULATOR else target}"
        with _cache.entry(key, "library.so", functools.partial(self._build, target=target), what) as file:
            loaded = file
            if target == SIMULATOR:
                # The checks read its symbols and lines from the file, which must outlast any eviction.
                loaded = Path(shutil.copy(file, tempfile.mkdtemp(dir=_private_folder().name)))
            return Library(tvm_ffi.load_module(loaded), file.parent)

    def _module_text(self) -> str:
        """What follows call.hpp. Line n of `exports` is the n-th function's."""
        text = "" if any(map(_is_ours, self.source.includes())) else "using namespace tilework;\n"
        for macro in filter(None, map(_OWN_MACRO.fullmatch, self.options)):
            text += f"#define {macro[1]} {1 if macro[2] is None else macro[2]}\n"
        text += f'#include "{_TEXT_NAME}"\n#line 1 "exports"\n'
        for number, each in enumerate(self.exports):
            names = ", ".join(map(_quoted, [each.function.removesuffix("<>"), *each.parameters]))
            text += _EXPORT.format(number=number, function=each.function, names=names)
        return text

    def _build(self, library: Path, target: str) -> Iterable[Path]:
        from tvm_ffi import libinfo

        folder = library.parent
        origin = f"#line 1 {_quoted(self.source.file)}\n" if self.source.file else ""
        (folder / _TEXT_NAME).write_text(f"{origin}{self.source.text}\n", encoding="utf-8", errors="surrogateescape")
        (folder / "module.cu").write_text(self._module_text(), encoding="utf-8")
        ffi = Path(libinfo.find_libtvm_ffi())
        includes = [
            f"-I{path}" for path in dict.fromkeys([libinfo.find_include_path(), libinfo.find_dlpack_include_path()])
        ]
        linking = ["-shared", f"-L{ffi.parent}", "-ltvm_ffi", "-Xlinker", "--no-undefined"]
        arguments = ["-MMD", "-MF", str(folder / "read"), "-MT", "library"]
        arguments += [option for option in self.options if not _OWN_MACRO.fullmatch(option)]
        # nvcc splits its options at commas and hands them to a shell, so it gets a plain name for the user's folder.
        (beside := folder / "beside").symlink_to(self.source.folder)
        if target == SIMULATOR:
            result = toolchain._link_for_simulator(
                folder / "module.cu",
                library,
                prelude=_BINDING / "call.hpp",
                shared=[*includes, *toolchain._OWN_SYMBOLS],
                options=["-O1", f"-iquote{self.source.folder}", *arguments],
                parts=[_BINDING / "checks.cpp"],
                linking=linking,
            )
        else:
            command = ["nvcc", *toolchain._common_options(), *_code_for(target), *_FOR_NVCC, *includes, f"-I{beside}"]
            command += ["-include", str(_BINDING / "call.hpp"), str(folder / "module.cu")]
            result = toolchain._run([*command, *arguments, *self.nvcc_options, *linking, "-o", library])
        beside.unlink()
        if result.returncode != 0:
            raise self._error(result, folder)
        read = [Path(name.replace(str(beside), str(self.source.folder))) for name in _read_by_compiler(folder / "read")]
        read += map(Path, [*self.options, *self.nvcc_options])  # objects and archives to link
        in_key = (folder, toolchain.include_dir(), _BINDING)
        return {file.absolute() for file in read if os.path.isfile(file) and not any(map(file.is_relative_to, in_key))}

    def _error(self, result: subprocess.CompletedProcess[str], folder: Path) -> CompileError:
        messages = (result.stdout + result.stderr).replace(str(folder / "beside"), str(self.source.folder))
        messages = messages.replace(f"{folder}/", "").replace(f"{toolchain.include_dir()}/", "")
        name = str(self.source.file or _TEXT_NAME)
        text = diagnostics.first_error(messages, self.source.text, name)
        place = re.search(r"^(.*?)(?::(\d+):\d+|\((\d+)\)): (?:\w+ )?error", messages, re.M)
        export = re.search(r"^exports[:(](\d+)|line (\d+) of exports", messages, re.M)
        # A mistake in the user's own header is shown there, and one in Tilework's at the line that led to it, if any.
        is_elsewhere = place and place[1] not in (name, "exports") and not place[1].startswith(str(_BINDING))
        if place and is_elsewhere and (os.path.isabs(place[1]) or "\n" not in text):
            text = f"{place[1]}:{place[2] or place[3]}: {text}"
        elif "\n" in text or not export:
            text = f"{name}: {text}"
        else:
            function = self.exports[int(export[1] or export[2]) - 1].function
            if re.search(r"no matching function|no instance of|overloaded", text):
                text = "error: it must be one function: not overloaded, and with all of its template arguments"
            text = f"{name}: cannot load `{function}`: {text.removeprefix('error: ').replace('load: ', '', 1)}"
        return CompileError(text, messages)


def _is_ours(header: str) -> bool:
    return header == "tilework.hpp" or header.startswith("tilework/")


def _code_for(target: str) -> Iterable[str]:
    """nvcc's options. A plain architecture also gets its PTX, which later GPUs can run."""
    for name in target.split(","):
        virtual = name.replace("sm_", "compute_")
        yield f"-gencode=arch={virtual},code={name}"
        if name[-1].isdigit():
            yield f"-gencode=arch={virtual},code={virtual}"
