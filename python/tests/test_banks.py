"""Counts and proposals, against banks counted one word at a time."""

import random
from collections import Counter

import pytest

import tilework as tw


def counted(access, bits, vector, place=lambda offset: offset):
    threads, values = tw.product_each(access)
    width = max(bits * vector, 32)
    lanes = min(1024 // width, 32)
    extra = 0
    for first in range(0, threads, lanes):
        for value in range(0, values, vector):
            starts = {place(access(t, value)) * bits // 32 for t in range(first, min(first + lanes, threads))}
            extra += max(Counter((start + i) % 32 for start in starts for i in range(width // 32)).values()) - 1
    return extra


def random_access(generator, vector):
    extents = generator.choice([[2, 4, 8, 16], [2, 3, 4, 5, 6, 8, 12]])
    strides = generator.choice([[0, 1, 2, 4, 8, 16, 32, 64, 128], [1, 2, 3, 6, 8, 12, 24, 32, 48, 64, 96]])
    a, b, c = (generator.choice(extents) for _ in range(3))
    x, y, z = (vector * generator.choice(strides) for _ in range(3))
    return tw.Layout(((a, b), (vector, min(c, 4))), ((x, y), (1, z)))


def test_counts_are_right_and_proposals_have_no_conflict():
    generator = random.Random(1)
    proposals = Counter()
    for _ in range(400):
        bits, vector = generator.choice([(8, 1), (16, 1), (16, 2), (16, 8), (32, 1), (32, 2), (32, 4), (64, 1)])
        access = random_access(generator, vector)
        count = counted(access, bits, vector)
        assert tw.bank_conflicts(access, bits, vector) == count, access
        try:
            place = tw.conflict_free([(access, vector)], bits, prefer_padding=generator.random() < 0.5)
        except tw.LayoutError as error:
            assert "no swizzle or padding" in str(error)
            continue
        assert tw.is_injective(place)
        assert counted(access, bits, vector, place) == 0, (access, bits, vector, place)
        proposals["swizzle" if "Sw" in str(place) else "padding" if count > 0 else "as it is"] += 1
    assert len(proposals) == 3
    assert min(proposals.values()) > 30


def test_a_proposal_must_free_the_later_warps_too():
    access = tw.Layout("((6,12),4):((64,2),48)")
    frees_the_first_warp = tw.Layout("(64,8):(1,75)")
    assert counted(access, 32, 1, frees_the_first_warp) > 0
    with pytest.raises(tw.LayoutError, match="no swizzle or padding"):
        tw.conflict_free([(access, 1)], 32)


@pytest.mark.parametrize(
    ("cause", "access", "bits", "tile"),
    [
        ("without a swizzle", "Sw<1,0,5> o 32:2", 32, "64:1"),
        ("reaches past the layout", "32:2", 32, "32:1"),
        ("negative stride", "32:-2", 32, "64:1"),
        ("no word", "32:2", 0, None),
        ("too large", "32:2", 32, f"{2**62}:1"),
        ("not 0 modes", "():()", 32, None),
    ],
)
def test_what_cannot_be_searched_is_refused(cause, access, bits, tile):
    with pytest.raises(tw.LayoutError, match=cause):
        tw.conflict_free([(access, 1)], bits, tile)
