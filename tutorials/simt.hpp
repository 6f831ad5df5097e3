// A GEMM without tensor cores, with each level of the hierarchy spelled out. A is (M,K), B is (N,K) and C is (M,N),
// all row-major and multiples of the block's tile.
#pragma once

#include "tilework.hpp"

namespace simt {

using namespace tilework;

/// `Operation` is an instruction of one thread that gives one sum. A block has 128 threads, and takes 64x32 of C.
template <MmaOperation Operation, int ThreadM = 4, int ThreadN = 4, class Atom = MMA_Atom<Operation>>
__global__ void kernel(typename Atom::ValTypeA const* a, typename Atom::ValTypeB const* b, typename Atom::ValTypeC* c,
                       int m, int n, int k) {
  using Input = typename Atom::ValTypeA;
  constexpr int depth = size<2>(typename Atom::Shape_MNK{});  // the K of one instruction
  using Block = Shape<_64, _32, Int<8 * depth>>;
  using Warp = Shape<_32, _16, Int<8 * depth>>;
  using Thread = Shape<Int<ThreadM>, Int<ThreadN>, Int<depth>>;
  static_assert(ThreadM * ThreadN == 16, "32 threads must cover a warp's 32x16 tile");
  using ForA = Step<_1, X, _1>;
  using ForB = Step<X, _1, _1>;
  using ForC = Step<_1, _1, X>;

  // The block.
  auto const block_of = [](auto* data, int rows, int columns, auto step) {
    Tensor matrix = make_tensor(make_gmem_ptr(data), make_shape(rows, columns), LayoutRight{});
    return local_tile(matrix, Block{}, make_coord(blockIdx.x, blockIdx.y, _), step);
  };
  Tensor block_a = block_of(a, m, k, ForA{});  // (m, k, tile)
  Tensor block_b = block_of(b, n, k, ForB{});  // (n, k, tile)
  Tensor block_c = block_of(c, m, n, ForC{});  // (m, n)

  // One step's values lie together, row after row, so that a thread reads its own as one vector.
  auto const by_steps = [](Input* data, auto rows) {
    return make_tensor(make_smem_ptr(data), make_shape(rows, Shape<Int<depth>, _8>{}),
                       make_stride(Int<depth>{}, make_stride(_1{}, rows * Int<depth>{})));
  };
  __shared__ alignas(16) Input storage_a[64 * 8 * depth];
  __shared__ alignas(16) Input storage_b[32 * 8 * depth];
  Tensor shared_a = by_steps(storage_a, _64{});
  Tensor shared_b = by_steps(storage_b, _32{});

  // The warp, and the thread within it.
  int const warp = int(threadIdx.x) / 32;
  int const lane = int(threadIdx.x) % 32;
  auto const mine = [&](auto tile, auto step) {
    Tensor of_warp = local_tile(tile, Warp{}, make_coord(warp % 2, warp / 2, 0), step);
    return local_tile(of_warp, Thread{}, make_coord(lane % (32 / ThreadM), lane / (32 / ThreadM), _), step);
  };
  Tensor thread_a = mine(shared_a, ForA{});  // (m, k, step)
  Tensor thread_b = mine(shared_b, ForB{});  // (n, k, step)
  Tensor thread_c = mine(block_c, ForC{});   // (m, n)

  Tensor column = make_tensor<Input>(Shape<Int<ThreadM>, Int<depth>>{}, LayoutRight{});
  Tensor row = make_tensor<Input>(Shape<Int<ThreadN>, Int<depth>>{}, LayoutRight{});
  Tensor sums = make_tensor<typename Atom::ValTypeC>(Shape<_1, Int<ThreadM>, Int<ThreadN>>{});
  clear(sums);

  // The main loop.
  for (int tile = 0; tile < size<2>(block_a); ++tile) {
    cooperative_copy<128>(threadIdx.x, block_a(_, _, tile), shared_a);
    cooperative_copy<128>(threadIdx.x, block_b(_, _, tile), shared_b);
    __syncthreads();
    for (int step = 0; step < 8; ++step) {
      copy(thread_a(_, _, step), column);
      copy(thread_b(_, _, step), row);
      for (int i = 0; i < ThreadM; ++i) {  // the outer product
        for (int j = 0; j < ThreadN; ++j) gemm(Atom{}, column(i, _), row(j, _), sums(_, i, j));
      }
    }
    __syncthreads();
  }
  copy(sums, thread_c);
}

}  // namespace simt
