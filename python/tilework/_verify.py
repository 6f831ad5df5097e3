"""Holds a result against a reference, for the arrays of NumPy and of PyTorch alike."""

import math
import sys
from typing import Any

# A few roundings of a narrow result, or a long sum in a wide type.
_TOLERANCES = {
    "float8_e5m2": 2.0**-1,
    "float8_e4m3fn": 2.0**-2,
    "bfloat16": 2.0**-5,
    "float16": 2.0**-8,
    "float32": 2.0**-15,
    "float64": 2.0**-44,
}


def _library_of(array: Any) -> Any:
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(array, torch.Tensor) else array.__array_namespace__()


def _type_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def default_tolerance(found: Any) -> float:
    return _TOLERANCES.get(_type_name(found), 0.0)


def copy_of(array: Any) -> Any:
    return _library_of(array).asarray(array, copy=True)


def poison(array: Any) -> None:
    """So that an element which nothing writes cannot pass."""
    array[...] = math.nan if _type_name(array) in _TOLERANCES else True if _type_name(array) == "bool" else 113


def error_of(found: Any, wanted: Any) -> float:
    """The greatest difference, over the size of that wanted element plus the root mean square of them all.

    It is infinite for a stray NaN, and for integers that differ at all.
    """
    library = _library_of(found)
    if _type_name(found) not in _TOLERANCES:
        wanted = library.asarray(wanted, device=found.device)
    else:
        wanted = library.asarray(wanted, dtype=library.float64, device=found.device)
    if tuple(found.shape) != tuple(wanted.shape):
        raise ValueError(f"the result has the shape {tuple(found.shape)}, but its reference {tuple(wanted.shape)}")
    if _type_name(found) not in _TOLERANCES:
        return 0.0 if bool((found == wanted).all()) else math.inf
    found = library.asarray(found, dtype=library.float64)
    differs = (found != wanted) & ~(library.isnan(found) & library.isnan(wanted))
    if not bool(differs.any()):
        return 0.0
    finite = wanted[library.isfinite(wanted)]
    found, wanted = found[differs], wanted[differs]
    if not bool((library.isfinite(found) & library.isfinite(wanted)).all()):
        return math.inf
    typical = float((finite * finite).mean()) ** 0.5
    return float((abs(found - wanted) / (abs(wanted) + typical)).max()) if typical > 0 else math.inf
