// Mistake: A has K = 32, B has K = 16.
#include <lib.hpp>
using namespace lib;
#ifndef FIXED
using KB = _16;
#else
using KB = _32;
#endif
__global__ void k(float* out) {
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{});
  Tensor a = make_tensor<half_t>(partition_shape_A(mma, Shape<_16, _32>{}));
  Tensor b = make_tensor<half_t>(partition_shape_B(mma, Shape<_8, KB>{}));
  Tensor c = partition_fragment_C(mma, Shape<_16, _8>{});
  clear(a);
  clear(b);
  clear(c);
  gemm(mma, a, b, c);
  out[threadIdx.x] = c(0);
}
