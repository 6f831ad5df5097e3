// Random plain weights, and the numbers that they stand for.
#pragma once

#include "support/target.hpp"
// After the simulator's keywords.
#include <algorithm>
#include <random>

#include "algorithms/gemm/int4/packing.hpp"

namespace int4_test {

using namespace tilework;

/// The scales are small multiples of a quarter, so that every weight and every sum of a test is exact.
template <class Input>
struct Weights {
  Int4Format format;
  std::vector<std::uint8_t> nibbles, zero_points;
  std::vector<Input> scales;

  Weights(Int4Format const& format, std::mt19937& random) : format(format) {
    std::size_t const groups = std::size_t(format.n) * (format.k / format.group);
    nibbles.resize(std::size_t(format.n) * format.k / 2);
    zero_points.resize(format.zero_points ? (groups + 1) / 2 : 0);
    for (auto* bytes : {&nibbles, &zero_points}) std::ranges::generate(*bytes, [&] { return std::uint8_t(random()); });
    if (format.zero_points && groups % 2 != 0) zero_points.back() &= 0xf;
    for (std::size_t i = 0; i < groups; ++i) scales.push_back(Input(float(int(random() % 9) - 4) / 4));
  }

  PlainInt4<Input const> plain() const {
    return {nibbles.data(), scales.data(), format.zero_points ? zero_points.data() : nullptr};
  }

  double operator()(int row, int k) const {
    int64_t const index = int64_t(row) * format.k + k;
    int64_t const group = index / format.group;
    auto const nibble = [](std::vector<std::uint8_t> const& bytes, int64_t i) {
      return bytes[i / 2] >> i % 2 * 4 & 15;
    };
    return double(float(scales[group])) *
           (nibble(nibbles, index) - (format.zero_points ? nibble(zero_points, group) : 8));
  }

  std::vector<uint128_t> packed() const {
    std::vector<uint128_t> result(packed_int4_bytes(format) / 16);
    pack_int4(format, plain(), result.data());
    return result;
  }
};

}  // namespace int4_test
