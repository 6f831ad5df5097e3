// The packed format: against its specification, against a stored file, and there and back.
#include "weights.hpp"
// After the simulator's keywords.
#include <gmock/gmock.h>

#include <fstream>

using namespace int4_test;

namespace {

/// Plain arrays on the target, which are to be filled.
template <class Input>
struct Unpacked {
  Buffer<std::uint8_t> nibbles, zero_points;
  Buffer<Input> scales;

  explicit Unpacked(Weights<Input> const& like)
      : nibbles(std::vector<std::uint8_t>(like.nibbles.size(), 0xaa)),
        zero_points(std::vector<std::uint8_t>(like.zero_points.size(), 0xaa)),
        scales(std::vector<Input>(like.scales.size(), Input(NAN))) {}
};

auto says(char const* text) { return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(text)); }

template <class T>
std::vector<std::byte> bytes_of(std::vector<T> const& values) {
  auto const bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

/// The bytes that docs/int4.md specifies, by its formulas and by no layout.
std::vector<std::byte> as_specified(Weights<bfloat16_t> const& weights) {
  auto const [n, k, group, zero_points] = weights.format;
  int const strips = (n + 63) / 64 * 4;
  int const record = zero_points ? 40 : 32;
  int const first_record = 128 + k / 64 * strips * 512;
  std::vector<std::uint8_t> bytes(first_record + k / group * strips * record);
  std::memcpy(bytes.data(), "TILEINT4", 8);
  std::memcpy(&bytes[8], std::array{1, 1, n, k, group, int(zero_points)}.data(), 24);
  auto const nibble = [](std::vector<std::uint8_t> const& from, int i) { return from[i / 2] >> i % 2 * 4 & 15; };
  for (int row = 0; row < n; ++row) {
    int const r = row % 16;
    for (int column = 0; column < k; ++column) {
      int const c = column % 64;
      int const place = 32 * (4 * (r % 8) + c % 8 / 2) + 8 * (c / 16) + 4 * (c % 2) + 2 * (c % 16 / 8) + r / 8;
      bytes[128 + (column / 64 * strips + row / 16) * 512 + place / 2] |= nibble(weights.nibbles, row * k + column)
                                                                          << place % 2 * 4;
    }
    for (int g = 0; g < k / group; ++g) {
      std::uint8_t* const own = &bytes[first_record + (g * strips + row / 16) * record];
      std::memcpy(own + 4 * (r % 8) + 2 * (r / 8), &weights.scales[row * (k / group) + g], 2);
      if (zero_points) own[32 + r % 8] |= nibble(weights.zero_points, row * (k / group) + g) << r / 8 * 4;
    }
  }
  return bytes_of(bytes);
}

constexpr Int4Format formats[] = {{70, 192, 32, true},  {1, 64, 64, true}, {129, 256, 128},
                                  {33, 192, 192, true}, {0, 64, 64},       {5, 0}};

TEST(Int4Format, IsAsSpecified) {
  std::mt19937 random(1);
  for (Int4Format const& format : formats) {
    Weights<bfloat16_t> const weights(format, random);
    EXPECT_EQ(bytes_of(weights.packed()), as_specified(weights)) << format.n << "x" << format.k;
  }
}

TEST(Int4Format, KernelsPackAndUnpack) {
  REQUIRE_TARGET();
  std::mt19937 random(2);
  for (Int4Format const& format : formats) {
    Weights<half_t> const weights(format, random);
    Buffer<std::uint8_t> nibbles(weights.nibbles), zero_points(weights.zero_points);
    Buffer<half_t> scales(weights.scales);
    Buffer<uint128_t> packed(std::vector<uint128_t>(packed_int4_bytes(format) / 16, {1, 2, 3, 4}));
    Int4Weights const on_device = launch_pack_int4<half_t>(
        format, {nibbles.get(), scales.get(), format.zero_points ? zero_points.get() : nullptr}, packed.get());
    EXPECT_EQ(bytes_of(packed.to_host()), bytes_of(weights.packed()));

    Unpacked back(weights);
    launch_unpack_int4(on_device,
                       {back.nibbles.get(), back.scales.get(), format.zero_points ? back.zero_points.get() : nullptr});
    EXPECT_EQ(back.nibbles.to_host(), weights.nibbles);
    EXPECT_EQ(back.zero_points.to_host(), weights.zero_points);
    EXPECT_EQ(bytes_of(back.scales.to_host()), bytes_of(weights.scales));
  }
}

/// Every pair of a nibble and a zero point, for one scale in each block.
template <class T>
__global__ void dequantize(std::uint16_t const* scales, std::uint32_t* results) {
  std::uint32_t word = 0;
  for (unsigned i = 0; i < 8; ++i) word |= (threadIdx.x / 16 + 2 * i) % 16 << 4 * i;
  unsigned const zero = threadIdx.x % 16;
  std::uint32_t pairs[4];
  Int4Dequantizer<T>(scales[blockIdx.x] | scales[blockIdx.x + 1] << 16, zero | (15 - zero) << 4)(word, pairs);
  for (int i = 0; i < 4; ++i) results[(blockIdx.x * blockDim.x + threadIdx.x) * 4 + i] = pairs[i];
}

template <class T>
void check_rounding(std::uint16_t greatest_scale) {
  std::mt19937 random(3);
  std::vector<std::uint16_t> scales{0, 1, 0x7f, 0x8001, greatest_scale};
  while (scales.size() < 60) scales.push_back(random() % greatest_scale | random() % 2 << 15);
  int const blocks = int(scales.size()) - 1;
  Buffer<std::uint16_t> on_scales(scales);
  Buffer<std::uint32_t> results(std::vector<std::uint32_t>(blocks * 256 * 4));
  launch(dequantize<T>, blocks, 256, on_scales.get(), results.get());
  std::vector<std::uint32_t> const found = results.to_host();
  auto const number = [](std::uint32_t bits) { return float(__builtin_bit_cast(T, std::uint16_t(bits))); };
  for (int i = 0; i < int(found.size()) * 2; ++i) {
    int const thread = i / 8 % 256, pair = i / 2 % 4, row = pair % 2;
    int const nibble = (thread / 16 + 2 * (pair + i % 2 * 4)) % 16;
    int const zero = row == 0 ? thread % 16 : 15 - thread % 16;
    float const scale = number(scales[i / 8 / 256 + row]);
    ASSERT_EQ(number(found[i / 2] >> i % 2 * 16), float(T(double(scale) * (nibble - zero))))
        << scale << " * (" << nibble << " - " << zero << ")";
  }
}

TEST(Int4Format, AWeightIsRoundedOnce) {
  REQUIRE_TARGET();
  check_rounding<half_t>(0x7bff);
  check_rounding<bfloat16_t>(0x7c7f);  // the last below 2^122
}

TEST(Int4Format, SizesThatDoNotFitAreRefused) {
  EXPECT_THAT([] { packed_int4_bytes({64, 192, 128}); }, says("K, 192, is no multiple of the group, 128"));
  EXPECT_THAT([] { packed_int4_bytes({64, 96, 32}); }, says("K, 96, is no multiple of 64"));
  EXPECT_THAT([] { packed_int4_bytes({64, 192, 96}); }, says("32 or a multiple of 64, but is 96"));
  EXPECT_THAT([] { packed_int4_bytes({64, 192, 0}); }, says("but is 0"));
  EXPECT_THAT([] { packed_int4_bytes({-1, 128}); }, says("NxK is -1x128"));

  std::mt19937 random(4);
  Weights<half_t> const weights({4, 64, 64, true}, random);
  std::vector<uint128_t> packed = weights.packed();
  EXPECT_THAT([&] { pack_int4({4, 64, 64}, weights.plain(), packed.data()); }, says("the format has none"));
  EXPECT_THAT(
      [&] { pack_int4<half_t>(weights.format, {weights.nibbles.data(), weights.scales.data()}, packed.data()); },
      says("zero points are a null pointer"));
  PlainInt4<half_t const> inside = weights.plain();
  inside.nibbles = reinterpret_cast<std::uint8_t*>(packed.data());
  EXPECT_THAT([&] { pack_int4(weights.format, inside, packed.data()); }, says("nibbles share memory"));
}

#if !defined(__CUDACC__)
/// A file of version 1. It is never written again: every later release must read it.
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

#endif

}  // namespace
