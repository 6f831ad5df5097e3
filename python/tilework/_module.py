"""`load`: the host functions of a C++ source as Python functions."""

import dataclasses
import inspect
import keyword
import numbers
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _arrays, toolchain
from ._library import SIMULATOR, CompileError, Export, Library, Recipe
from ._report import FATAL, CheckOptions, Report, read_report
from ._source import Declaration, Source

# The letters of `Role` in binding/parameters.hpp.
_WRITTEN, _STREAM = "w", "s"
_LEGACY_STREAM = 1  # DLPack's name for the null stream
_ELEMENTS = {
    "float64": "double",
    "float32": "float",
    "float16": "tilework::half_t",
    "bfloat16": "tilework::bfloat16_t",
    "float8_e4m3fn": "tilework::float_e4m3_t",
    "float8_e5m2": "tilework::float_e5m2_t",
    "bool": "bool",
} | {f"{sign}int{bits}": f"std::{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def _spelled(constant: object) -> str:
    """As a template argument."""
    if isinstance(constant, bool):
        return str(constant).lower()
    if isinstance(constant, numbers.Integral | str):
        return " ".join(str(constant).split())
    name = getattr(constant, "__name__", str(constant)).removeprefix("torch.")
    if name not in _ELEMENTS or constant is float:
        raise TypeError(f"a template argument is an integer, a bool, a dtype or C++ text, but not {constant!r}")
    return _ELEMENTS[name]


def _target_for(given: str | None) -> str:
    if given is None:
        return toolchain._architectures() if toolchain.has_gpu() else SIMULATOR
    if given != SIMULATOR and not re.fullmatch(r"sm_\d+[af]?", given):
        raise ValueError(f'the target must be "{SIMULATOR}" or an architecture such as "sm_80", but is {given!r}')
    return given


def _signature(declared: Declaration | None, roles: str) -> inspect.Signature:
    empty = inspect.Parameter.empty
    known: list[tuple[str, object]] = [("", empty)] * len(roles)
    if declared is not None and len(declared.names) == len(roles):
        known = list(zip(declared.names, declared.defaults, strict=True))
    passed = [pair for pair, role in zip(known, roles, strict=True) if role != _STREAM]
    parameters = []
    for index, (name, default) in enumerate(passed):
        name = f"{name}_" if keyword.iskeyword(name) or name == "checks" else name or f"argument_{index + 1}"
        # Python allows a default only where all later parameters have one.
        default = empty if any(later is empty for _, later in passed[index:]) else default
        parameters.append(inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return inspect.Signature(parameters)


class _Builds:
    """The libraries of one recipe, each built when it is first needed."""

    def __init__(self, recipe: Recipe, target: str | None) -> None:
        self.recipe = recipe
        self.target = target
        self._libraries: dict[str, Library] = {}

    def library(self, on_gpu: bool | None) -> tuple[Library, bool]:
        """Also says whether it is a GPU's. None stands for the target that `load` was given."""
        if on_gpu is None:
            target = _target_for(self.target)
        elif on_gpu:
            target = toolchain._architectures() if self.target in (None, SIMULATOR) else _target_for(self.target)
        else:
            target = SIMULATOR
        if target not in self._libraries:
            self._libraries[target] = self.recipe.load(target)
        return self._libraries[target], target != SIMULATOR


class _Entry:
    """A function in one library."""

    def __init__(self, library: Library, on_gpu: bool, number: int, declared: Declaration | None) -> None:
        import tvm_ffi

        self.ffi = tvm_ffi
        self.library = library
        self.on_gpu = on_gpu
        self.call = library.functions[f"call_{number}"]
        roles = library.functions[f"describe_{number}"]()
        self.roles = roles.replace(_STREAM, "")
        self.signature = _signature(declared, roles)
        self.written = [
            name for name, role in zip(self.signature.parameters, self.roles, strict=True) if role == _WRITTEN
        ]


class Function:
    """A C++ function. `function[constants]` is an instance of a template, which is compiled at its first call."""

    def __init__(self, builds: _Builds, number: int, declared: Declaration | None) -> None:
        self.__name__ = builds.recipe.exports[number].function.removesuffix("<>")
        self._builds = builds
        self._number = number
        self._declared = declared
        self._instances: dict[object, Function] = {}
        self._entries: dict[bool | None, _Entry] = {}
        # For the types of arguments that need no exporting: the function that last took such, the type of what it
        # returns if they are for another build, and the positions of PyTorch's tensors.
        self._direct: dict[tuple[type, ...], tuple[Any, type, list[int]]] = {}

    def __repr__(self) -> str:
        return f"<tilework.Function {self.__name__}>"

    def __getitem__(self, constants: object) -> "Function":
        given = constants if isinstance(constants, tuple) else (constants,)
        key = (*given, *map(type, given))  # 1 and True are equal
        if key not in self._instances:
            export = self._builds.recipe.exports[self._number]
            if self._declared is not None and not self._declared.is_template:
                raise TypeError(f"`{self.__name__}` is no template, so it takes no constants")
            name = f"{export.function.partition('<')[0]}<{', '.join(map(_spelled, given))}>"
            recipe = dataclasses.replace(self._builds.recipe, exports=(Export(name, export.parameters),))
            self._instances[key] = Function(_Builds(recipe, self._builds.target), 0, self._declared)
        return self._instances[key]

    def __deepcopy__(self, memo: object) -> "Function":
        return self  # as Python's own functions are, so that a model which holds one can be copied

    __iter__ = None  # or Python would iterate by instantiating [0], [1] and so on

    def compile(self) -> "Function":
        """Builds it now for the target of `load`, and not at its first call."""
        self._entry(None)
        return self

    def __call__(self, /, *arguments: Any, checks: bool | CheckOptions = False, **named: Any) -> Any:
        """Runs it where its arrays are. With `checks` they must be on the CPU, and it returns a `Report`."""
        if not (checks or named) and (direct := self._direct.get(tuple(map(type, arguments)))):
            call, elsewhere, tensors = direct
            if not any(arguments[i].is_neg() for i in tensors) and type(result := call(*arguments)) is not elsewhere:
                return result
        return self._prepare_and_call(arguments, named, checks)

    def _entry(self, on_gpu: bool | None) -> _Entry:
        if on_gpu not in self._entries:
            self._entries[on_gpu] = _Entry(*self._builds.library(on_gpu), self._number, self._declared)
        return self._entries[on_gpu]

    def _entry_for(self, arguments: Sequence[Any], checked: bool = False) -> tuple[_Entry, int]:
        """Also gives the number of the first array's device."""
        for argument in arguments:
            if _arrays.is_array(type(argument)):
                kind, device = argument.__dlpack_device__()
                if kind in _arrays.GPU_TYPES and checked:
                    raise ValueError(f"{self.__name__}: the checks run in the simulator, so pass arrays on the CPU")
                return self._entry(kind in _arrays.GPU_TYPES), device
        return self._entry(False if checked else None), 0

    def _bound(self, entry: _Entry, arguments: Sequence[Any], named: dict[str, Any]) -> Sequence[Any]:
        if not named and len(arguments) == len(entry.roles):
            return arguments
        try:
            bound = entry.signature.bind(*arguments, **named)
        except TypeError as error:
            raise TypeError(f"{self.__name__}{entry.signature}: {error}") from None
        bound.apply_defaults()
        return bound.args

    def _prepare_and_call(self, given: Sequence[Any], named: dict[str, Any], checks: bool | CheckOptions) -> Any:
        if not isinstance(checks, bool | CheckOptions):
            raise TypeError(f"{self.__name__}: `checks` takes a bool or a tilework.CheckOptions, but got {checks!r}")
        entry, device = self._entry_for([*given, *named.values()], bool(checks))
        arguments = list(self._bound(entry, given, named))
        arrays, tensors, foreign = _arrays.positions(tuple(map(type, arguments)))
        for i in tensors:
            if arguments[i].is_neg():  # DLPack would drop the sign in silence
                raise ValueError(f"{self._subject(entry, i)} is a lazily negated view; pass its `resolve_neg()`")
        exporting = {}
        if foreign and entry.on_gpu:
            stream, is_shared = _arrays.common_stream([arguments[i] for i in arrays], device)
            exporting = {"stream": stream or _LEGACY_STREAM}
            # A library on another stream could not know when the results are ready, so the call waits for them.
            arguments += [stream, not is_shared]
        for i in foreign:
            on_cpu = exporting and i != arrays[0] and arguments[i].__dlpack_device__()[0] in _arrays.CPU_TYPES
            arguments[i] = entry.ffi.from_dlpack(self._exported(entry, i, arguments[i], {} if on_cpu else exporting))
        if checks:
            return _checked(entry, arguments, checks if isinstance(checks, CheckOptions) else CheckOptions())
        result = entry.call(*arguments)
        if type(result) is entry.ffi.Device:
            raise ValueError(f"{self.__name__}: the arrays are on {result}, but `__dlpack_device__` says otherwise")
        if not foreign and not named and len(given) == len(arguments):
            self._direct[tuple(map(type, given))] = entry.call, entry.ffi.Device, tensors
        return result

    def _subject(self, entry: _Entry, index: int) -> str:
        return f"{self.__name__}: `{list(entry.signature.parameters)[index]}`"

    def _exported(self, entry: _Entry, index: int, array: Any, options: dict[str, int]) -> object:
        try:
            return array.__dlpack__(**options)
        except BufferError as error:
            subject = self._subject(entry, index)
            # Only the later form of DLPack takes a read-only array.
            try:
                capsule = array.__dlpack__(**options, max_version=(1, 0))
            except (BufferError, TypeError):
                raise TypeError(f"{subject} cannot be passed: {error}") from None
            if entry.roles[index] == _WRITTEN:
                raise ValueError(f"{subject} is not const, but the array is read-only") from None
            return capsule


def _checked(entry: _Entry, arguments: Sequence[Any], options: CheckOptions) -> Report:
    functions = entry.library.functions
    functions.start_checks(*dataclasses.astuple(options))
    result = stopped = None
    try:
        result = entry.call(*arguments)
    except RuntimeError as error:
        stopped = error
    finally:
        report = read_report(functions.finish_checks(), result, entry.library.shortened)
    if stopped and not any(finding.problem in FATAL for finding in report.findings):
        raise stopped
    return report


class Module:
    """What `load` returns. Each function is an attribute, under its name without the namespace."""

    def __init__(self, functions: dict[str, Function]) -> None:
        vars(self).update(functions)

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"`{name}` is not among the functions that were loaded: {', '.join(vars(self))}")

    def __repr__(self) -> str:
        return f"<tilework.Module of {', '.join(vars(self))}>"


def _strings(given: Sequence[str | os.PathLike[str]], name: str) -> tuple[str, ...]:
    if isinstance(given, str):
        raise TypeError(f"`{name}` is a list of strings, such as [{given!r}]")
    return tuple(os.fspath(each).strip() for each in given)


def _options(given: Sequence[str | os.PathLike[str]], name: str) -> tuple[str, ...]:
    """`-I` and `-D` are joined to their values. Folders are absolute, since a build may come after a `chdir`."""
    options: list[str] = []
    for option in _strings(given, name):
        if options[-1:] in (["-I"], ["-D"]):
            option = options.pop() + option
        is_folder = option.startswith("-I") and option != "-I"
        options.append(f"-I{Path(option[2:]).absolute()}" if is_folder else option)
    return tuple(options)


def load(
    source: str | os.PathLike[str],
    functions: Sequence[str],
    *,
    options: Sequence[str | os.PathLike[str]] = (),
    nvcc_options: Sequence[str | os.PathLike[str]] = (),
    target: str | None = None,
) -> Module:
    """Compiles C++ text or a file, and gives the named host functions to Python.

    `options` go to both compilers. It builds now for `target`: "simulator", an architecture such as "sm_80", or by
    default this machine's GPUs if it has any. The other side is built when an array there is first passed.
    """
    names = _strings(functions, "functions")
    recipe = Recipe(Source.of(source), (), _options(options, "options"), _options(nvcc_options, "nvcc_options"))
    if target is not None:
        _target_for(target)
    if not names:
        raise ValueError("`functions` must name at least one host function")
    folders = [Path(option[2:]) for option in recipe.options if option.startswith("-I")]
    plain: dict[str, tuple[Export, Declaration | None]] = {}
    loaded: dict[str, Function] = {}
    for name in names:
        if not re.fullmatch(r"(::)?(\w+::)*[^\W\d]\w*", name):
            raise ValueError(f"{name!r} is no function's name; a template takes its arguments later, as `module.f[8]`")
        short = name.rpartition("::")[2]
        if short in plain or short in loaded:
            raise ValueError(f"two of the functions are called `{short}`")
        declared = recipe.source.declaration(name, folders)
        if declared is not None and declared.is_kernel:
            raise CompileError(f"`{name}` is a kernel; name a host function that launches it")
        if declared is not None and declared.is_template:
            instance = dataclasses.replace(recipe, exports=(Export(f"{name}<>", declared.names),))
            loaded[short] = Function(_Builds(instance, target), 0, declared)
        else:
            plain[short] = Export(name, declared.names if declared else ()), declared
    builds = _Builds(dataclasses.replace(recipe, exports=tuple(export for export, _ in plain.values())), target)
    for number, (short, (_, declared)) in enumerate(plain.items()):
        loaded[short] = Function(builds, number, declared).compile()
    return Module(loaded)
