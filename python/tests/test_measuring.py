"""The parts of `tune` and `bench` that need no GPU."""

import math

import numpy as np
import pytest

import tilework
from tilework import _timing, _verify


def test_rounds_alternate_and_the_first_does_not_count():
    order = []

    def clock(name, readings):
        return lambda: order.append(name) or readings.pop(0)

    assert _timing.in_alternating_rounds([clock("a", [0, 9, 1, 2]), clock("b", [0, 4, 4, 5])], 3) == [2, 4]
    assert "".join(order) == "abbaabba"


@pytest.mark.parametrize(
    ("found", "wanted", "error"),
    [
        ([2.0, -2.0], [2, -2], 0),
        ([2.0, -3.0], [2, -2], 0.25),
        ([2.0, math.nan], [2, -2], math.inf),
        ([3.0, math.nan, -math.inf], [2, math.nan, -math.inf], 0.25),
        ([2.0, 2.0], [2, math.inf], math.inf),
        ([1e-9], [0], math.inf),
        ([2**60 + 1], [2**60], math.inf),
        ([2**60], [2**60], 0),
        ([], [], 0),
    ],
)
def test_errors_are_relative_and_miss_nothing(found, wanted, error):
    assert _verify.error_of(np.array(found), wanted) == error


def test_a_reference_is_not_broadcast():
    with pytest.raises(ValueError, match=r"the shape \(2, 2\), but its reference \(2,\)"):
        _verify.error_of(np.ones((2, 2)), np.ones(2))


def test_bench_does_not_time_the_simulator():
    with pytest.raises(TypeError, match="bench times PyTorch's tensors on a GPU"):
        tilework.bench(abs, abs, [np.ones(3)])
