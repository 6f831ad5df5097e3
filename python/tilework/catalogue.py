"""The atoms: each instruction with the layouts that say which thread holds which element."""

from . import _core
from .values import Layout, from_term


class AtomOperand:
    """One matrix of an atom: A, B or C, or a copy's source or destination."""

    def __init__(self, description: _core.AtomDescription, operand: _core.AtomOperand) -> None:
        self._description = description
        self._operand = operand
        self.type = operand.type
        """The C++ type of an element."""
        self.bits = operand.bits
        self.layout: Layout = from_term(operand.layout)
        """(thread, value) to an element's index."""
        self.tile: Layout = from_term(operand.tile)
        """(row, column) to an element's index."""

    def holders(self) -> list[list[list[tuple[int, int]]]]:
        """By row and column, each (lane, value) that holds the element."""
        rows = _core.holders(self._description, self._operand)
        return [[[(holder.lane, holder.value) for holder in element] for element in row] for row in rows]

    def __repr__(self) -> str:
        return f"{self.layout} of {self.type}"


class Atom:
    """An atom of the library. `atom("SM80_16x8x16_F32F16F16F32_TN")["C"]` is one of its operands."""

    def __init__(self, description: _core.AtomDescription) -> None:
        self.description = description
        self.name = description.name
        self.instruction = description.instruction
        """Its PTX; empty if the compiler chooses."""
        self.architecture = description.architecture
        """The least that it compiles for, as 80 for sm_80; 0 for any."""
        self.shape: tuple[int, ...] = from_term(description.shape)
        """(M,N,K), or a copy's (rows, columns)."""
        self.threads: Layout = from_term(description.threads)
        """The lane of each thread."""
        self.operands = {operand.name: AtomOperand(description, operand) for operand in description.operands}

    def __getitem__(self, name: str) -> AtomOperand:
        if name not in self.operands:
            raise KeyError(f"{self.name} has the operands {', '.join(self.operands)}, not {name}")
        return self.operands[name]

    def __repr__(self) -> str:
        return self.name


def atom(name: str) -> Atom:
    """The atom of that name. An unknown name raises `ValueError`, which offers the nearest ones."""
    return Atom(_core.find_atom(name))


def atoms() -> list[Atom]:
    """All the atoms: those that multiply, then those that copy."""
    return [Atom(description) for description in _core.atom_catalogue()]
