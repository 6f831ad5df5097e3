// Rows, masks, reductions and chained products on every generation's accumulators, against plain loops.
#include <cmath>

#include "atom/matrices.hpp"

using namespace tilework;

namespace {

/// A kernel cannot bind a reference to this, so `fill_where` must take its value.
constexpr int masked = -2;

/// `a` is (rows, columns) and `b` is (outputs, columns). Writes `a` masked above its diagonal, that times `b`, and
/// each element's row sum and row maximum.
template <class First, class Next, class A, class B, class Out>
__global__ void chain(A a, B b, Out product, A sums, A maxima) {
  auto const mine = First{}.get_slice(threadIdx.x);
  Tensor held = mine.make_fragment_C(mine.partition_C(a));
  copy(mine.partition_C(a), held);
  fill_where(mine, held, masked, [](int row, int column) { return column > row + 1; });

  Tensor sum = reduce_rows(mine, held, Plus{});
  Tensor maximum = reduce_rows(mine, held, Maximum{});
  Tensor places = rows_and_columns(mine, accumulator_coordinates(mine, held));
  for (int row = 0; row < size<0>(places); ++row) {
    for (int column = 0; column < size<1>(places); ++column) {
      sums(get<0>(places(row, 0)), get<1>(places(0, column))) = float(sum(row));
      maxima(places(row, column)) = float(maximum(row));
    }
  }

  auto const next = Next{}.get_slice(threadIdx.x);
  Tensor result = next.make_fragment_C(next.partition_C(product));
  clear(result);
  gemm(next, accumulator_as_A(mine, held, Next{}), convert<typename Next::ValTypeB>(next.partition_B(b)), result);
  copy(result, next.partition_C(product));
}

template <int Rows, int Columns, int Outputs, class First, class Next = First>
void check_chain(First const&, Next const& = {}) {
  Matrix<float> a(Rows, Columns, Order::row_major, 1);
  Matrix<float> b(Outputs, Columns, Order::row_major, 2);
  Matrix<float> product(Rows, Outputs, Order::row_major, 3);
  Matrix<float> sums(Rows, Columns, Order::row_major, 4);
  Matrix<float> maxima(Rows, Columns, Order::row_major, 5);
  auto const tile = [](Matrix<float>& matrix) { return matrix.view(Int<Rows>{}, Int<Columns>{}); };
  auto const of_b = b.view(Int<Outputs>{}, Int<Columns>{});
  auto const of_product = product.view(Int<Rows>{}, Int<Outputs>{});
  launch(chain<First, Next, decltype(tile(a)), std::remove_const_t<decltype(of_b)>,
               std::remove_const_t<decltype(of_product)>>,
         1, cosize_v<typename First::ThrLayoutVMNK>, tile(a), of_b, of_product, tile(sums), tile(maxima));

  Values wanted = a.given;
  std::vector<double> sum(Rows);
  std::vector<double> maximum(Rows, -1000);
  for (int i = 0; i < Rows * Columns; ++i) {
    if (i / Rows > i % Rows + 1) wanted.column_major[i] = masked;
    sum[i % Rows] += wanted.column_major[i];
    maximum[i % Rows] = std::max(maximum[i % Rows], wanted.column_major[i]);
  }
  Values const found[] = {sums.fetch(), maxima.fetch(), product.fetch()};
  EXPECT_EQ(differences(Rows, Columns, [&](int m, int n) { return found[0](m, n) - sum[m]; }), 0);
  EXPECT_EQ(differences(Rows, Columns, [&](int m, int n) { return found[1](m, n) - maximum[m]; }), 0);
  EXPECT_EQ(differences(Rows, Outputs, [&](int m, int n) { return found[2](m, n) - ::product(wanted, b.given, m, n); }),
            0);
}

template <class Operation, int Warps = 2>
using AlongM = decltype(make_tiled_mma(Operation{}, Layout<Shape<Int<Warps>, _1>>{}));

TEST(Accumulator, OfSingleThreads) {
  REQUIRE_TARGET();
  check_chain<12, 8, 4>(make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<Int<12>, _4>, Stride<_4, _1>>{}));
  check_chain<8, 16, 4>(make_tiled_mma(SM61_DP4A{}, Layout<Shape<_8, _4>>{}));
}

#if TARGET_ARCHITECTURE >= 70
TEST(Accumulator, OfQuadpairs) {
  REQUIRE_TARGET();
  check_chain<16, 16, 16>(make_tiled_mma(SM70_8x8x4_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}));
  check_chain<32, 8, 8>(AlongM<SM70_8x8x4_F32F16F16F32_NT, 4>{});
}
#endif

#if TARGET_ARCHITECTURE >= 80
TEST(Accumulator, OfWarpsWithHalves) {
  REQUIRE_TARGET();
  check_chain<32, 24, 8>(AlongM<SM75_16x8x8_F16F16F16F16_TN>{});
  check_chain<64, 48, 8>(AlongM<SM80_16x8x16_F32BF16BF16F32_TN>{});
}

TEST(Accumulator, OfWarpsWhoseOperandsLieOtherwise) {
  REQUIRE_TARGET();
  check_chain<32, 16, 8>(AlongM<SM80_16x8x8_F32TF32TF32F32_TN>{});
  check_chain<16, 8, 8>(AlongM<SM80_8x8x4_F64F64F64F64_TN>{});
  check_chain<32, 32, 8>(AlongM<SM80_16x8x16_F32F16F16F32_TN>{}, AlongM<SM80_16x8x32_S32S8S8S32_TN>{});
}

TEST(Accumulator, UnderAPermutation) {
  REQUIRE_TARGET();
  using Columns = Layout<Shape<_2, _4, _2>, Stride<_1, _4, _2>>;
  check_chain<32, 32, 16>(
      make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _1>>{}, Tile<_32, Columns, _16>{}));
}
#endif

#if !defined(__CUDACC__)
TEST(Accumulator, KeepsItsMemoryWhenSeenByRows) {
  auto const mma = AlongM<SM80_16x8x16_F32F16F16F32_TN>{};
  Tensor sums = partition_fragment_C(mma, Shape<_64, _16>{});
  Tensor matrix = rows_and_columns(mma, sums);
  EXPECT_EQ(matrix.layout(), (Layout<Shape<_4, Shape<_2, _2>>, Stride<_2, Stride<_1, _8>>>{}));
  EXPECT_EQ(&matrix(0, 0), &sums(0));
  EXPECT_EQ(accumulator_shape(mma, sums), make_shape(64, 16));
}

TEST(Convert, RoundsAndSaturatesFragments) {
  float values[] = {2049.F, 2051.F, -300.F, NAN};
  Tensor from = make_tensor(values, Shape<_2, _2>{}, LayoutRight{});
  Tensor halves = convert<half_t>(from);
  EXPECT_EQ(float(halves(0, 0)), 2048);
  EXPECT_EQ(float(halves(0, 1)), 2052);
  EXPECT_EQ(float(convert<bfloat16_t>(from)(1, 0)), -300);
  Tensor bytes = convert<std::int8_t>(from);
  EXPECT_EQ((std::vector<int>{bytes(0, 0), bytes(1, 0), bytes(1, 1)}), (std::vector{127, -128, 0}));
}

TEST(Reduce, IgnoresNaNsInExtremes) {
  double values[] = {NAN, 3, -1, NAN};
  Tensor all = make_tensor(values, Layout<_4>{});
  EXPECT_EQ(reduce(all, values[0], Maximum{}), 3);
  EXPECT_EQ(reduce(all, 0.F, Minimum{}), -1);
  EXPECT_EQ(reduce(make_tensor(values + 1, Layout<_2>{}), 10), 12);
}
#endif

}  // namespace
