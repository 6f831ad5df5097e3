// Mistake: a 16x8 tile of C for a TiledMMA that covers 32x16.
#include <lib.hpp>
using namespace lib;
#ifndef FIXED
using M = _16;
using N = _8;
#else
using M = _32;
using N = _16;
#endif
__global__ void k(half_t const* a, half_t const* b, float* c) {
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{});
  auto thr = mma.get_slice(threadIdx.x);
  Tensor A = thr.partition_A(make_tensor(make_gmem_ptr(a), Shape<M, _16>{}, LayoutRight{}));
  Tensor B = thr.partition_B(make_tensor(make_gmem_ptr(b), Shape<N, _16>{}, LayoutRight{}));
  Tensor C = thr.partition_C(make_tensor(make_gmem_ptr(c), Shape<M, N>{}, LayoutRight{}));
  Tensor rA = thr.make_fragment_A(A);
  Tensor rB = thr.make_fragment_B(B);
  Tensor rC = thr.make_fragment_C(C);
  copy(A, rA);
  copy(B, rB);
  clear(rC);
  gemm(mma, rA, rB, rC);
  copy(rC, C);
}
