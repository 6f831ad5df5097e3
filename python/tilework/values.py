"""Layouts and swizzles. Integers and tuples are Python's own, and `None` stands for `_`."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar

from . import _core
from ._core import LayoutError, Term

IntTuple: TypeAlias = "int | tuple[IntTuple, ...]"
Operand: TypeAlias = "SupportsIndex | str | Layout | Swizzle | Basis | Sequence[Operand] | None"
"""What the algebra takes. A string is an expression, such as `"(4,6):(1,8)"`."""


class _Value:
    """An immutable value of the C++ algebra."""

    term: Term

    def __str__(self) -> str:
        return str(self.term)

    def __repr__(self) -> str:
        return str(self.term)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Value) and self.term.equals(other.term)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return evaluate, (str(self),)


class Layout(_Value):
    """A function from coordinates to offsets: `Layout((4, 6), (1, 8))`, or `Layout("(4,6):(1,8)")`.

    Without a stride it is compact, first mode fastest; with `row_major`, last mode fastest.
    """

    def __init__(self, shape: Operand, stride: Operand = None, *, row_major: bool = False) -> None:
        given = to_term(shape)
        if row_major and (stride is not None or given.is_layout()):
            raise LayoutError("row_major chooses the strides, so it takes a shape alone")
        if stride is None and given.is_layout():
            self.term = given
        elif given.is_layout():
            raise LayoutError(f"{given} is a layout, not a shape")
        else:
            self.term = _core.invoke(
                "make_layout", [], [given] if stride is None else [given, to_term(stride)], row_major
            )

    @property
    def shape(self) -> IntTuple:
        result: IntTuple = call("shape", self)
        return result

    @property
    def stride(self) -> Any:
        """Nested like the shape; its leaves are integers or `Basis` elements."""
        return call("stride", self)

    def __call__(self, *coordinate: Operand) -> Any:
        """The offset of an index or a coordinate; or, if that has a `None`, the slice."""
        return from_term(self.term.call(to_term(coordinate[0] if len(coordinate) == 1 else coordinate)))

    def __len__(self) -> int:
        """The rank."""
        return len(self.term.modes())

    def __getitem__(self, mode: int) -> "Layout":
        if not -len(self) <= mode < len(self):
            raise IndexError(f"{self} has no mode {mode}")
        return Layout(call("get", self, parameters=[mode % len(self)]))

    def __iter__(self) -> Iterator["Layout"]:
        return (self[mode] for mode in range(len(self)))


class Swizzle(_Value):
    """Flips `bits` bits of an offset, those above the lowest `base`, by the bits `shift` places higher."""

    def __init__(self, bits: int, base: int, shift: int | None = None) -> None:
        self.term = call("Swizzle", parameters=[bits, base, bits if shift is None else shift]).term

    def __call__(self, offset: int) -> int:
        return self.term.call(to_term(offset)).integer()


class Basis(_Value):
    """A stride of `scale` along an axis of a coordinate: `Basis(2, 1)` is `2@1`."""

    def __init__(self, scale: int, axis: int, *outer_axes: int) -> None:
        self.term = to_term(scale)
        for each in (axis, *outer_axes):
            self.term = self.term.along(each)


_Kind = TypeVar("_Kind", bound=_Value)


def _wrapped(kind: type[_Kind], term: Term) -> _Kind:
    value = object.__new__(kind)
    value.term = term
    return value


def to_term(value: Operand) -> Term:
    if isinstance(value, _Value):
        return value.term
    if value is None:
        return Term.underscore()
    if isinstance(value, str):
        return _core.evaluate(value)
    if isinstance(value, tuple | list):
        return Term.of_tuple([to_term(element) for element in value])
    if not isinstance(value, SupportsIndex):
        raise TypeError(f"{value!r} is not an integer, a tuple, a layout, a swizzle, None or an expression")
    number = operator.index(value)
    if abs(number) >= 2**63:
        raise LayoutError(f"{number} does not fit in 64 bits")
    return Term.of_integer(number)


def from_term(term: Term) -> Any:
    if term.is_integer():
        return term.integer()
    if term.is_tuple():
        return tuple(from_term(mode) for mode in term.modes())
    if term.equals(Term.underscore()):
        return None
    return _wrapped(Layout if term.is_layout() else Swizzle if term.is_swizzle() else Basis, term)


class _Share(tuple[Layout, Any]):
    """A layout and its offset, which as a plain tuple would pass for a tiler."""


def _operand_of(name: str, value: Operand) -> Term:
    if isinstance(value, _Share):
        raise LayoutError(f"{name}: {value} is a layout and its offset; [0] gives the layout")
    return to_term(value)


def call(name: str, *operands: Operand, parameters: Sequence[int] = (), row_major: bool = False) -> Any:
    """`name<parameters>(operands)` in the C++ algebra."""
    terms = [_operand_of(name, x) for x in operands]
    return from_term(_core.invoke(name, [to_term(p) for p in parameters], terms, row_major))


def evaluate(expression: str) -> Any:
    """The value of an expression of the calculator, such as `"complement(4:2, 24)"`."""
    return from_term(_core.evaluate(expression))


def explain(expression: str) -> str:
    """Each call in an expression, with the steps by which it reaches its result."""
    return "\n".join(_core.explain(expression))
