// Random operands, and the test of a product against float64.
#pragma once

#include "product.hpp"

namespace tools {

/// Element `i` of a seeded sequence, uniform in [-1, 1), or over all the values of `s8`. The same on the host and on a
/// GPU.
TILEWORK_HOST_DEVICE double random_value(Type type, std::uint64_t seed, std::uint64_t i) {
  std::uint64_t bits = (seed << 40) + i + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15;
  return type == Type::s8 ? double(bits >> 56) - 128 : double(bits >> 11) * 0x1p-52 - 1;
}

/// How far a result may be off: a part of itself for rounding it, and a part of K for the sum of K terms of at most 1.
struct Tolerance {
  double of_result, of_k;
};

/// Tensor cores keep only about 14 bits of a sum of fp8 products, and cut off the rest.
inline Tolerance tolerance_of(Type input, Type output, int sum_bytes = 4) {
  if (input == Type::e4m3) return {0x1p-6, 0x1p-14};
  if (output == Type::s32) return {0, 0};
  if (output == Type::f64) return {0x1p-52, 0x1p-46};
  return {output == Type::f16 ? 0x1p-10 : output == Type::bf16 ? 0x1p-7 : 0x1p-23, sum_bytes == 2 ? 0x1p-10 : 0x1p-17};
}

/// Sums over the elements of a product.
struct Accuracy {
  double squared_error = 0;
  double squared_reference = 0;
  double wrong = 0;  ///< how many elements are off by more than rounding explains; a NaN is one

  TILEWORK_HOST_DEVICE void add(double value, double reference, int k, Tolerance tolerance) {
    double const error = value < reference ? reference - value : value - reference;
    squared_error += error * error;
    squared_reference += reference * reference;
    wrong += error <= (reference < 0 ? -reference : reference) * tolerance.of_result + k * tolerance.of_k ? 0 : 1;
  }

  /// |product - reference| / |reference|
  double relative_error() const { return squared_error == 0 ? 0 : std::sqrt(squared_error / squared_reference); }
  bool verified() const { return wrong == 0; }
};

/// Compares C with A * B in float64, for operands that the host can read.
inline Accuracy compare_on_host(Product const& p) {
  Accuracy accuracy;
  for (int m = 0; m < p.m; ++m) {
    for (int n = 0; n < p.n; ++n) {
      double sum = 0;
      for (int k = 0; k < p.k; ++k)
        sum += load(p.input, p.a.data, offset_of(p.a, m, k)) * load(p.input, p.b.data, offset_of(p.b, k, n));
      accuracy.add(load(p.output, p.c.data, offset_of(p.c, m, n)), sum, p.k, tolerance_of(p.input, p.output));
    }
  }
  return accuracy;
}

}  // namespace tools
