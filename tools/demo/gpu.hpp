// The half of the demo that nvcc compiles.
#pragma once

#include <optional>
#include <string>

#include "../support/accuracy.hpp"

namespace tools {

struct GpuRun {
  std::string device;
  Accuracy accuracy;
  double rate;  ///< TFLOP/s
};

/// Checks and times a cubic product; nothing if there is no GPU that can run it.
std::optional<GpuRun> run_on_gpu(int size);

}  // namespace tools
