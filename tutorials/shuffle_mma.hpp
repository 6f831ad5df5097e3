// An instruction that the library does not have, for notebook 9. Its traits are left to the notebook.
#pragma once

#include "tilework.hpp"

/// A 4x8x4 product by one warp. Lane `m + 4 * k` brings A(m,k), and lanes 16 to 31 the same again. Lane `n + 8 * k`
/// brings B(n,k). Lane `m + 4 * n` gets C(m,n).
struct ShuffleMma {
  using DRegisters = float[1];
  using ARegisters = float[1];
  using BRegisters = float[1];
  using CRegisters = float[1];
  static constexpr int architecture = 50;

  __device__ static void fma(DRegisters& d, ARegisters const& a, BRegisters const& b, CRegisters const& c) {
    int const m = int(threadIdx.x % 4);
    int const n = int(threadIdx.x % 32 / 4);
    float sum = c[0];
    for (int k = 0; k < 4; ++k) sum += __shfl_sync(~0U, a[0], m + 4 * k) * __shfl_sync(~0U, b[0], n + 8 * k);
    d[0] = sum;
  }
};

/// C = A * Bᵀ for row-major 8x8 matrices, by one warp and any operation on floats that fits.
template <tilework::MmaOperation Operation>
__global__ void multiply_8x8(float const* a, float const* b, float* c) {
  using namespace tilework;
  Layout<Shape<_8, _8>, Stride<_8, _1>> layout;
  auto mma = make_tiled_mma(Operation{});
  auto mine = mma.get_slice(threadIdx.x);
  gemm(mma, mine.partition_A(make_tensor(a, layout)), mine.partition_B(make_tensor(b, layout)),
       mine.partition_C(make_tensor(c, layout)));
}
