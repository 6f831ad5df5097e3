// The int4 kernel on wgmma: every width of every build, and every kind of cluster and schedule.
#include "product.hpp"

using namespace int4_test;

namespace {

constexpr auto wgmma = Int4Kernels::wgmma;

/// So few multiprocessors that small problems take several rounds.
GemmOptions on_small_device(std::string const& tiling, std::string const& type = "bf16") {
  GemmDevice const device{.architecture = 90, .multiprocessors = 2, .shared_bytes = 227 << 10, .has_wgmma = true};
  return {.kernel = "sm90_" + type + "_int4_" + tiling, .device = device};
}

/// Returns the parts of K.
int check_named(GemmOptions const& options, int m, int n, int k, std::mt19937& random) {
  Int4GemmPlan const plan = check<wgmma, bfloat16_t>(m, n, k, options, random);
  EXPECT_THAT(plan.name, testing::StartsWith(options.kernel));
  return plan.splits;
}

TEST(Int4Wgmma, EveryWidth) {
  REQUIRE_HOPPER();
  std::mt19937 random(1);
  using detail::Int4Build;
  for (auto const build : {Int4Build::light, Int4Build::slim, Int4Build::wide, Int4Build::tall}) {
    int const rows = 64 * detail::int4_blocks(build) * (detail::shares_multiprocessor(build) ? 1 : 2);
    for (bool const fine : {false, true}) {
      auto const [narrowest, widest, step] = detail::int4_widths(build, fine);
      for (int width = narrowest; width <= widest; width += step) {
        Int4Format const format{rows - int(random() % 3) * 4, 128, fine ? 32 : 128, random() % 2 == 0};
        Product<bfloat16_t> p(width - int(random() % 3), format, {}, random);
        std::string const tiling = std::to_string(width) + "x" + std::to_string(rows) + detail::name_of(build);
        p.run<wgmma>(on_small_device(tiling));
        EXPECT_TRUE(p.is_right()) << tiling;
      }
    }
  }
}

TEST(Int4Wgmma, SeveralItems) {
  REQUIRE_HOPPER();
  std::mt19937 random(2);
  check_named(on_small_device("16x256_light"), 17, 520, 128, random);
  check_named(on_small_device("16x128_light3"), 20, 400, 64, random);
  check_named(on_small_device("64x256_tall"), 70, 260, 192, random);
  check_named(on_small_device("64x128_tall_pingpong"), 70, 300, 192, random);
  check_named(on_small_device("64x128_wide"), 70, 200, 64, random);
  check_named(on_small_device("64x64_slim"), 100, 180, 64, random);
}

TEST(Int4Wgmma, RingWrapsWithEveryGroup) {
  REQUIRE_HOPPER();
  std::mt19937 random(3);
  for (char const* tiling : {"16x128_light", "64x64_slim"}) {
    for (auto const& [k, group] : {std::pair{448, 32}, {448, 64}, {512, 128}, {576, 192}, {512, 256}, {448, 448}}) {
      GemmOptions options = on_small_device(tiling);
      options.device->shared_bytes = 90 << 10;
      Product<bfloat16_t> p(3, {60, k, group, random() % 2 == 0}, {}, random);
      p.run<wgmma>(options);
      EXPECT_TRUE(p.is_right()) << tiling << " in groups of " << group;
    }
  }
}

TEST(Int4Wgmma, Clusters) {
  REQUIRE_HOPPER();
  std::mt19937 random(4);
  EXPECT_EQ(check_named(on_small_device("16x256_light_cluster3"), 5, 200, 576, random), 3);
  EXPECT_EQ(check_named(on_small_device("32x128_light3_cluster2"), 27, 130, 384, random), 2);
  EXPECT_EQ(check_named(on_small_device("96x256_tall_cluster2"), 70, 250, 192, random), 2);
  EXPECT_EQ(check_named(on_small_device("64x64_slim_cluster8"), 16, 64, 1024, random), 8);
}

TEST(Int4Wgmma, SplitsThroughTheWorkspace) {
  REQUIRE_HOPPER();
  std::mt19937 random(5);
  GemmOptions options = on_small_device("16x256_light");
  options.splits = 2;
  EXPECT_EQ(check_named(options, 7, 200, 192, random), 2);
  EXPECT_GT(check_named(on_small_device("16x128_light_streamk"), 2, 20, 2048, random), 1);
}

TEST(Int4Wgmma, ThePlannersChoices) {
  REQUIRE_HOPPER();
  std::mt19937 random(6);
  for (int i = 0; i < 6; ++i) {
    int const m = 1 + int(random() % (i % 2 == 0 ? 20 : 90));
    check<wgmma, bfloat16_t>(m, 1 + int(random() % 300), 64 * i, {}, random);
  }
}

TEST(Int4Wgmma, ABatchInvariantRowKeepsItsBits) {
  REQUIRE_HOPPER();
  std::mt19937 random(9);
  Product<bfloat16_t> p(40, {64, 256}, {}, random);
  for (bfloat16_t& scale : p.weights.scales) scale = bfloat16_t(float(random() % 999) / 777);  // so weights are rounded
  Buffer<uint128_t> packed(p.weights.packed());
  p.arguments.weights.data = packed.get();
  auto const bits_with = [&](int m, GemmOptions const& options) {
    p.arguments.m = m;
    launch_int4_gemm<wgmma>(p.arguments, options);
    std::vector<uint128_t> const all = p.on_c.to_host();
    return std::string(reinterpret_cast<char const*>(all.data()), 16 * all.size());
  };
  std::string const of_all = bits_with(40, {.batch_invariant = true});
  p.arguments.m = 3;
  for (GemmOptions const& options : int4_gemm_alternatives<wgmma>(p.arguments, {.batch_invariant = true}))
    EXPECT_TRUE(bits_with(3, options) == of_all) << options.kernel;
  EXPECT_FALSE(bits_with(3, on_small_device("8x128_light")) == of_all);
}

// Four more kernels take long to compile.
#if defined(__CUDACC__) || defined(FULL_TESTS)
TEST(Int4Wgmma, HalvesWithABiasAndAGate) {
  REQUIRE_HOPPER();
  std::mt19937 random(7);
  for (char const* tiling : {"16x256_light_cluster2", "16x64_slim", "48x128_wide", "40x256_tall"})
    check_gate<wgmma, half_t>(19, {100, 256, 128, true}, on_small_device(tiling, "f16"), random);
  check_gate<wgmma, half_t>(5, {64, 256}, {.splits = 2}, random);
}
#endif

#if defined(__CUDACC__)
TEST(Int4Wgmma, EveryAlternativeOnTheWholeCard) {
  REQUIRE_HOPPER();
  std::mt19937 random(8);
  for (auto const [m, n, k] : {std::array{3, 5000, 2048}, {50, 2100, 1024}, {400, 1300, 576}}) {
    Product<bfloat16_t> p(m, {n, k, k % 128 == 0 ? 128 : 32, true}, {}, random);
    p.run<wgmma>({});
    ASSERT_TRUE(p.is_right());
    std::vector<uint128_t> const first = p.on_c.to_host();
    for (GemmOptions const& options : int4_gemm_alternatives<wgmma>(p.arguments)) {
      check_cuda(cudaMemset(p.on_c.get(), 0xff, 16 * first.size()));
      p.run<wgmma>(options);
      EXPECT_EQ(std::memcmp(p.on_c.to_host().data(), first.data(), 16 * first.size()), 0) << options.kernel;
    }
  }
}
#endif

}  // namespace
