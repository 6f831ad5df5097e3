// One tensor-core GEMM, improved a step at a time. A is (M,K), B is (N,K) and C is (M,N), all row-major halves.
#pragma once

#include <stdexcept>

#include "tilework.hpp"

namespace ladder {

using namespace tilework;

using Block = Shape<_128, _128, _32>;
using RowMajor = Layout<Shape<_128, _32>, Stride<_32, _1>>;
using Instruction = SM80_16x8x16_F32F16F16F32_TN;
using Warps = Layout<Shape<_2, _2>>;

/// Ordinary loads and stores, and one row-major tile of A and of B in shared memory.
struct Plain {
  using Shared = RowMajor;
  using Load = UniversalCopy<uint128_t>;  ///< from global to shared memory
  using Read = UniversalCopy<uint32_t>;   ///< from shared memory to registers
  using Mma = decltype(make_tiled_mma(Instruction{}, Warps{}));
  static constexpr int stages = 1;
};

struct Swizzled : Plain {
  using Shared = decltype(composition(Swizzle<2, 3, 3>{}, RowMajor{}));
};

struct Asynchronous : Swizzled {
  using Load = SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>;
};

struct MatrixLoads : Asynchronous {
  using Read = SM75_U32x4_LDSM_N;
  using Mma = decltype(make_tiled_mma(Instruction{}, Warps{}, Tile<_32, _32, _16>{}));
};

struct Pipelined : MatrixLoads {
  static constexpr int stages = 3;
};

/// Waits for each tile, and then multiplies it.
template <std::invocable<int, int> Fetch, std::invocable<_0, int> Read, std::invocable<_0> Multiply>
__device__ void serial_loop(int tiles, Fetch fetch, Read read, Multiply multiply) {
  for (int tile = 0; tile < tiles; ++tile) {
    fetch(tile, 0);
    cp_async_wait<0>();
    __syncthreads();  // everyone's part of the tile is there
    read(_0{}, 0);
    multiply(_0{});
    read(_1{}, 0);
    multiply(_1{});
    __syncthreads();  // nobody still reads it
  }
}

/// Fetches `Stages - 1` tiles ahead, and reads half a tile ahead.
template <int Stages, std::invocable<int, int> Fetch, std::invocable<_0, int> Read, std::invocable<_0> Multiply>
__device__ void pipelined_loop(int tiles, Fetch fetch, Read read, Multiply multiply) {
  for (int tile = 0; tile < Stages - 1; ++tile) fetch(tile, tile);
  cp_async_wait<Stages - 2>();
  __syncthreads();
  read(_0{}, 0);

  int reading = 0;
  int writing = Stages - 1;
  for (int tile = 0; tile < tiles; ++tile) {
    read(_1{}, reading);
    fetch(tile + Stages - 1, writing);  // that stage was last read before the last barrier
    multiply(_0{});
    writing = reading;
    reading = reading + 1 == Stages ? 0 : reading + 1;
    cp_async_wait<Stages - 2>();  // the next tile has landed; later ones may be on their way
    __syncthreads();
    if (tile + 1 < tiles) read(_0{}, reading);
    multiply(_1{});
  }
}

template <std::derived_from<Plain> Choices>
__global__ void __launch_bounds__(128) kernel(half_t const* a, half_t const* b, half_t* c, int m, int n, int k) {
  auto const block_of = [](auto* data, int rows, int columns, auto step) {
    Tensor matrix =
        make_tensor(make_gmem_ptr(data), make_shape(rows, columns), make_stride(multiple_of<8>(columns), _1{}));
    return local_tile(matrix, Block{}, make_coord(blockIdx.x, blockIdx.y, _), step);
  };
  Tensor global_a = block_of(a, m, k, Step<_1, X, _1>{});  // (m, k, tile)
  Tensor global_b = block_of(b, n, k, Step<X, _1, _1>{});  // (n, k, tile)
  Tensor global_c = block_of(c, m, n, Step<_1, _1, X>{});  // (m, n)

  using Stages = decltype(tile_to_shape(typename Choices::Shared{}, Shape<_128, _32, Int<Choices::stages>>{}));
  __shared__ alignas(128) half_t tiles_a[cosize_v<Stages>];
  __shared__ alignas(128) half_t tiles_b[cosize_v<Stages>];
  Tensor shared_a = make_tensor(make_smem_ptr(tiles_a), Stages{});  // (m, k, stage)
  Tensor shared_b = make_tensor(make_smem_ptr(tiles_b), Stages{});  // (n, k, stage)

  auto load = make_tiled_copy(Copy_Atom<typename Choices::Load, half_t>{}, Layout<Shape<_32, _4>, Stride<_4, _1>>{},
                              Layout<Shape<_1, _8>>{});
  auto loader = load.get_slice(threadIdx.x);
  Tensor from_a = loader.partition_S(global_a);
  Tensor from_b = loader.partition_S(global_b);
  Tensor into_a = loader.partition_D(shared_a);
  Tensor into_b = loader.partition_D(shared_b);
  int const tiles = size<2>(global_a);
  auto const fetch = [&](int tile, int stage) {
    if (tile < tiles) {
      copy(load, from_a(_, _, _, tile), into_a(_, _, _, stage));
      copy(load, from_b(_, _, _, tile), into_b(_, _, _, stage));
    }
    cp_async_fence();  // also past the end, so that a wait counts the same groups in every turn
  };

  typename Choices::Mma mma;
  auto mine = mma.get_slice(threadIdx.x);
  Tensor fragment_a = mine.partition_fragment_A(shared_a(_, _, 0));  // (value, m, half)
  Tensor fragment_b = mine.partition_fragment_B(shared_b(_, _, 0));  // (value, n, half)
  Tensor result = mine.partition_C(global_c);                        // (value, m, n)
  Tensor sums = mine.make_fragment_C(result);
  clear(sums);
  auto const multiply = [&](auto half) { gemm(mma, fragment_a(_, _, half), fragment_b(_, _, half), sums); };

  auto read_a = make_tiled_copy_A(Copy_Atom<typename Choices::Read, half_t>{}, mma);
  auto read_b = make_tiled_copy_B(Copy_Atom<typename Choices::Read, half_t>{}, mma);
  Tensor source_a = read_a.get_slice(threadIdx.x).partition_S(shared_a);
  Tensor source_b = read_b.get_slice(threadIdx.x).partition_S(shared_b);
  Tensor retiled_a = read_a.get_slice(threadIdx.x).retile_D(fragment_a);
  Tensor retiled_b = read_b.get_slice(threadIdx.x).retile_D(fragment_b);
  auto const read = [&](auto half, int stage) {
    copy(read_a, source_a(_, _, half, stage), retiled_a(_, _, half));
    copy(read_b, source_b(_, _, half, stage), retiled_b(_, _, half));
  };

  if constexpr (Choices::stages == 1) {
    serial_loop(tiles, fetch, read, multiply);
  } else {
    pipelined_loop<Choices::stages>(tiles, fetch, read, multiply);
  }

  Tensor rounded = make_tensor_like<half_t>(sums);
  copy(sums, rounded);
  copy(Copy_Atom<UniversalCopy<uint32_t>, half_t>{}, rounded, result);
}

/// Launches a step of the ladder. It has no code for edges.
template <std::derived_from<Plain> Choices>
void multiply(half_t const* a, half_t const* b, half_t* c, int m, int n, int k) {
  if (m <= 0 || n <= 0 || k <= 0 || m % 128 != 0 || n % 128 != 0 || k % 32 != 0)
    throw std::invalid_argument("the ladder needs M and N to be positive multiples of 128, and K of 32");
  launch(kernel<Choices>, dim3(m / 128, n / 128), 128, a, b, c, m, n, k);
}

}  // namespace ladder
