"""The layout algebra. Each function is the C++ one of its name, and raises `LayoutError` where that refuses."""

from typing import Any, cast

from .values import IntTuple, Layout, Operand, _Share, call


def size(subject: Operand, *mode: int) -> int:
    """The number of coordinates, of the whole or of the mode at a path."""
    return int(call("size", subject, parameters=mode))


def cosize(layout: Operand, *mode: int) -> int:
    """The storage that the layout needs."""
    return int(call("cosize", layout, parameters=mode))


def rank(subject: Operand, *mode: int) -> int:
    """The number of top-level modes."""
    return int(call("rank", subject, parameters=mode))


def depth(subject: Operand, *mode: int) -> int:
    """The levels of nesting."""
    return int(call("depth", subject, parameters=mode))


def idx2crd(index: Operand, shape: Operand) -> IntTuple:
    """An index as a coordinate of `shape`, first mode fastest."""
    return cast(IntTuple, call("idx2crd", index, shape))


def crd2idx(coordinate: Operand, shape: Operand) -> int:
    """The index of a coordinate of `shape`."""
    return int(call("crd2idx", coordinate, shape))


def product_each(shape: Operand) -> IntTuple:
    """The size of each top-level mode."""
    return cast(IntTuple, call("product_each", shape))


def ceil_div(shape: Operand, divisor: Operand) -> IntTuple:
    """The quotient, rounded up."""
    return cast(IntTuple, call("ceil_div", shape, divisor))


def shape_div(shape: Operand, divisor: Operand) -> IntTuple:
    """What is left of `shape` when `divisor` is divided out from the left."""
    return cast(IntTuple, call("shape_div", shape, divisor))


def congruent(a: Operand, b: Operand) -> bool:
    """Whether two tuples nest alike."""
    return bool(call("congruent", a, b))


def compatible(a: Operand, b: Operand) -> bool:
    """Whether every coordinate of the shape `a` is one of `b`, which has the same size."""
    return bool(call("compatible", a, b))


def make_identity_layout(shape: Operand) -> Layout:
    """The layout that gives each coordinate itself."""
    return Layout(call("make_identity_layout", shape))


def make_ordered_layout(shape: Operand, order: Operand) -> Layout:
    """The compact layout whose strides rise as `order` does."""
    return Layout(call("make_ordered_layout", shape, order))


def make_layout_like(layout: Operand) -> Layout:
    """The compact layout with the same shape and the same order of strides."""
    return Layout(call("make_layout_like", layout))


def flatten(subject: Operand) -> Any:
    """A layout or a tuple without its nesting."""
    return call("flatten", subject)


def coalesce(layout: Operand, profile: Operand = None) -> Layout:
    """The same function with the fewest modes; with a `profile`, within each of its modes."""
    return Layout(call("coalesce", layout, profile))


def filter_zeros(layout: Operand) -> Layout:
    """The layout with extent 1 wherever its stride is 0."""
    return Layout(call("filter_zeros", layout))


def composition(outer: Operand, inner: Operand) -> Layout:
    """`outer` after `inner`. A tuple as `inner` acts on each mode."""
    return Layout(call("composition", outer, inner))


def complement(layout: Operand, extent: Operand = None) -> Layout:
    """The layout that fills the gaps of `layout`, and then repeats it until `extent` offsets are covered."""
    return Layout(call("complement", layout, extent))


def right_inverse(layout: Operand) -> Layout:
    """The longest R with `layout(R(i)) == i`."""
    return Layout(call("right_inverse", layout))


def left_inverse(layout: Operand) -> Layout:
    """An R with `R(layout(i)) == i`, if the layout is injective."""
    return Layout(call("left_inverse", layout))


def nullspace(layout: Operand) -> Layout:
    """The indices that only modes of stride 0 move."""
    return Layout(call("nullspace", layout))


def logical_divide(layout: Operand, tiler: Operand) -> Layout:
    """The layout, or each mode under a tuple, as (within a tile, which tile)."""
    return Layout(call("logical_divide", layout, tiler))


def zipped_divide(layout: Operand, tiler: Operand) -> Layout:
    """`logical_divide` as ((tile m, tile n), (rest m, rest n, ...))."""
    return Layout(call("zipped_divide", layout, tiler))


def tiled_divide(layout: Operand, tiler: Operand) -> Layout:
    """`logical_divide` as ((tile m, tile n), rest m, rest n, ...)."""
    return Layout(call("tiled_divide", layout, tiler))


def flat_divide(layout: Operand, tiler: Operand) -> Layout:
    """`logical_divide` as (tile m, tile n, rest m, rest n, ...)."""
    return Layout(call("flat_divide", layout, tiler))


def logical_product(block: Operand, tiler: Operand) -> Layout:
    """(block, which copy), with the copies arranged as `tiler`."""
    return Layout(call("logical_product", block, tiler))


def zipped_product(block: Operand, tiler: Operand) -> Layout:
    """`logical_product` as ((block m, block n), (copy m, copy n, ...))."""
    return Layout(call("zipped_product", block, tiler))


def tiled_product(block: Operand, tiler: Operand) -> Layout:
    """`logical_product` as ((block m, block n), copy m, copy n, ...)."""
    return Layout(call("tiled_product", block, tiler))


def flat_product(block: Operand, tiler: Operand) -> Layout:
    """`logical_product` as (block m, block n, copy m, copy n, ...)."""
    return Layout(call("flat_product", block, tiler))


def blocked_product(block: Operand, tiler: Operand) -> Layout:
    """Copies of `block` side by side."""
    return Layout(call("blocked_product", block, tiler))


def raked_product(block: Operand, tiler: Operand) -> Layout:
    """Copies of `block`, interleaved."""
    return Layout(call("raked_product", block, tiler))


def upcast(layout: Operand, factor: int) -> Layout:
    """The same bytes in elements that are `factor` times as wide."""
    return Layout(call("upcast", layout, factor))


def downcast(layout: Operand, factor: int) -> Layout:
    """The same bytes in elements that are `factor` times as narrow."""
    return Layout(call("downcast", layout, factor))


def recast(layout: Operand, from_bits: int, to_bits: int) -> Layout:
    """The same bytes in elements of another width."""
    return Layout(call("recast", layout, from_bits, to_bits))


def max_common_vector(a: Operand, b: Operand) -> int:
    """How many elements are adjacent in both layouts."""
    return int(call("max_common_vector", a, b))


def slice_and_offset(coordinate: Operand, layout: Operand) -> tuple[Layout, int]:
    """The modes where `coordinate` has `None`, and the offset of its other parts."""
    return _Share(call("slice_and_offset", coordinate, layout))


def local_tile(layout: Operand, tiler: Operand, coordinate: Operand, step: Operand = None) -> tuple[Layout, int]:
    """One tile and its offset. `step` drops the modes that it marks with `None`."""
    return _Share(call("local_tile", layout, tiler, coordinate, step))


def local_partition(layout: Operand, threads: Operand, thread: int, step: Operand = None) -> tuple[Layout, int]:
    """One thread's share and its offset, when `threads` is repeated over the layout."""
    return _Share(call("local_partition", layout, threads, thread, step))


def make_layout(*modes: Operand) -> Layout:
    """The layout that has these layouts as its modes; or that of a shape, or of a shape and a stride."""
    return Layout(call("make_layout", *modes))


def group(layout: Operand, begin: int, end: int) -> Layout:
    """The layout with its modes from `begin` up to `end` nested as one."""
    return Layout(call("group", layout, parameters=[begin, end]))


def select(subject: Operand, *modes: int) -> Any:
    """Those modes of a layout or a tuple, in that order."""
    return call("select", subject, parameters=modes)


def tile_to_shape(block: Operand, shape: Operand, *, row_major: bool = False) -> Layout:
    """`block` repeated until it has `shape`."""
    return Layout(call("tile_to_shape", block, shape, row_major=row_major))
