// cooperative_copy and cooperative_gemm against plain loops.
#include <cmath>

#include "matrices.hpp"

using namespace tilework;

namespace {

constexpr int copiers = 96;  // which divides no count of vectors here

template <class From, class To>
__global__ void copy_together(From from, To to) {
  cooperative_copy<copiers>(threadIdx.x, from, to);
}

template <class From, class To>
void launch_copy(From from, To to) {
  launch(copy_together<From, To>, 1, copiers, from, to);
}

/// A row-major 40x32 matrix, from column `first` on.
template <class Columns, class T>
auto window(Matrix<T>& matrix, int first) {
  return make_tensor(make_gmem_ptr(matrix.data()) + first, Shape<Int<40>, Columns>{}, Stride<_32, _1>{});
}

template <class T>
int wrong_after_copying_a_window(int first) {
  Matrix<T> from(40, 32, Order::row_major, 1);
  Matrix<T> to(40, 32, Order::row_major, 2);
  launch_copy(window<_24>(from, first), window<_24>(to, 0));
  Values const found = to.fetch();
  return differences(40, 32,
                     [&](int m, int n) { return found(m, n) - (n < 24 ? from.given(m, n + first) : to.given(m, n)); });
}

TEST(CooperativeCopy, IsRightAtAnyAlignment) {
  REQUIRE_TARGET();
  EXPECT_EQ(wrong_after_copying_a_window<half_t>(8), 0);
  EXPECT_EQ(wrong_after_copying_a_window<half_t>(3), 0);
  EXPECT_EQ(wrong_after_copying_a_window<int4_t>(2), 0);
}

TEST(CooperativeCopy, TransposesAndConvertsRunTimeShapes) {
  REQUIRE_TARGET();
  Matrix<std::int8_t> from(13, 21, Order::row_major, 1);
  Matrix<float> to(13, 21, Order::strided, 2);
  launch_copy(from.view(13, 21), to.view(13, 21));
  EXPECT_EQ(to.fetch().column_major, from.given.column_major);
}

#if !defined(__CUDACC__)
TEST(CooperativeCopy, GivesNeighboursAdjacentVectors) {
  alignas(16) float from[64];
  alignas(16) float to[64] = {};
  std::fill_n(from, 64, 1.F);
  auto const tile = make_layout(Shape<_4, _16>{}, LayoutRight{});
  cooperative_copy<8, 128>(1, make_tensor(from, tile), make_tensor(to, tile));
  for (int i = 0; i < 64; ++i) EXPECT_EQ(to[i], i % 32 / 4 == 1) << i;
  EXPECT_THROW((cooperative_copy<8, 128>(1, make_tensor(from + 1, _32{}), make_tensor(to, _32{}))), LayoutError);
  EXPECT_THROW((cooperative_copy<8, 128>(8, make_tensor(from, tile), make_tensor(to, tile))), LayoutError);
}
#endif

struct Negate {
  template <class T>
  TILEWORK_HOST_DEVICE float operator()(T value) const {
    return -float(value);
  }
};

struct Relu {
  TILEWORK_HOST_DEVICE float operator()(float value) const { return value < 0 ? 0 : value; }
};

template <class Mma, class A, class B, class Out>
__global__ void multiply_together(A a, B b, Out c, float beta) {
  cooperative_gemm(threadIdx.x, Mma{}, 2, a, b, beta, c, Negate{}, identity{}, Negate{}, Relu{});
}

/// A 19x11 product, which no tiling divides, in the corner of a larger C. The transforms must apply once.
template <class Mma, class Depth>
int wrong_in_a_ragged_product(Mma mma, Depth depth, float beta) {
  Matrix<float> a(19, depth, Order::strided, 1);
  Matrix<half_t> b(11, depth, Order::row_major, 2);
  Matrix<float> c(40, 40, Order::column_major, 3);
  auto in_a = a.view(Int<19>{}, depth);
  auto in_b = b.view(Int<11>{}, depth);
  auto out = c.view(Int<19>{}, Int<11>{});
  auto const kernel = multiply_together<Mma, decltype(in_a), decltype(in_b), decltype(out)>;
  if (beta == 0) launch(kernel, 1, int(size(mma)), in_a, in_b, out, NAN);  // which the next must not read
  launch(kernel, 1, int(size(mma)), in_a, in_b, out, beta);
  Values const found = c.fetch();
  return differences(40, 40, [&](int m, int n) {
    if (m >= 19 || n >= 11) return found(m, n) - c.given(m, n);
    return found(m, n) - std::max(0.0, -2 * product(a.given, b.given, m, n) - beta * c.given(m, n));
  });
}

TEST(CooperativeGemm, TakesAnyShapeAndAtomsAlongK) {
  REQUIRE_TARGET();
  auto const simt = make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<_8, _2, _3>>{});
  EXPECT_EQ(wrong_in_a_ragged_product(simt, 37, 3), 0);
  EXPECT_EQ(wrong_in_a_ragged_product(simt, 37, 0), 0);
  EXPECT_EQ(wrong_in_a_ragged_product(simt, 0, 3), 0);
#if TARGET_ARCHITECTURE >= 70
  auto const quadpairs = make_tiled_mma(SM70_8x8x4_F32F16F16F32_NT{}, Layout<Shape<_2, _2, _2>, Stride<_4, _2, _1>>{});
  EXPECT_EQ(wrong_in_a_ragged_product(quadpairs, Int<21>{}, 3), 0);
#endif
}

#if TARGET_ARCHITECTURE >= 80
/// By cp.async into swizzled shared memory, and from there by ldmatrix for A and by plain loads for B.
__global__ void multiply_staged(half_t const* a, half_t const* b, float* c) {
  __shared__ alignas(128) half_t staged[2][32 * 64];
  auto const tile = make_layout(Shape<_32, _64>{}, LayoutRight{});
  Tensor shared_a = make_tensor(make_smem_ptr(staged[0]), composition(Swizzle<3, 3, 3>{}, tile));
  Tensor shared_b = make_tensor(make_smem_ptr(staged[1]), shared_a.layout());
  cooperative_copy<128>(threadIdx.x, make_tensor(make_gmem_ptr(a), tile), shared_a,
                        SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>{});
  cooperative_copy<128>(threadIdx.x, make_tensor(make_gmem_ptr(b), tile), shared_b, AutoVectorizingCopy{});
  cp_async_wait<0>();
  __syncthreads();
  auto const mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _1, _2>>{});
  cooperative_gemm(threadIdx.x, mma, 1, shared_a, shared_b, 1, make_tensor(c, Shape<_32, _32>{}), identity{},
                   identity{}, identity{}, identity{}, SM75_U32x4_LDSM_N{});
}

TEST(CooperativeGemm, ReadsSharedMemoryWithLdmatrix) {
  REQUIRE_TARGET();
  Matrix<half_t> a(32, 64, Order::row_major, 1);
  Matrix<half_t> b(32, 64, Order::row_major, 2);
  Matrix<float> c(32, 32, Order::column_major, 3);
  launch(multiply_staged, 1, 128, a.data(), b.data(), c.data());
  Values const found = c.fetch();
  EXPECT_EQ(
      differences(32, 32, [&](int m, int n) { return found(m, n) - c.given(m, n) - product(a.given, b.given, m, n); }),
      0);
}
#endif

}  // namespace
