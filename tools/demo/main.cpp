// Shows the layouts of the SM80 GEMM, then runs it on a GPU, or in the simulator if there is none.
#include <iostream>

#include "algorithms/gemm/sm80.hpp"
#include "gpu.hpp"
#include "simulator/simulator.hpp"

using namespace tilework;

namespace {

void show_layouts() {
  using T = Sm80Tiling<Sm80Policy>;
  std::cout << "The kernel's layouts\n"
            << "  block tile (M,N,K)             " << T::Block{} << '\n'
            << "  threads (lane, warp m, n, k)   " << T::Mma::ThrLayoutVMNK{} << '\n'
            << "  shared A (m, k, stage)         " << T::SharedA{} << '\n'
            << "  shared B (n, k, stage)         " << T::SharedB{} << '\n'
            << "  cp.async (thread, value)       " << T::Load<false>::TiledLayout_TV{} << " over "
            << T::Load<false>::Tiler_MN{} << '\n'
            << "  ldmatrix A (thread, value)     " << T::ReadA{}.get_layoutS_TV() << " over " << T::ReadA::Tiler_MN{}
            << '\n'
            << "  sums of a thread (value, m, n) " << partition_shape_C(T::Mma{}, select<0, 1>(T::Block{})) << "\n\n"
            << "Eight rows of shared A in 16-byte pieces. No column repeats a bank (its offset modulo 8):" << std::endl;
  print_layout(upcast<T::vector>(T::Swizzled<Sm80Policy::block_k>{}));
  print("\n");
}

tools::Accuracy run_in_simulator(int size) {
  std::size_t const count = std::size_t(size) * size;
  std::vector<half_t> a(count);
  std::vector<half_t> b(count);
  std::vector<half_t> c(count, half_t(NAN));
  for (std::size_t i = 0; i < count; ++i) {
    a[i] = tools::random_half(1, i);
    b[i] = tools::random_half(2, i);
  }
  GemmArguments const product{size, size, size, a.data(), size, b.data(), size, c.data(), size};
  sm80_gemm(product);
  return tools::compare_on_host(product);
}

}  // namespace

int main() try {
  show_layouts();
  tools::Accuracy accuracy;
  if (std::optional<tools::GpuRun> const run = tools::run_on_gpu(4096)) {
    accuracy = run->accuracy;
    std::printf("4096 x 4096 x 4096, random f16, on %s: %.1f TFLOP/s\n", run->device.c_str(), run->rate);
  } else {
    std::printf("There is no GPU of compute capability 8.0 or later, so the same kernel runs in the simulator.\n");
    accuracy = run_in_simulator(256);
    std::printf("256 x 256 x 256, random f16, on the CPU\n");
  }
  std::printf("Relative error against float64: %.2e (%s)\n", accuracy.relative_error(),
              accuracy.verified() ? "right" : "WRONG");
  return accuracy.verified() ? 0 : 1;
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
