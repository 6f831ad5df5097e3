"""The shapes of the benchmark's `quantised` suite, which are drawn from a seed."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from suites import log_uniform

BANDS = ((1, 64), (65, 1023), (1024, 16384))
ROWS_OF_AN_EXPERT = ((1, 16), (17, 255), (256, 2048))
MOST_PRODUCTS = 2**40
MOST_WEIGHTS = 2**31


class Layer(NamedTuple):
    m: int
    n: int
    k: int


class Experts(NamedTuple):
    counts: list[int]
    n: int
    k: int


def layers(draw: random.Random, each: int) -> Iterator[Layer]:
    """So many in each band of M."""
    for band in BANDS:
        left = each
        while left > 0:
            m, n, k = log_uniform(draw, *band), 128 * log_uniform(draw, 6, 256), 128 * log_uniform(draw, 6, 256)
            if m * n * k <= MOST_PRODUCTS:
                left -= 1
                yield Layer(m, n, k)


def experts(draw: random.Random, each: int) -> Iterator[Experts]:
    """So many in each band of the mean count. The experts' shares are log-normal, and a tenth of them get no row."""
    for band in ROWS_OF_AN_EXPERT:
        left = each
        while left > 0:
            groups, n, k = log_uniform(draw, 8, 256), 128 * log_uniform(draw, 6, 128), 128 * log_uniform(draw, 6, 64)
            rows = groups * log_uniform(draw, *band)
            if rows * n * k > MOST_PRODUCTS or groups * n * k > MOST_WEIGHTS:
                continue
            shares = [draw.lognormvariate(0, 0.7) for _ in range(groups)]
            for idle in draw.sample(range(groups), max(groups // 10, 1)):
                shares[idle] = 0
            chosen = draw.choices(range(groups), shares, k=rows)
            left -= 1
            yield Experts([chosen.count(group) for group in range(groups)], n, k)
