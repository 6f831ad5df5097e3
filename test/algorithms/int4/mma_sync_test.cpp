// The int4 kernels on mma.sync, and the host call's options and refusals.
#include "product.hpp"

using namespace int4_test;

namespace {

constexpr auto mma_sync = Int4Kernels::mma_sync;

TEST(Int4MmaSync, EveryKernelAndSplit) {
  REQUIRE_TARGET();
  std::mt19937 random(1);
  for (int const tokens : {16, 64, 128}) {
    std::string const name = "sm80_f16_int4_" + std::to_string(tokens) + "x128";
    EXPECT_THAT((check<mma_sync, half_t>(tokens + 3, 100, 128, {.splits = 1, .kernel = name}, random).name),
                testing::StartsWith(name));
  }
  for (Reduction const reduction : {Reduction::parallel, Reduction::serial})
    EXPECT_EQ((check<mma_sync, half_t>(11, 70, 192, {.splits = 2, .reduction = reduction}, random).splits), 2);
}

TEST(Int4MmaSync, StagesWrapWithEveryGroup) {
  REQUIRE_TARGET();
  std::mt19937 random(2);
  for (int const group : {32, 64, 128, 192, 768}) {
    for (bool const zero_points : {false, true}) {
      Product<half_t> p(2, {50, 768, group, zero_points}, {}, random);
      p.run<mma_sync>({.splits = 1});
      EXPECT_TRUE(p.is_right()) << "groups of " << group;
    }
  }
}

TEST(Int4MmaSync, ThePlannersChoices) {
  REQUIRE_TARGET();
  std::mt19937 random(3);
  for (int i = 0; i < 10; ++i) check<mma_sync, half_t>(int(random() % 70), int(random() % 200), 64 * i, {}, random);
  check<mma_sync, half_t>(0, 64, 64, {}, random);
  check<mma_sync, half_t>(8, 0, 64, {}, random);
}

TEST(Int4MmaSync, BfloatsWithABiasAndAGate) {
  REQUIRE_TARGET();
  std::mt19937 random(4);
  for (int const splits : {1, 2, 1})
    check_gate<mma_sync, bfloat16_t>(19, {140, 128, 32, true}, {.splits = splits}, random);
}

TEST(Int4Call, AnAlphaOfZeroReadsNeitherOperand) {
  REQUIRE_TARGET();
  std::mt19937 random(5);
  Product<half_t> p(5, {20, 128}, {.alpha = 0, .beta = 3}, random);
  p.arguments.a.data = nullptr;
  p.arguments.weights.data = p.on_b.get();  // no packed weights
  p.run<mma_sync>({});
  EXPECT_TRUE(p.is_right());
}

/// A problem that is only planned, on a device like an H100.
struct Planned {
  GemmDevice device{.architecture = 90, .multiprocessors = 132, .shared_bytes = 227 << 10, .has_wgmma = true};
  alignas(16) half_t memory[8] = {};

  Int4GemmArguments<half_t> arguments(int m, int n, int k) {
    return {m, {memory, Order::t, k}, {memory, {n, k}}, {memory, Order::t, n}};
  }
};

TEST(Int4Call, OptionsBoundThePlan) {
  Planned on;
  auto const p = on.arguments(8, 1024, 16384);
  EXPECT_GT(plan_int4_gemm<Int4Kernels::wgmma>(p, {.device = on.device}).splits, 1);
  EXPECT_GT(plan_int4_gemm<mma_sync>(p, {.device = on.device}).workspace_bytes, 0);
  EXPECT_EQ(plan_int4_gemm<mma_sync>(p, {.workspace = GemmWorkspace{}, .device = on.device}).workspace_bytes, 0);
  for (auto const& options :
       int4_gemm_alternatives<Int4Kernels::wgmma>(p, {.device = on.device, .batch_invariant = true}))
    EXPECT_EQ(plan_int4_gemm<Int4Kernels::wgmma>(p, options).splits, 1) << options.kernel;
}

TEST(Int4Call, EveryAlternativeNamesItself) {
  Planned on;
  auto const p = on.arguments(40, 4096, 2048);
  auto const all = int4_gemm_alternatives<Int4Kernels::wgmma>(p, {.device = on.device});
  ASSERT_GT(all.size(), 20);
  EXPECT_EQ(plan_int4_gemm<Int4Kernels::wgmma>(p, all[0]).name,
            plan_int4_gemm<Int4Kernels::wgmma>(p, {.device = on.device}).name);
  double last = 0;
  for (GemmOptions const& options : all) {
    Int4GemmPlan const plan = plan_int4_gemm<Int4Kernels::wgmma>(p, options);
    EXPECT_THAT(plan.name, testing::StartsWith(options.kernel));
    EXPECT_LE(std::exchange(last, plan.cycles), plan.cycles) << plan.name;
  }
}

TEST(Int4Call, BadArgumentsAreRefusedByName) {
  REQUIRE_TARGET();
  std::mt19937 random(6);
  Product<half_t> p(4, {64, 256}, {}, random);
  auto const refusal = [&](auto const& change, GemmOptions const& options = {}) -> std::string {
    Int4GemmArguments<half_t> changed = p.arguments;
    change(changed);
    try {
      launch_int4_gemm<mma_sync>(changed, options);
    } catch (std::invalid_argument const& error) {
      return error.what();
    }
    return "";
  };
  using testing::HasSubstr;
  auto const same = [](auto&) {};
  EXPECT_THAT(refusal([](auto& x) { x.weights.format.group = 192; }),
              HasSubstr("K, 256, is no multiple of the group, 192"));
  EXPECT_THAT(refusal([](auto& x) { x.weights.data = nullptr; }), HasSubstr("weights are a null pointer"));
  EXPECT_THAT(refusal([](auto& x) { x.weights.data = static_cast<char const*>(x.weights.data) + 8; }),
              HasSubstr("not aligned to 16"));
  EXPECT_THAT(refusal([](auto& x) { x.m = -1; }), HasSubstr("no size may be negative"));
  EXPECT_THAT(refusal([](auto& x) { x.a.leading = 128; }), HasSubstr("leading dimension of at least 256"));
  EXPECT_THAT(refusal([&](auto& x) { x.c.data = reinterpret_cast<half_t*>(p.packed.get() + 99); }),
              HasSubstr("shares elements with the weights"));
  EXPECT_THAT(refusal(same, {.kernel = "sm80_bf16_int4_16x128"}), HasSubstr("no kernel called sm80_bf16_int4_16x128"));
  EXPECT_THAT(refusal(same, {.workspace = GemmWorkspace{}, .splits = 2}),
              HasSubstr("needs a workspace of at least 16384"));
  EXPECT_THAT(refusal(same, {.device = GemmDevice{75, 40, 64 << 10}}), HasSubstr("none for sm_75"));
}

#if !defined(__CUDACC__)
// On a GPU the kernel traps, which would end every later test.
TEST(Int4Call, AKernelStopsAtAnotherHeader) {
  std::mt19937 random(7);
  Product<half_t> p(1, {64, 128, 64}, {}, random);
  p.arguments.weights.format.group = 128;
  EXPECT_THAT([&] { launch_int4_gemm(p.arguments); },
              testing::ThrowsMessage<LayoutError>(testing::HasSubstr("another version, type or format")));
}
#endif

}  // namespace
