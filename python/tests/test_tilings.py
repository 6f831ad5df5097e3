"""The values here are those of the typed C++, which test/inspect/tilings_test.cpp compares in full."""

import pickle

import pytest

import tilework as tw

MMA = tw.make_tiled_mma("SM80_16x8x16_F32F16F16F32_TN", (2, 2), (32, 32, 16))
LDMATRIX = tw.CopyAtom("SM75_U32x4_LDSM_N", "half_t")
TILE = tw.Layout((64, 64), row_major=True)


def offsets(share: tuple[tw.Layout, int]) -> list[int]:
    layout, first = share
    return [first + layout(i) for i in range(tw.size(layout))]


def test_a_thread_holds_the_accumulators_that_the_ptx_isa_gives_it() -> None:
    one_warp = tw.make_tiled_mma(tw.atom("SM80_16x8x16_F32F16F16F32_TN"))
    assert (one_warp.size, one_warp.tile_shape) == (32, (16, 8, 16))
    for lane in range(32):
        expected = [8 * (lane // 4 + 8 * (i // 2)) + 2 * (lane % 4) + i % 2 for i in range(4)]
        assert offsets(one_warp.get_slice(lane).partition_C("(16,8):(8,1)")) == expected


@pytest.mark.parametrize("operand", "ABC")
def test_the_shares_of_all_threads_cover_the_tile(operand: str) -> None:
    shares = [getattr(MMA.get_slice(thread), f"partition_{operand}")(TILE) for thread in range(MMA.size)]
    assert {offset for share in shares for offset in offsets(share)} == set(range(64 * 64))
    assert tw.size(getattr(MMA, f"thrfrg_{operand}")(TILE)) == 64 * 64
    assert tw.size(getattr(MMA, f"get_layout{operand}_TV")(), 0) == tw.size(MMA.get_thr_layout_vmnk()) == 128


@pytest.mark.parametrize("operand", "ABC")
def test_a_retiled_fragment_gets_the_elements_that_the_mma_wants(operand: str) -> None:
    copy = getattr(tw, f"make_tiled_copy_{operand}")(LDMATRIX, MMA).get_slice(37)
    fragment = getattr(MMA.get_slice(37), f"partition_fragment_{operand}")(TILE)
    wanted = getattr(MMA.get_slice(37), f"partition_{operand}")(TILE)
    copied = dict(zip(offsets((copy.retile_D(fragment), 0)), offsets(copy.partition_D(TILE)), strict=True))
    assert copied == dict(zip(offsets((fragment, 0)), offsets(wanted), strict=True))
    assert copy.retile_S(fragment) == copy.retile_D(fragment)


def test_a_tile_is_freed_of_the_conflicts_of_its_copies() -> None:
    load = tw.make_tiled_copy(tw.CopyAtom("SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>", "half_t"), "(16,8):(8,1)", (1, 8))
    read = tw.make_tiled_copy_A(LDMATRIX, MMA)
    assert (load.size, load.tile_shape, load.sectors_touched(TILE)) == (128, (16, 64), 64 * 64 * 2 // 32)
    assert offsets(load.get_slice(9).partition_S("(16,64):(64,1)")) == list(range(72, 80))
    swizzled = tw.conflict_free_tile(TILE, load, read)
    assert swizzled == tw.Layout("Sw<3,3,3> o (64,64):(64,1)")
    assert (read.bank_conflicts(TILE), read.bank_conflicts(swizzled)) == (896, 0)


def test_one_copy_is_made_from_another() -> None:
    read = tw.make_tiled_copy_A(LDMATRIX, MMA)
    plain = tw.CopyAtom("DefaultCopy", "half_t")
    assert tw.same_function(tw.make_tiled_copy_S(plain, read).get_layoutD_TV(), read.get_layoutS_TV())
    assert tw.same_function(tw.make_tiled_copy_D(plain, read).get_layoutS_TV(), MMA.get_layoutA_TV())
    assert tw.make_tiled_copy_impl(LDMATRIX, MMA.get_layoutA_TV(), (32, 16)).get_layoutS_TV() == read.get_layoutS_TV()


def test_tilings_are_values_and_are_drawn() -> None:
    assert pickle.loads(pickle.dumps(MMA)) == MMA != MMA.get_slice(0)
    assert repr(MMA).startswith("TiledMMA (32,32,16) of SM80_16x8x16_F32F16F16F32_TN")
    assert MMA["C"].holders()[16][8] == [(96, 0)]
    assert "T127" in tw.draw(MMA).to_svg()
    assert "destination, half_t" in tw.draw(tw.make_tiled_copy_B(LDMATRIX, MMA)).to_table()
    assert "66 V0" in tw.partition_picture(MMA.get_slice(5), "A", TILE).to_table()


def test_mistakes_are_named() -> None:
    with pytest.raises(tw.LayoutError, match="thread 128 is not one of the tiling's 128 threads"):
        MMA.get_slice(128)
    with pytest.raises(tw.ExpressionError, match="column 1: no atom is named `SM61_DP4`; the nearest are SM61_DP4A"):
        tw.make_tiled_mma("SM61_DP4")
    with pytest.raises(tw.LayoutError, match="would cut 32-bit elements apart"):
        tw.CopyAtom("SM75_U16x8_LDSM_T", "float")
    with pytest.raises(tw.LayoutError, match="is not a Copy_Atom"):
        tw.make_tiled_copy_A(MMA, MMA)
    with pytest.raises(ValueError, match="the operand is A, B or C"):
        tw.partition_picture(MMA.get_slice(0), "Q", TILE)


def test_a_layout_with_its_offset_is_not_taken_for_a_tiler():
    share = MMA.get_slice(5).partition_A(TILE)
    assert tw.size(share[0]) == 64
    with pytest.raises(tw.LayoutError, match=r"size: .* is a layout and its offset; \[0\] gives the layout"):
        tw.size(share)
    with pytest.raises(tw.LayoutError, match=r"partition_A: .* is a layout and its offset"):
        MMA.get_slice(5).partition_A(share)
    with pytest.raises(tw.LayoutError, match="is a layout and its offset"):
        tw.size(tw.local_tile("(4,6):(1,8)", (2, 3), (1, 1)))
