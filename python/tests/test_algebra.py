"""The package gives the C++ algebra's recorded answers, in Python's types."""

import doctest
import inspect
import json
import pickle
import re
from pathlib import Path

import pytest

import tilework as tw
from tilework import algebra

ROOT = Path(__file__).parents[2]


def operands_of(text):
    """The top-level operands of a call."""
    operands, depth = [""], 0
    for letter in text:
        depth += (letter in "(<") - (letter in ")>")
        if letter == "," and depth == 0:
            operands.append("")
        else:
            operands[-1] += letter
    return operands


def test_recorded_cases_through_the_functions():
    used = set()
    for line in (ROOT / "test/cases/algebra.jsonl").read_text().splitlines():
        expression = json.loads(line)["expr"]
        call = re.fullmatch(r"(\w+)\((.*)\)", expression)
        if call and hasattr(tw, call[1]) and not re.search("Layout(Left|Right)", expression):
            operands = [tw.evaluate(operand) for operand in operands_of(call[2])]
            assert getattr(tw, call[1])(*operands) == tw.evaluate(expression), expression
            used.add(call[1])
    assert len(used) >= 20


EXAMPLES = {
    "size": (["(4,(2,3)):(1,(4,8))", 1, 1], 3),
    "cosize": (["(4,6):(1,8)"], 44),
    "rank": ([(4, (2, 3, 5)), 1], 3),
    "depth": ([(4, (2, 3))], 2),
    "idx2crd": ([7, (4, 6)], (3, 1)),
    "crd2idx": ([(3, 1), (4, 6)], 7),
    "product_each": ([(4, (2, 3))], (4, 6)),
    "ceil_div": ([7, 2], 4),
    "shape_div": ([(4, 6), 8], (1, 3)),
    "congruent": ([(4, 6), (1, (2, 3))], False),
    "compatible": ([24, (4, 6)], True),
    "make_identity_layout": ([(2, 3)], tw.Layout((2, 3), (tw.Basis(1, 0), tw.Basis(1, 1)))),
    "make_ordered_layout": ([(2, 3), (1, 0)], tw.Layout((2, 3), (3, 1))),
    "make_layout_like": (["(2,3):(100,10)"], tw.Layout((2, 3), (3, 1))),
    "make_layout": (["2:1", "3:4"], tw.Layout((2, 3), (1, 4))),
    "flatten": ([(1, (2, 3))], (1, 2, 3)),
    "group": (["(2,3,4):(1,2,6)", 0, 2], tw.Layout(((2, 3), 4))),
    "select": ([(2, 3, 4), 2, 0], (4, 2)),
    "coalesce": (["(2,4):(1,2)"], tw.Layout(8)),
    "complement": (["4:2"], tw.Layout(2)),
    "composition": ([tw.Swizzle(1, 0), "4:1"], tw.Layout("Sw<1,0,1> o 4:1")),
    "recast": (["8:1", 16, 32], tw.Layout(4)),
    "slice_and_offset": ([(None, 2), "(4,6):(1,8)"], (tw.Layout((4,)), 16)),
    "local_tile": (["(4,6):(1,8)", (2, 3), (1, 1)], (tw.Layout((2, 3), (1, 8)), 26)),
    "local_partition": (["(4,6):(1,8)", "(2,3):(1,2)", 3], (tw.Layout((2, 2), (2, 24)), 9)),
    "is_injective": (["(2,2):(1,1)"], False),
    "same_function": (["(2,4):(1,2)", "8:1"], True),
    "vector_width": (["(8,4):(1,10)", 32], 2),
    "sectors_touched": (["32:8", 32], 32),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    operands, expected = EXAMPLES[name]
    result = getattr(tw, name)(*operands)
    assert result == expected
    assert isinstance(result, tuple) if type(expected) is tuple else type(result) is type(expected)


def test_every_function_reaches_the_operation_of_its_name():
    for name, function in inspect.getmembers(algebra, inspect.isfunction):
        if function.__module__ == algebra.__name__ and name not in EXAMPLES:
            required = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
            with pytest.raises(tw.LayoutError, match=rf"^{name}\("):
                function(*[None] * len(required))


def test_a_layout_is_a_value():
    layout = tw.Layout((4, (2, 3)), [1, [4, 16]])
    assert (layout.shape, layout.stride) == ((4, (2, 3)), (1, (4, 16)))
    assert [layout(13), layout(1, 3), layout((1, (1, 1)))] == [21, 21, 21]
    assert list(layout) == [tw.Layout(4), layout[-1]]
    assert {layout, pickle.loads(pickle.dumps(layout)), tw.Layout(str(layout))} == {layout}
    assert tw.Swizzle(3, 3)(64) == 72
    assert "the tiles start at" in tw.explain("logical_divide(24:1, 4:2)")


@pytest.mark.parametrize(
    ("error", "cause", "statement"),
    [
        (tw.LayoutError, "nested alike", lambda: tw.Layout((4, 6), 1)),
        (tw.LayoutError, "does not fit in 64 bits", lambda: tw.Layout(2**63)),
        (tw.LayoutError, "takes a shape alone", lambda: tw.Layout(4, 1, row_major=True)),
        (tw.LayoutError, "modes", lambda: tw.Layout((1,) * 10000)),
        (tw.ExpressionError, "column 4", lambda: tw.Layout("(4 6)")),
        (TypeError, "1.5 is not an integer", lambda: tw.Layout((4, 1.5))),
        (IndexError, "no mode 2", lambda: tw.Layout((4, 6))[2]),
        (ValueError, "SM61_DP4A", lambda: tw.atom("dp4a")),
        (KeyError, "A, B, C", lambda: tw.atom("SM61_DP4A")["D"]),
    ],
)
def test_bad_input(error, cause, statement):
    with pytest.raises(error, match=cause):
        statement()


def test_atoms():
    atoms = {atom.name: atom for atom in tw.atoms()}
    quadpair = atoms["SM70_8x8x4_F32F16F16F32_NT"]
    assert (quadpair.shape, quadpair.architecture, quadpair["C"].type) == ((8, 8, 4), 70, "float")
    assert quadpair["C"].holders()[7][2] == [(19, 2)]


def test_the_manuals_examples():
    result = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert result.attempted > 0
    assert result.failed == 0
