// One kernel for nvcc and for the simulator. It takes mdspans, and its `extern __shared__` needs the link wrapper.
#include <algorithms/mdspan.hpp>
#include <tilework.hpp>

using namespace tilework;
using Extents = cuda::std::extents<int, 32, cuda::std::dynamic_extent>;

__global__ void transpose(cuda::std::mdspan<int const, Extents> in, int* out) {
  extern __shared__ int stage[];
  Tensor from = make_tensor<Space::global>(in);
  auto const to = make_mdspan(make_tensor(out, from.shape()));
  auto const padded = make_mdspan(make_tensor(make_smem_ptr(stage), from.shape(), make_stride(_1{}, 33)));
  padded(threadIdx.y, threadIdx.x) = from(threadIdx.y, threadIdx.x);
  __syncthreads();
  to(threadIdx.x, threadIdx.y) = padded(threadIdx.x, threadIdx.y);
}

#if defined(TILEWORK_SIMULATOR_CHECKS)
int main() {
  std::vector<int> in(1024), out(1024);
  for (int i = 0; i < 1024; ++i) in[i] = i;
  simulator::Checks checks;
  checks.add_buffer("in", in);
  checks.add_buffer("out", out);
  launch(transpose, 1, dim3(32, 32), LaunchOptions{32 * 33 * sizeof(int)},
         cuda::std::mdspan<int const, Extents>(in.data(), 32), out.data());
  for (int i = 0; i < 1024; ++i) {
    if (out[i] != i % 32 * 32 + i / 32) return 1;
  }
  // Each of the 32 warps stores one row and loads one column, without a conflict.
  return checks.findings().empty() && checks.total().wavefronts == 64 ? 0 : 2;
}
#endif
