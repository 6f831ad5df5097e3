"""Facts about a layout, and what an access costs. An access is a layout from (thread, value) to an offset."""

from collections.abc import Sequence

from . import _core
from .values import Layout, Operand, call, from_term, to_term


def is_injective(layout: Operand) -> bool:
    """Whether no two indices give the same offset."""
    return bool(call("is_injective", layout))


def same_function(a: Operand, b: Operand) -> bool:
    """Whether two layouts give the same offset at every index, however they nest."""
    return bool(call("same_function", a, b))


def vector_width(layout: Operand, bits: int) -> int:
    """The most elements of `bits`, up to 16 bytes, that are adjacent and aligned in every run of indices."""
    return int(call("vector_width", layout, bits))


def bank_conflicts(access: Operand, bits: int, vector: int = 1) -> int:
    """The passes that bank conflicts add, when each instruction of a thread moves `vector` elements of `bits`."""
    return int(call("bank_conflicts", access, bits, vector))


def sectors_touched(access: Operand, bits: int, vector: int = 1) -> int:
    """The 32-byte sectors of global memory that an access asks for, over all its warps and instructions."""
    return int(call("sectors_touched", access, bits, vector))


def conflict_free(
    accesses: Sequence[tuple[Operand, int]], bits: int, tile: Operand = None, *, prefer_padding: bool = False
) -> Layout:
    """`tile` swizzled or padded so that no (access, vector) to its offsets meets a bank conflict.

    Without a `tile`, the result maps each offset to its new place, so `composition(result, access)` is the new access.
    """
    given = [_core.VectorAccess(to_term(access), vector) for access, vector in accesses]
    storage = _core.storage_of(given, bits) if tile is None else to_term(tile)
    return Layout(from_term(_core.conflict_free(storage, given, bits, prefer_padding)))
