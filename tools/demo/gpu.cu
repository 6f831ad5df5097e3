#include "../support/problem.hpp"
#include "algorithms/gemm/sm80.hpp"
#include "gpu.hpp"

std::optional<tools::GpuRun> tools::run_on_gpu(int size) {
  if (!has_gpu()) return {};
  Problem problem(size, size, size);
  Gemm const gemm = [](GemmArguments const& p) { tilework::sm80_gemm(p); };
  Accuracy const accuracy = problem.check(gemm);
  return GpuRun{device_properties().name, accuracy, problem.rates({gemm}, 7)[0]};
}
