// Each instruction, with operands loaded through its atom's layouts, against plain loops.
#include "support/target.hpp"
#include "tilework.hpp"

using namespace tilework;

namespace {

constexpr int rows = 32;  // of A and C
constexpr int columns = 32;
constexpr int depth_k = 32;

int small(int i, int salt) { return int((unsigned(i + salt) * 2654435761U) >> 20) % 7 - 3; }

/// A is row-major and B column-major, whatever the atom's suffix.
template <class Mma, class Input = typename Mma::ValTypeA>
__global__ void multiply_directly(Input const* a, Input const* b, float* c) {
  auto const mine = Mma{}.get_slice(threadIdx.x);
  Tensor out = mine.partition_C(make_tensor(c, Shape<Int<rows>, Int<columns>>{}));
  Tensor sums = mine.make_fragment_C(out);
  fill(sums, 1);
  gemm(Mma{}, mine.partition_A(make_tensor(a, Shape<Int<rows>, Int<depth_k>>{}, LayoutRight{})),
       mine.partition_B(make_tensor(b, Shape<Int<columns>, Int<depth_k>>{})), sums);
  copy(sums, out);
}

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
  fill(sums, 1);
  gemm(Mma{}, fragment_a, fragment_b, sums);
  copy(sums, mine.partition_C(make_tensor(c, Shape<Int<rows>, Int<columns>>{})));
}

template <class Input>
int wrong_elements(void (*kernel)(Input const*, Input const*, float*), int threads) {
  std::vector<Input> a;
  std::vector<Input> b;
  for (int i = 0; i < rows * depth_k; ++i) {
    a.push_back(Input(float(small(i, 1))));
    b.push_back(Input(float(small(i, 9999))));
  }
  Buffer<Input> on_a(a);
  Buffer<Input> on_b(b);
  Buffer<float> on_c(std::vector<float>(std::size_t(rows) * columns, 0.5F));
  launch(kernel, 1, threads, on_a.get(), on_b.get(), on_c.get());
  std::vector<float> const c = on_c.to_host();
  int wrong = 0;
  for (int i = 0; i < rows * columns; ++i) {
    int sum = 1;
    for (int k = 0; k < depth_k; ++k) sum += small(i % rows * depth_k + k, 1) * small(i / rows + k * columns, 9999);
    wrong += int(c[i] != float(sum));
  }
  return wrong;
}

template <class Mma>
int directly(Mma mma) {
  return wrong_elements(multiply_directly<Mma>, size(mma));
}

template <class ReadA, class ReadB, class Mma>
int staged(Mma mma) {
  return wrong_elements(multiply_staged<Mma, ReadA, ReadB>, size(mma));
}

using Square = Layout<Shape<_2, _2>>;

/// The right instruction with two strides of A exchanged.
struct Misdescribed : SM80_16x8x16_F32F16F16F32_TN {};

}  // namespace

template <>
struct tilework::MMA_Traits<Misdescribed> : MMA_Traits<SM80_16x8x16_F32F16F16F32_TN> {
  using ALayout = Layout<Shape<Shape<_4, _8>, Shape<_2, _2, _2>>, Stride<Stride<_32, _1>, Stride<_16, _128, _8>>>;
};

TEST(Atoms, UniversalFma) {
  REQUIRE_TARGET();
  EXPECT_EQ(directly(make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<_8, _16>, Stride<_16, _1>>{})), 0);
}

TEST(Atoms, Sm70Quadpairs) {
  REQUIRE_TARGET();
  EXPECT_EQ(directly(make_tiled_mma(SM70_8x8x4_F32F16F16F32_TN{}, Layout<Shape<_4, _4>>{})), 0);
  EXPECT_EQ(directly(make_tiled_mma(SM70_8x8x4_F32F16F16F32_NT{}, Layout<Shape<_4, _4>>{})), 0);
  EXPECT_EQ(directly(make_tiled_mma(SM70_8x8x4_F32F16F16F32_NN{}, Layout<Shape<_4, _4>>{})), 0);
  EXPECT_EQ(directly(make_tiled_mma(SM70_8x8x4_F32F16F16F32_TT{}, Layout<Shape<_4, _4>>{})), 0);
}

TEST(Atoms, Sm80) {
  REQUIRE_TARGET();
  EXPECT_EQ(directly(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Square{})), 0);
  EXPECT_EQ(directly(make_tiled_mma(SM80_16x8x16_F32BF16BF16F32_TN{}, Square{})), 0);
  EXPECT_GT(directly(make_tiled_mma(Misdescribed{}, Square{})), 0);
}

TEST(Atoms, LdmatrixOfEveryWidth) {
  REQUIRE_TARGET();
  auto const mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Square{}, Tile<_32, _32, _16>{});
  EXPECT_EQ((staged<SM75_U32x1_LDSM_N, SM75_U16x2_LDSM_T>(mma)), 0);
  EXPECT_EQ((staged<SM75_U32x2_LDSM_N, SM75_U16x4_LDSM_T>(mma)), 0);
  EXPECT_EQ((staged<SM75_U32x4_LDSM_N, SM75_U16x8_LDSM_T>(mma)), 0);
}

TEST(Atoms, APermutedTilingRetiles) {
  REQUIRE_TARGET();
  using Interleaved = Layout<Shape<_8, _2, _2>, Stride<_1, _16, _8>>;
  auto const mma =
      make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_1, _2>>{}, Tile<_32, Interleaved, _32>{});
  EXPECT_EQ((staged<SM75_U32x4_LDSM_N, SM75_U16x8_LDSM_T>(mma)), 0);
}
