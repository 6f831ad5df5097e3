// Operands for the notebooks' GEMMs. They are small integers, so every sum is exact and can be compared with ==.
#pragma once

#include <numeric>
#include <random>
#include <vector>

/// Fills a buffer with integers from -2 to 2.
template <std::ranges::range Values>
void fill_small(Values& values, unsigned seed) {
  std::minstd_rand random(seed);
  for (auto& value : values) value = std::ranges::range_value_t<Values>(float(int(random() % 5) - 2));
}

/// Whether C = A * Bᵀ, for row-major A (M,K), B (N,K) and C (M,N). It uses no layout, so it shares no mistake with one.
template <std::ranges::range Input, std::ranges::range Output>
bool is_product(Input const& a, Input const& b, Output const& c, int m, int n, int k) {
  std::vector<float> const left(a.begin(), a.end());
  std::vector<float> const right(b.begin(), b.end());
  for (int i = 0; i < m * n; ++i) {
    float const* const row = &left[i / n * k];
    if (float(c[i]) != std::inner_product(row, row + k, &right[i % n * k], 0.0F)) return false;
  }
  return true;
}
