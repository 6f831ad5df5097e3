// A multistage tensor-core GEMM.
#pragma once

#include "../../atom/builtins.hpp"
#include "arguments.hpp"
#include "sm80_policy.hpp"

namespace tilework {

/// The (row, column) of a block's tile. Blocks go down a group of rows before they move right, so those that run
/// together read few rows of A and few of B.
template <int Group>
TILEWORK_HOST_DEVICE constexpr Coord<int, int> grouped_tile(int block, int rows, int columns) {
  auto const group = int(block / (int64_t(Group) * columns));
  int const first = group * Group;
  int const height = rows - first < Group ? rows - first : Group;
  int const within = block - first * columns;
  return {first + within % height, within / height};
}

inline namespace TILEWORK_TARGET {

/// Copies one thread's part of a tile. With `Ragged`, only vectors whose coordinate is less than `bound`.
template <bool Ragged, CopyLike Copy, TensorLike From, TensorLike To, TensorLike Where>
TILEWORK_DEVICE void copy_within(Copy const& how, From const& from, To&& to, [[maybe_unused]] Where const& where,
                                 [[maybe_unused]] Coord<int, int> bound) {
  if constexpr (Ragged) {
    copy_if(how, lazy::transform(where, [bound](auto coord) { return elem_less(coord, bound); }), from, to);
  } else {
    copy(how, from, to);
  }
}

/// Adds the product of `a`, (m, k, k tile), and `b`, (n, k, k tile), to `sums`. `left` is the (M,N,K) from the tile's
/// corner on.
template <Sm80PolicyLike P, bool Ragged, TensorLike A, TensorLike B, TensorLike Sums>
TILEWORK_DEVICE void sm80_main_loop(A const& a, B const& b, Sums& sums, Shape<int, int, int> left, half_t* shared) {
  using T = Sm80Tiling<P>;
  Tensor shared_a = make_tensor(make_smem_ptr(shared), typename T::SharedA{});
  Tensor shared_b = make_tensor(make_smem_ptr(shared + cosize_v<typename T::SharedA>), typename T::SharedB{});

  // Global to shared memory: (vector, row, 1, k tile or stage)
  typename T::template Load<Ragged> const load;
  auto const loader = load.get_slice(threadIdx.x);
  Tensor from_a = loader.partition_S(a);
  Tensor from_b = loader.partition_S(b);
  Tensor into_a = loader.partition_D(shared_a);
  Tensor into_b = loader.partition_D(shared_b);
  Tensor where_a = loader.partition_S(make_identity_tensor(select<0, 1>(shape(a))));
  Tensor where_b = loader.partition_S(make_identity_tensor(select<0, 1>(shape(b))));

  // Shared memory to registers: (value, row, k step, stage)
  typename T::Mma const mma;
  typename T::ReadA const read_a;
  typename T::ReadB const read_b;
  Tensor fragment_a = mma.get_slice(threadIdx.x).partition_fragment_A(shared_a(_, _, 0));
  Tensor fragment_b = mma.get_slice(threadIdx.x).partition_fragment_B(shared_b(_, _, 0));
  Tensor rows_a = read_a.get_slice(threadIdx.x).partition_S(shared_a);
  Tensor rows_b = read_b.get_slice(threadIdx.x).partition_S(shared_b);
  Tensor registers_a = read_a.get_slice(threadIdx.x).retile_D(fragment_a);
  Tensor registers_b = read_b.get_slice(threadIdx.x).retile_D(fragment_b);

  int const tiles = size<2>(a);
  constexpr int steps = P::block_k / 16;

  // Issues share `part` of `parts` of a tile's copies. Past the last tile it reads that one again, into a stage that
  // nobody uses: a branch here would keep the copies from being scheduled among the MMAs.
  auto const fetch = [&](int next, int stage, int part, int parts) {
    int const tile = next < tiles ? next : tiles - 1;
    int const k_left = get<2>(left) - tile * P::block_k;
    constexpr int vectors_a = decltype(size<1>(from_a))::value;
    constexpr int vectors = vectors_a + decltype(size<1>(from_b))::value;
    TILEWORK_UNROLL
    for (int i = 0; i < vectors; ++i) {
      if (i * parts / vectors != part) continue;
      if (int const j = i - vectors_a; j < 0) {
        copy_within<Ragged>(load, from_a(_, i, _, tile), into_a(_, i, _, stage), where_a(_, i, _),
                            {get<0>(left), k_left});
      } else {
        copy_within<Ragged>(load, from_b(_, j, _, tile), into_b(_, j, _, stage), where_b(_, j, _),
                            {get<1>(left), k_left});
      }
    }
    if (part == parts - 1) cp_async_fence();
  };
  auto const read = [&](int step, int stage) {
    copy(read_a, rows_a(_, _, step, stage), registers_a(_, _, step));
    copy(read_b, rows_b(_, _, step, stage), registers_b(_, _, step));
  };

  TILEWORK_UNROLL
  for (int stage = 0; stage < P::stages - 1; ++stage) fetch(stage, stage, 0, 1);
  cp_async_wait<P::stages - 2>();
  __syncthreads();
  read(0, 0);

  int reading = 0;
  int writing = P::stages - 1;
  TILEWORK_NO_UNROLL
  for (int tile = 0; tile < tiles; ++tile) {
    TILEWORK_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (step == steps - 1) {
        // Everyone has read this stage, and the next has landed.
        cp_async_wait<P::stages - 2>();
        __syncthreads();
        writing = reading;
        reading = reading + 1 == P::stages ? 0 : reading + 1;
      }
      read((step + 1) % steps, reading);
      if (step < steps - 1) fetch(tile + P::stages - 1, writing, step, steps - 1);
      gemm(mma, fragment_a(_, _, step), fragment_b(_, _, step), sums);
    }
  }
  cp_async_wait<0>();
  __syncthreads();
}

/// Rounds `sums` to half, and passes them through shared memory so that each thread stores 16 adjacent bytes to `c`.
template <Sm80PolicyLike P, bool Ragged, TensorLike Sums, TensorLike Out>
TILEWORK_DEVICE void sm80_epilogue(Sums const& sums, Out& c, Shape<int, int> left, half_t* shared) {
  using T = Sm80Tiling<P>;
  Tensor staged = make_tensor(make_smem_ptr(shared), typename T::SharedC{});
  Tensor rounded = make_tensor_like<half_t>(sums);
  copy(sums, rounded);
  copy(AutoVectorizingCopy{}, rounded, typename T::Mma{}.get_slice(threadIdx.x).partition_C(staged));
  __syncthreads();

  typename T::Store const store;
  auto const storer = store.get_slice(threadIdx.x);
  copy_within<Ragged>(store, storer.partition_S(staged), storer.partition_D(c),
                      storer.partition_D(make_identity_tensor(shape(c))), left);
}

/// One block computes one tile of C. Without `Ragged`, M, N and K must be multiples of the tile.
template <Sm80PolicyLike P, bool Ragged>
__global__ void __launch_bounds__(Sm80Tiling<P>::threads, P::blocks_per_multiprocessor)
    sm80_gemm_kernel(GemmArguments p) {
  using Block = typename Sm80Tiling<P>::Block;
  auto const [row, column] =
      grouped_tile<P::group_m>(int(blockIdx.x), ceil_div(p.m, P::block_m), ceil_div(p.n, P::block_n));
  auto const tile_of = [where = make_coord(row, column, _)](auto* data, int rows, int columns, int64_t stride,
                                                            auto step) {
    return local_tile(make_tensor(make_gmem_ptr(data), make_shape(rows, columns), make_stride(stride, _1{})), Block{},
                      where, step);
  };
  Tensor a = tile_of(p.a, p.m, p.k, p.lda, Step<_1, X, _1>{});  // (m, k, k tile)
  Tensor b = tile_of(p.b, p.n, p.k, p.ldb, Step<X, _1, _1>{});  // (n, k, k tile)
  Tensor c = tile_of(p.c, p.m, p.n, p.ldc, Step<_1, _1, X>{});  // (m, n)
  auto const left = make_shape(p.m - row * P::block_m, p.n - column * P::block_n, p.k);

  auto* const shared = dynamic_shared_memory<half_t>();
  Tensor sums = partition_fragment_C(typename Sm80Tiling<P>::Mma{}, shape(c));
  clear(sums);
  if (p.k > 0) sm80_main_loop<P, Ragged>(a, b, sums, left, shared);
  sm80_epilogue<P, Ragged>(sums, c, select<0, 1>(left), shared);
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
