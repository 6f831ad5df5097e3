// A file that the first release of the format wrote. It is never written again: every later release must read it.
#include "weights.hpp"
// After the simulator's keywords.
#include <gmock/gmock.h>

#include <fstream>

using namespace int4_test;

namespace {

std::vector<std::byte> stored() {
  std::ifstream file(SOURCE_DIR "/test/cases/int4_version1.bin", std::ios::binary);
  std::vector<std::byte> bytes;
  for (char byte = 0; file.get(byte);) bytes.push_back(std::byte(byte));
  return bytes;
}

TEST(Int4File, HoldsTheWeightsThatWereStored) {
  std::vector<std::byte> const bytes = stored();
  Int4Format const format = read_int4_format<half_t>(bytes);
  ASSERT_EQ(format, (Int4Format{20, 128, 32, true}));
  std::mt19937 random;
  Weights<half_t> weights(format, random);
  unpack_int4<half_t>(bytes, {weights.nibbles.data(), weights.scales.data(), weights.zero_points.data()});
  for (int row = 0; row < format.n; ++row) {
    for (int k = 0; k < format.k; ++k) {
      int const group = k / format.group;
      ASSERT_EQ(weights(row, k), (1 + row + 32 * group) / 64.0 *
                                     ((row * row + 3 * k + k / 16 + row * k / 7) % 16 - (row + 5 * group) % 16));
    }
  }
  EXPECT_EQ(std::memcmp(weights.packed().data(), bytes.data(), bytes.size()), 0);
}

TEST(Int4File, IsNeverMisread) {
  auto const says = [](char const* text) {
    return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(text));
  };
  auto const reading_with = [](int place, int value) {
    return [=] {
      std::vector<std::byte> bytes = stored();
      bytes[place] = std::byte(value);
      read_int4_format<half_t>(bytes);
    };
  };
  EXPECT_THAT(reading_with(0, 0), says("do not start with the header"));
  EXPECT_THAT(reading_with(8, 2), says("packed in version 2 of the format, but this release reads version 1"));
  EXPECT_THAT(reading_with(24, 48), says("but is 48"));
  EXPECT_THAT(reading_with(28, 0), says("describes 4736 bytes, but there are 4864"));
  EXPECT_THAT([] { read_int4_format<bfloat16_t>(stored()); }, says("not that of weights for bfloat16_t"));
  EXPECT_THAT([] { read_int4_format<half_t>(std::span<std::byte const>(stored()).first(4000)); },
              says("but there are 4000"));
  EXPECT_THAT([] { read_int4_format<half_t>({}); }, says("do not start with the header"));
}

}  // namespace
