"""TiledMMA and TiledCopy, with the names that they have in C++.

Each object is an expression of the calculator, and each method evaluates a longer one. A partition takes a layout
where C++ takes a tensor, and gives the share's layout and its offset.
"""

from typing import Any, cast

from . import _core
from .catalogue import Atom, AtomOperand
from .values import IntTuple, Layout, Operand, _operand_of, _Share, evaluate, to_term

__all__ = [
    "CopyAtom",
    "ThrCopy",
    "ThrMMA",
    "TiledCopy",
    "TiledMMA",
    "conflict_free_tile",
    "make_tiled_copy",
    "make_tiled_copy_A",
    "make_tiled_copy_B",
    "make_tiled_copy_C",
    "make_tiled_copy_D",
    "make_tiled_copy_S",
    "make_tiled_copy_impl",
    "make_tiled_mma",
]


class _Tiling:
    """Immutable. `tiling["A"]` or `tiling["source"]` is an operand, as of an `Atom`."""

    def __init__(self, expression: str) -> None:
        self._text = _core.answer(expression)
        self.expression = expression
        """The same for `tilework eval` and the playground."""

    def __getitem__(self, name: str) -> AtomOperand:
        return Atom(cast(_core.AtomDescription, _core.describe(self.expression)))[name]

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Tiling) and self.expression == other.expression

    def __hash__(self) -> int:
        return hash(self.expression)

    def _member(self, name: str, *operands: Operand) -> Any:
        return evaluate(f"{self.expression}.{_call(name, *operands)}")

    def _layout(self, name: str, *operands: Operand) -> Layout:
        return Layout(self._member(name, *operands))

    def _share(self, name: str, tile: Operand) -> tuple[Layout, Any]:
        return _Share(self._member(name, tile))


def _call(name: str, *operands: "Operand | _Tiling") -> str:
    texts = (x.expression if isinstance(x, _Tiling) else str(_operand_of(name, x)) for x in operands)
    return f"{name}({', '.join(texts)})"


def _operation(given: str | Atom) -> str:
    """The calculator's own spelling, so that a slip is reported at its column in `given`."""
    if isinstance(given, Atom):
        return given.name + given.description.parameters
    if not isinstance(given, str):
        raise TypeError(f"{given!r} is neither an atom nor the name of one")
    return _core.answer(given)


class CopyAtom(_Tiling):
    """A copy instruction on elements of a C++ type: `CopyAtom("UniversalCopy<uint128_t>", "half_t")`."""

    def __init__(self, operation: str | Atom, element: str) -> None:
        super().__init__(_core.answer(f"Copy_Atom<{_operation(operation)},{element}>"))


class _Tiled(_Tiling):
    @property
    def size(self) -> int:
        """The number of threads."""
        return int(evaluate(_call("size", self)))

    @property
    def tile_shape(self) -> IntTuple:
        """The tile that it covers at once: for an MMA, (M,N,K)."""
        return cast(IntTuple, evaluate(_call("tile_shape", self)))


class TiledMMA(_Tiled):
    """An MMA atom repeated over threads and values. `make_tiled_mma` makes one."""

    def get_slice(self, thread: int) -> "ThrMMA":
        """One thread's view."""
        return ThrMMA(f"{self.expression}.{_call('get_slice', thread)}")

    def get_thr_layout_vmnk(self) -> Layout:
        """(thread in atom, atom m, atom n, atom k) to thread number."""
        return self._layout("get_thr_layout_vmnk")

    def get_layoutA_TV(self) -> Layout:
        """(thread, value) to the column-major index in the tile's (M,K)."""
        return self._layout("get_layoutA_TV")

    def get_layoutB_TV(self) -> Layout:
        """(thread, value) to the column-major index in the tile's (N,K)."""
        return self._layout("get_layoutB_TV")

    def get_layoutC_TV(self) -> Layout:
        """(thread, value) to the column-major index in the tile's (M,N)."""
        return self._layout("get_layoutC_TV")

    def thrfrg_A(self, tile: Operand) -> Layout:
        """Every thread's share of A at once, as (thread, value)."""
        return self._layout("thrfrg_A", tile)

    def thrfrg_B(self, tile: Operand) -> Layout:
        """Every thread's share of B at once."""
        return self._layout("thrfrg_B", tile)

    def thrfrg_C(self, tile: Operand) -> Layout:
        """Every thread's share of C at once."""
        return self._layout("thrfrg_C", tile)


class ThrMMA(TiledMMA):
    """One thread of a `TiledMMA`."""

    def partition_A(self, tile: Operand) -> tuple[Layout, Any]:
        """Its share of an (M,K,...) layout, as (value in atom, m, k, ...), and the share's offset."""
        return self._share("partition_A", tile)

    def partition_B(self, tile: Operand) -> tuple[Layout, Any]:
        """Its share of an (N,K,...) layout, and the share's offset."""
        return self._share("partition_B", tile)

    def partition_C(self, tile: Operand) -> tuple[Layout, Any]:
        """Its share of an (M,N,...) layout, and the share's offset."""
        return self._share("partition_C", tile)

    def partition_fragment_A(self, tile: Operand) -> Layout:
        """The layout of the registers for its share of A."""
        return self._layout("partition_fragment_A", tile)

    def partition_fragment_B(self, tile: Operand) -> Layout:
        """The layout of the registers for its share of B."""
        return self._layout("partition_fragment_B", tile)

    def partition_fragment_C(self, tile: Operand) -> Layout:
        """The layout of the registers for its share of C."""
        return self._layout("partition_fragment_C", tile)


class TiledCopy(_Tiled):
    """A copy atom repeated over threads and values. `make_tiled_copy` and its like make one."""

    def get_slice(self, thread: int) -> "ThrCopy":
        """One thread's view."""
        return ThrCopy(f"{self.expression}.{_call('get_slice', thread)}")

    def get_layoutS_TV(self) -> Layout:
        """(thread, value) to the column-major index in the tile that the thread reads."""
        return self._layout("get_layoutS_TV")

    def get_layoutD_TV(self) -> Layout:
        """(thread, value) to the column-major index in the tile that the thread writes."""
        return self._layout("get_layoutD_TV")

    def bank_conflicts(self, tile: Operand) -> int:
        """The passes that bank conflicts add when it reads or writes a whole shared-memory tile."""
        return int(evaluate(_call("bank_conflicts", self, tile)))

    def sectors_touched(self, tile: Operand) -> int:
        """The sectors that it asks for when it reads or writes a whole global-memory tile."""
        return int(evaluate(_call("sectors_touched", self, tile)))


class ThrCopy(_Tiling):
    """One thread of a `TiledCopy`."""

    def partition_S(self, tile: Operand) -> tuple[Layout, Any]:
        """What it reads, as ((value in atom, atom), tile m, tile n, ...), and the share's offset."""
        return self._share("partition_S", tile)

    def partition_D(self, tile: Operand) -> tuple[Layout, Any]:
        """What it writes, in the same arrangement, and the share's offset."""
        return self._share("partition_D", tile)

    def retile_S(self, fragment: Operand) -> Layout:
        """The layout of a fragment that is the source, regrouped to match the partitions."""
        return self._layout("retile_S", fragment)

    def retile_D(self, fragment: Operand) -> Layout:
        """The layout of a fragment that is the destination, regrouped to match the partitions."""
        return self._layout("retile_D", fragment)


def make_tiled_mma(atom: str | Atom, atoms: Operand = None, permutation: Operand = None) -> TiledMMA:
    """`atom` repeated over threads as `atoms` says, along (M,N,K).

    Each mode of `permutation` is `None`, or the tile that the atoms are spread over: an integer or a layout.
    """
    arranged = to_term("(1,1,1):(0,0,0)" if atoms is None else atoms)
    tile = to_term((None, None, None) if permutation is None else permutation)
    return TiledMMA(f"make_tiled_mma({_operation(atom)}, {arranged}, {tile})")


def make_tiled_copy(atom: CopyAtom, threads: Operand, values: Operand = "1:0") -> TiledCopy:
    """Threads arranged as `threads`, each with a block arranged as `values`."""
    return TiledCopy(_call("make_tiled_copy", atom, threads, values))


def make_tiled_copy_impl(atom: CopyAtom, thread_values: Operand, tile: Operand) -> TiledCopy:
    """The copy in which `thread_values` maps (thread, value) to the column-major index in `tile`."""
    return TiledCopy(_call("make_tiled_copy_impl", atom, thread_values, tile))


def make_tiled_copy_A(atom: CopyAtom, mma: TiledMMA) -> TiledCopy:
    """The copy that gives each thread the values of A that `mma` wants it to have."""
    return TiledCopy(_call("make_tiled_copy_A", atom, mma))


def make_tiled_copy_B(atom: CopyAtom, mma: TiledMMA) -> TiledCopy:
    """The same as `make_tiled_copy_A` for B, whose tile is (n, k)."""
    return TiledCopy(_call("make_tiled_copy_B", atom, mma))


def make_tiled_copy_C(atom: CopyAtom, mma: TiledMMA) -> TiledCopy:
    """The same as `make_tiled_copy_A` for C, whose tile is (m, n)."""
    return TiledCopy(_call("make_tiled_copy_C", atom, mma))


def make_tiled_copy_S(atom: CopyAtom, other: TiledCopy) -> TiledCopy:
    """The copy whose threads hold the values that those of `other` read."""
    return TiledCopy(_call("make_tiled_copy_S", atom, other))


def make_tiled_copy_D(atom: CopyAtom, other: TiledCopy) -> TiledCopy:
    """The copy whose threads hold the values that those of `other` write."""
    return TiledCopy(_call("make_tiled_copy_D", atom, other))


def conflict_free_tile(tile: Operand, *copies: TiledCopy) -> Layout:
    """A shared-memory `tile`, swizzled or padded so that none of the copies that write and read it meets a conflict."""
    return Layout(evaluate(_call("conflict_free", tile, *copies)))
