"""Pictures, which a notebook shows inline."""

import os

from . import _core
from .catalogue import Atom
from .tilings import ThrCopy, ThrMMA, _Tiling
from .values import Operand, to_term


def svg_bundle(svg: str) -> dict[str, str]:
    """What a notebook shows for an SVG document.

    Hovering needs it to be part of the page, which viewers allow only in notebooks that they trust. With
    TILEWORK_STATIC_PICTURES set it is an image, which all of them show.
    """
    if os.environ.get("TILEWORK_STATIC_PICTURES"):
        return {"image/svg+xml": svg, "text/plain": "<picture>"}
    return {"text/html": f"<div style='overflow-x:auto'>{svg}</div>", "text/plain": "<picture>"}


class Picture:
    """`print` gives its tables for a terminal."""

    def __init__(self, picture: _core.Picture, title: str = "") -> None:
        self._picture = picture.titled(title)

    def titled(self, title: str) -> "Picture":
        """The same picture under another title."""
        return Picture(self._picture, title)

    def to_svg(self) -> str:
        """A self-contained SVG document."""
        return self._picture.to_svg()

    def to_tikz(self) -> str:
        """A LaTeX document."""
        return self._picture.to_tikz()

    def to_table(self, *, coloured: bool = False) -> str:
        """Tables for a terminal, with ANSI colours if `coloured`."""
        return self._picture.to_table(coloured)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.svg`, `.tex` or `.txt` file. If that fails, an existing file is kept."""
        self._picture.save(os.fspath(path))

    def __repr__(self) -> str:
        return self.to_table()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return svg_bundle(self.to_svg()) | {"text/plain": self.to_table()}


def draw(subject: "Operand | Atom | _Tiling", title: str = "") -> Picture:
    """The picture of a layout, a swizzle, an atom or a tiling; or of a string, as `tilework draw` reads it."""
    if isinstance(subject, Atom):
        return Picture(_core.atom_picture(subject.description), title)
    if isinstance(subject, _Tiling):
        return Picture(_core.subject_picture(subject.expression), title)
    if isinstance(subject, str):
        return Picture(_core.subject_picture(subject), title)
    return Picture(_core.term_picture(to_term(subject)), title)


def partition_picture(view: ThrMMA | ThrCopy, operand: str, tile: Operand) -> Picture:
    """One thread's share of `tile`. `operand` is the last letter of `partition_A`, `_B`, `_C`, `_S` or `_D`."""
    if operand not in ("A", "B", "C", "S", "D"):
        raise ValueError(f"the operand is A, B or C of a TiledMMA, or S or D of a TiledCopy, and not {operand!r}")
    return Picture(_core.subject_picture(f"{view.expression}.partition_{operand}({to_term(tile)})"))


def bank_picture(layout: Operand, bits: int) -> Picture:
    """A layout or a swizzle, coloured by the bank that each element of `bits` starts in."""
    return Picture(_core.bank_picture(to_term(layout), bits))


def thread_value_picture(thread_values: Operand, tile: Operand) -> Picture:
    """Who holds each element of `tile`, where `thread_values` maps (thread, value) to an index in it."""
    return Picture(_core.thread_value_picture(to_term(thread_values), to_term(tile)))


def step_picture(operation: str, layout: Operand, tiler: Operand) -> Picture:
    """A layout before and after `"composition"`, or a divide such as `"zipped_divide"`."""
    return Picture(_core.step_picture(operation, to_term(layout), to_term(tiler)))


def access_picture(access: Operand, bits: int, vector: int = 1) -> Picture:
    """Memory in rows of the 32 banks, and the thread that touches each word."""
    return Picture(_core.access_picture(to_term(access), bits, vector))


def gemm_picture(problem: Operand, block: Operand, warp: Operand, thread: Operand) -> Picture:
    """A GEMM in blocks, warps and threads. `problem` and `block` are (M,N,K); `warp` and `thread` are (M,N)."""
    return Picture(_core.gemm_picture(to_term(problem), to_term(block), to_term(warp), to_term(thread)))
