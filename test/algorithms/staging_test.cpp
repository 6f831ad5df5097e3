// Derived shared layouts and readers, and copies with bounds.
#include <numeric>

#include "simulator/simulator.hpp"
#include "support/text.hpp"
#include "tilework.hpp"

using namespace tilework;

namespace {

using Mma = decltype(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{}));
using Load = Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>;

template <class Reader, class Op>
constexpr bool reads_with = std::is_same_v<typename Reader::Operation, Op>;

TEST(Staging, ATileAlongKGetsASwizzleAndPlainLdmatrix) {
  Shape<_64, _64> const tile;
  auto const writer = make_coalesced_copy<1>(Load{}, _128{}, tile, Shape<_1, _8>{});
  auto const layout = make_shared_layout_A(Mma{}, writer, tile);
  auto const reader = make_shared_reader_A(Mma{}, layout);
  EXPECT_EQ(text(layout), "Sw<3,3,3> o _0 o (_64,_64):(_64,_1)");
  static_assert(reads_with<decltype(reader), SM75_U32x4_LDSM_N>);
  static_assert(bank_conflicts(writer, layout) == 0 && bank_conflicts(reader, layout) == 0);
  static_assert(bank_conflicts(reader, make_layout(tile, LayoutRight{})) == 4 * 8 * 4 * 7);
  static_assert(sectors_touched(writer, make_layout(tile, Stride<_1024, _1>{})) == 64 * 64 * 2 / 32);
}

TEST(Staging, ATileAlongNGetsTheTransposingLdmatrix) {
  Shape<_64, _32> const tile;
  auto const writer = make_coalesced_copy<0>(Load{}, _128{}, tile, Shape<_8, _1>{});
  auto const layout = make_shared_layout_B(Mma{}, writer, tile);
  static_assert(reads_with<decltype(make_shared_reader_B(Mma{}, layout)), SM75_U16x8_LDSM_T>);
  static_assert(bank_conflicts(make_shared_reader_B(Mma{}, layout), layout) == 0 && is_injective(layout));

  auto const narrow = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{});
  static_assert(reads_with<decltype(make_shared_reader_B(narrow, layout)), SM75_U16x4_LDSM_T>);
}

TEST(Staging, ATransposingStoreForOuterProductsGetsPadding) {
  Shape<_64, _8> const tile;
  using Runs = Layout<Shape<_16, _4>, Stride<_4, _1>>;
  auto const mma = make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<_16, _8>>{}, Tile<Runs, X, X>{});
  auto const writer = make_coalesced_copy<1>(Copy_Atom<AutoVectorizingCopy, float>{}, _128{}, tile, Shape<_1, _4>{});
  auto const layout = make_shared_layout_A(mma, writer, tile);
  EXPECT_EQ(text(layout), "(_64,_8):(_1,_68)");
  static_assert(reads_with<decltype(make_shared_reader_A(mma, layout)), UniversalCopy<uint128_t>>);
  static_assert(bank_conflicts(writer, layout) == 0 && bank_conflicts(writer, make_layout(tile)) > 0);
}

/// In through shared memory with zeros, and out again within `kept`.
template <class Op, class Columns>
__global__ void pass_through(int const* from, int* to, Shape<int, Columns> given, Shape<int, int> kept) {
  __shared__ alignas(16) int shared[8 * 16];
  Layout<Shape<_8, _16>, Stride<_16, _1>> const tile;
  auto const tiled = [&](auto op) {
    return make_coalesced_copy<1>(Copy_Atom<decltype(op), int>{}, _32{}, shape(tile), Shape<_1, _4>{})
        .get_slice(threadIdx.x);
  };
  copy_or_zero(tiled(Op{}), make_tensor(make_gmem_ptr(from), tile), make_tensor(make_smem_ptr(shared), tile), given);
  cp_async_wait<0>();
  copy_within(tiled(UniversalCopy<uint128_t>{}), make_tensor(make_smem_ptr(shared), tile), make_tensor(to, tile), kept);
}

template <class Op, class Columns>
void expect_bounds(Columns columns) {
  std::vector<int> from(128);
  std::vector<int> to(128, -1);
  std::iota(from.begin(), from.end(), 1);
  launch(pass_through<Op, Columns>, 1, 32, from.data(), to.data(), {5, columns}, {7, 14});
  for (int i = 0; i < 128; ++i) {
    EXPECT_EQ(to[i], i / 16 >= 7 || i % 16 >= 14 ? -1 : i / 16 >= 5 || i % 16 >= columns ? 0 : from[i]) << i;
  }
}

TEST(CopyWithin, StopsAtAnyEdgeAndFillsWithZeros) {
  expect_bounds<SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>>(multiple_of<4>(8));
  expect_bounds<SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>>(9);
  expect_bounds<UniversalCopy<uint128_t>>(multiple_of<4>(12));
  expect_bounds<UniversalCopy<uint128_t>>(3);
  expect_bounds<DefaultCopy>(6);
}

}  // namespace
