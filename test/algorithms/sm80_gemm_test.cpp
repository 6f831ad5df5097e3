#include "algorithms/gemm/sm80.hpp"
#include "support/accuracy.hpp"
#include "support/target.hpp"
#include "support/text.hpp"

using namespace tilework;

namespace {

struct SmallPolicy : Sm80Policy {
  static constexpr int block_m = 32;
  static constexpr int block_n = 64;
  static constexpr int block_k = 32;
  static constexpr int warp_m = 32;
  static constexpr int warp_n = 32;
  static constexpr int stages = 2;
  static constexpr int group_m = 2;
};

/// Rows are `padding` apart. The padding holds NaNs, so a stray read shows in C, and a stray write shows too.
template <class Policy>
void expect_product(int m, int n, int k, int padding) {
  SCOPED_TRACE(std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k));
  auto const matrix = [padding](int rows, int columns, int seed) {
    std::vector<half_t> values(std::size_t(rows + 1) * (columns + padding) + 8, half_t(NAN));
    for (int i = 0; seed != 0 && i < rows * columns; ++i)
      values[i / columns * (columns + padding) + i % columns] = tools::random_half(seed, i);
    return values;
  };
  std::vector<half_t> const a = matrix(m, k, 1);
  std::vector<half_t> const b = matrix(n, k, 2);
  Buffer<half_t> on_a(a);
  Buffer<half_t> on_b(b);
  Buffer<half_t> on_c(matrix(m, n, 0));
  sm80_gemm<Policy>({m, n, k, on_a.get(), k + padding, on_b.get(), k + padding, on_c.get(), n + padding});

  std::vector<half_t> c = on_c.to_host();
  EXPECT_TRUE(tools::compare_on_host({m, n, k, a.data(), k + padding, b.data(), k + padding, c.data(), n + padding})
                  .verified());
  EXPECT_EQ(std::count_if(c.begin(), c.end(), [](half_t value) { return float(value) == float(value); }), m * n);
}

TEST(Sm80Gemm, WholeTiles) {
  REQUIRE_TARGET();
  for (int const k : {64, 128, 448}) expect_product<Sm80Policy>(128, 256, k, 0);
  expect_product<Sm80Policy>(256, 512, 64, 8);
}

TEST(Sm80Gemm, RaggedEdges) {
  REQUIRE_TARGET();
  expect_product<Sm80Policy>(1, 8, 8, 0);
  expect_product<Sm80Policy>(131, 264, 200, 16);
}

TEST(Sm80Gemm, AnotherPolicyAndAPartialGroupOfTiles) {
  REQUIRE_TARGET();
  expect_product<SmallPolicy>(160, 192, 96, 0);
  expect_product<SmallPolicy>(70, 72, 40, 8);
}

TEST(Sm80Gemm, EmptySizes) {
  REQUIRE_TARGET();
  expect_product<Sm80Policy>(5, 16, 0, 8);
  expect_product<Sm80Policy>(0, 16, 8, 0);
}

TEST(Sm80Gemm, NamesBadArguments) {
  alignas(16) static half_t data[256];
  auto const expect_error = [](GemmArguments const& p, char const* cause) {
    EXPECT_ERROR(std::invalid_argument, sm80_gemm(p), cause);
  };
  expect_error({-1, 8, 8, data, 8, data, 8, data, 8}, "A, -1 rows of 8 with leading dimension 8, has a negative size");
  expect_error({8, 8, 16, data, 16, data, 8, data, 8},
               "B, 8 rows of 16 with leading dimension 8, has rows that overlap");
  expect_error({8, 8, 8, data, 8, data, 8, nullptr, 8}, "is a null pointer");
  expect_error({8, 8, 4, data, 8, data, 8, data, 8}, "multiples of 8");
  expect_error({8, 8, 8, data + 1, 8, data, 8, data, 8}, "is not aligned");
}

}  // namespace
