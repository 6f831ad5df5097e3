// Atoms tiled over threads and applied to tensors, against plain loops. instructions_test.cpp has each atom alone.
#include "matrices.hpp"
#include "user_atom.hpp"

using namespace tilework;

namespace {

/// C gets each slice of K's partial sums, one after another. A goes through a fragment, and B is read in place.
template <class Mma, class A, class B, class Sums>
__global__ void multiply_directly(A a, B b, Sums c) {
  auto const mine = Mma{}.get_slice(threadIdx.x);
  int const slice = right_inverse(Mma{}.get_thr_layout_vmnk())(threadIdx.x) / (size(Mma{}) / size<3>(Mma{}));
  Tensor out = mine.partition_C(domain_offset(make_coord(0, slice * size<1>(c)), c));
  Tensor fragment = mine.partition_fragment_A(make_tensor(a.data(), a.shape(), LayoutRight{}));
  copy(mine.partition_A(a), fragment);
  Tensor sums = mine.make_fragment_C(out);
  clear(sums);
  gemm(Mma{}, fragment, mine.partition_B(b), sums);
  copy(sums, out);
}

/// The wrong elements of products on column-major, row-major and strided data.
template <class Op, class Arrangement>
int directly(Arrangement) {
  using Mma = decltype(make_tiled_mma(Op{}, Arrangement{}));
  constexpr auto rows = tile_size<0>(Mma{});
  constexpr auto columns = tile_size<1>(Mma{}) * _2{};
  constexpr auto depth = tile_size<2>(Mma{}) * _2{};
  constexpr int slices = size<3>(Mma{});
  int wrong = 0;
  for (Order const order : {Order::column_major, Order::row_major, Order::strided}) {
    Matrix<typename Mma::ValTypeA> a(rows, depth, order, 1);
    Matrix<typename Mma::ValTypeB> b(columns, depth, order, 2);
    Matrix<typename Mma::ValTypeC> c(rows, columns * slices, order, 3);
    auto in_a = a.view(rows, depth);
    auto in_b = b.view(columns, depth);
    auto out = c.view(rows, columns);
    launch(multiply_directly<Mma, decltype(in_a), decltype(in_b), decltype(out)>, 1, int(size(Mma{})), in_a, in_b, out);
    Values const found = c.fetch();
    wrong += differences(rows, columns, [&](int m, int n) {
      double sum = 0;
      for (int slice = 0; slice < slices; ++slice) sum += found(m, n + slice * columns);
      return sum - product(a.given, b.given, m, n);
    });
  }
  return wrong;
}

using Square = Layout<Shape<_2, _2>>;

TEST(Atoms, OfOneThread) {
  REQUIRE_TARGET();
  EXPECT_EQ((directly<UniversalFMA<float>>(Layout<Shape<_8, _16>, Stride<_16, _1>>{})), 0);
  EXPECT_EQ(directly<SM53_2x1x1_F16F16F16F16>(Square{}), 0);
  EXPECT_EQ(directly<SM61_DP4A>(Layout<Shape<_2, _3, _2>>{}), 0);
  EXPECT_EQ(directly<SM61_DP2A>(Square{}), 0);
}

TEST(Atoms, AUsersOwn) {
  REQUIRE_TARGET();
  EXPECT_EQ(directly<WarpOuterProduct>(Layout<Shape<_1, _2>>{}), 0);
}

#if TARGET_ARCHITECTURE >= 70
TEST(Atoms, QuadpairsOnDataInAnyOrder) {
  REQUIRE_TARGET();
  EXPECT_EQ(directly<SM70_8x8x4_F32F16F16F32_TN>(Square{}), 0);
  EXPECT_EQ(directly<SM70_8x8x4_F32F16F16F32_NT>(Square{}), 0);
  EXPECT_EQ(directly<SM70_8x8x4_F32F16F16F32_NN>(Square{}), 0);
  EXPECT_EQ(directly<SM70_8x8x4_F32F16F16F32_TT>(Square{}), 0);
  EXPECT_EQ(directly<SM70_8x8x4_F16F16F16F16_TN>(Square{}), 0);
  EXPECT_EQ(directly<SM70_8x8x4_F16F16F16F16_NT>(Square{}), 0);
  EXPECT_EQ(directly<SM70_8x8x4_F16F16F16F16_NN>(Square{}), 0);
  // Two warps, with K running within each.
  EXPECT_EQ((directly<SM70_8x8x4_F16F16F16F16_TT>(Layout<Shape<_2, _2, _2>, Stride<_4, _2, _1>>{})), 0);
}
#endif

#if TARGET_ARCHITECTURE >= 80
TEST(Atoms, OfEachWidthOfElement) {
  REQUIRE_TARGET();
  EXPECT_EQ(directly<SM80_8x8x4_F64F64F64F64_TN>(Square{}), 0);
  EXPECT_EQ(directly<SM80_16x8x8_F32TF32TF32F32_TN>(Layout<Shape<_1, _3, _2>>{}), 0);
  EXPECT_EQ(directly<SM80_8x8x32_S32S4U4S32_TN>(Square{}), 0);
}

constexpr int rows = 32;  // of A and C
constexpr int columns = 32;
constexpr int depth_k = 32;

/// Both operands go by cp.async to shared memory, and by ldmatrix to registers: A along K, and B across it.
template <class Mma, class ReadA, class ReadB>
__global__ void multiply_staged(half_t const* a, half_t const* b, float* c) {
  __shared__ alignas(128) half_t staged[2][rows * depth_k];
  auto const load = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<std::uint64_t>, half_t>{},
                                    make_layout(size(Mma{})), Layout<_4>{});
  auto const loader = load.get_slice(threadIdx.x);
  for (int i = 0; i < 2; ++i) {
    copy(load, loader.partition_S(make_tensor(make_gmem_ptr(i == 0 ? a : b), _1024{})),
         loader.partition_D(make_tensor(make_smem_ptr(staged[i]), _1024{})));
  }
  cp_async_wait<0>();
  __syncthreads();

  auto const mine = Mma{}.get_slice(threadIdx.x);
  Tensor shared_a = make_tensor(make_smem_ptr(staged[0]), Shape<Int<rows>, Int<depth_k>>{}, LayoutRight{});
  Tensor shared_b = make_tensor(make_smem_ptr(staged[1]), Shape<Int<columns>, Int<depth_k>>{});
  Tensor fragment_a = mine.partition_fragment_A(shared_a);
  Tensor fragment_b = mine.partition_fragment_B(shared_b);
  auto const read_a = make_tiled_copy_A(Copy_Atom<ReadA, half_t>{}, Mma{});
  auto const read_b = make_tiled_copy_B(Copy_Atom<ReadB, half_t>{}, Mma{});
  copy(read_a, read_a.get_slice(threadIdx.x).partition_S(shared_a), read_a.get_slice(threadIdx.x).retile_D(fragment_a));
  copy(read_b, read_b.get_slice(threadIdx.x).partition_S(shared_b), read_b.get_slice(threadIdx.x).retile_D(fragment_b));

  Tensor sums = partition_fragment_C(Mma{}, Shape<Int<rows>, Int<columns>>{});
  clear(sums);
  gemm(Mma{}, fragment_a, fragment_b, sums);
  copy(sums, mine.partition_C(make_tensor(c, Shape<Int<rows>, Int<columns>>{})));
}

template <class ReadA, class ReadB, class Mma>
int staged(Mma mma) {
  Matrix<half_t> a(rows, depth_k, Order::row_major, 1);
  Matrix<half_t> b(columns, depth_k, Order::column_major, 2);
  Matrix<float> c(rows, columns, Order::column_major, 3);
  launch(multiply_staged<Mma, ReadA, ReadB>, 1, int(size(mma)), a.data(), b.data(), c.data());
  Values const found = c.fetch();
  return differences(rows, columns, [&](int m, int n) { return found(m, n) - product(a.given, b.given, m, n); });
}

TEST(Atoms, LdmatrixFeedsATiling) {
  REQUIRE_TARGET();
  auto const mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Square{}, Tile<_32, _32, _16>{});
  EXPECT_EQ((staged<SM75_U32x1_LDSM_N, SM75_U16x4_LDSM_T>(mma)), 0);
  using Interleaved = Layout<Shape<_8, _2, _2>, Stride<_1, _16, _8>>;
  auto const permuted =
      make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_1, _2>>{}, Tile<_32, Interleaved, _32>{});
  EXPECT_EQ((staged<SM75_U32x4_LDSM_N, SM75_U16x8_LDSM_T>(permuted)), 0);
}

/// The fragment of an 8x8 matrix becomes that of its transpose.
__global__ void transpose_in_registers(half_t* matrix) {
  Tensor mine = make_tensor(matrix + 2 * threadIdx.x, _2{});
  Tensor before = make_tensor_like(mine);
  Tensor after = make_tensor_like(mine);
  copy(mine, before);
  copy(Copy_Atom<SM75_U32x1_MOVM_T, half_t>{}, before, after);
  copy(after, mine);
}

TEST(Atoms, MovmatrixTransposes) {
  REQUIRE_TARGET();
  Matrix<half_t> matrix(8, 8, Order::row_major, 1);
  launch(transpose_in_registers, 1, 32, matrix.data());
  Values const found = matrix.fetch();
  EXPECT_EQ(differences(8, 8, [&](int row, int column) { return found(row, column) - matrix.given(column, row); }), 0);
}
#endif

/// Row `i` of 32 bytes gets a word of 2^i bytes at its middle, from its start.
template <class... Word>
__global__ void move_with_hints(std::int8_t* rows) {
  auto const move = [&rows]<class W>(W*) {
    Tensor word = make_tensor<std::int8_t>(Int<sizeof(W)>{});
    copy(Copy_Atom<SM50_LOAD_CACHEGLOBAL<W>, std::int8_t>{}, make_tensor(make_gmem_ptr(rows), word.layout()), word);
    copy(Copy_Atom<SM50_STORE_STREAMING<W>, std::int8_t>{}, word, make_tensor(make_gmem_ptr(rows + 16), word.layout()));
    rows += 32;
  };
  (move(static_cast<Word*>(nullptr)), ...);
}

TEST(Atoms, CacheHintsAtEveryWidth) {
  REQUIRE_TARGET();
  Matrix<std::int8_t> bytes(5, 32, Order::row_major, 1);
  launch(move_with_hints<std::int8_t, half_t, float, std::uint64_t, uint128_t>, 1, 1, bytes.data());
  Values const found = bytes.fetch();
  EXPECT_EQ(differences(5, 32,
                        [&](int row, int at) {
                          return found(row, at) - bytes.given(row, at >= 16 && at < 16 + (1 << row) ? at - 16 : at);
                        }),
            0);
}

}  // namespace
