// Mistake: bfloat16_t fragments for an F16 atom.
#include <lib.hpp>
using namespace lib;
#ifndef FIXED
using T = bfloat16_t;
#else
using T = half_t;
#endif
__global__ void k(float* out) {
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{});
  Tensor a = make_tensor<T>(partition_shape_A(mma, Shape<_16, _16>{}));
  Tensor b = make_tensor<T>(partition_shape_B(mma, Shape<_8, _16>{}));
  Tensor c = partition_fragment_C(mma, Shape<_16, _8>{});
  fill(a, T(1.f));
  fill(b, T(1.f));
  clear(c);
  gemm(mma, a, b, c);
  out[threadIdx.x] = c(0);
}
