// Random operands, and the test of a product against float64.
#pragma once

#include <cmath>

#include "algorithms/gemm/arguments.hpp"

namespace tools {

/// Element `i` of a seeded sequence, uniform in [-1, 1). The same on the host and on a GPU.
TILEWORK_HOST_DEVICE tilework::half_t random_half(std::uint64_t seed, std::uint64_t i) {
  std::uint64_t bits = (seed << 40) + i + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15;
  return float(bits >> 40) / float(1 << 23) - 1.0F;
}

/// Sums over the elements of a product.
struct Accuracy {
  double squared_error = 0;
  double squared_reference = 0;
  double wrong = 0;  ///< how many elements are off by more than rounding explains; a NaN is one

  /// Rounding to half loses 2^-11 of the result. A float sum of `k` terms of at most 1 loses far less than k * 2^-17.
  TILEWORK_HOST_DEVICE void add(double value, double reference, int k) {
    double const error = value < reference ? reference - value : value - reference;
    squared_error += error * error;
    squared_reference += reference * reference;
    wrong += error <= (reference < 0 ? -reference : reference) / 1024 + k / 131072.0 ? 0 : 1;
  }

  /// |product - reference| / |reference|
  double relative_error() const { return squared_error == 0 ? 0 : std::sqrt(squared_error / squared_reference); }
  bool verified() const { return wrong == 0 && relative_error() < 1e-3; }
};

/// Compares C with A * B in float64, for operands that the host can read.
inline Accuracy compare_on_host(tilework::GemmArguments const& p) {
  Accuracy accuracy;
  for (int m = 0; m < p.m; ++m) {
    for (int n = 0; n < p.n; ++n) {
      double sum = 0;
      for (int k = 0; k < p.k; ++k) sum += double(float(p.a[m * p.lda + k])) * float(p.b[n * p.ldb + k]);
      accuracy.add(float(p.c[m * p.ldc + n]), sum, p.k);
    }
  }
  return accuracy;
}

}  // namespace tools
