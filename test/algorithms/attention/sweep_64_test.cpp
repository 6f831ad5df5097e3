// Heads of 64 features in f16, with a variant.
#include "sweep.hpp"
// After the simulator's keywords.
#include <gmock/gmock.h>

namespace attention_test {

using Of64 = Kind<half_t, 64, Everything>;
INSTANTIATE_TYPED_TEST_SUITE_P(Features64, AttentionSweep, Of64);

TEST(AttentionVariant, SparesTheKernelTheTilesThatItHides) {
  REQUIRE_TARGET();
  std::mt19937 random;
  Problem<half_t, 64, Everything> problem({2, 1, {10}, {420}}, random);
  // A weight of 0 would pass these on.
  for (int key = 128; key < 384; ++key) problem.v(0, 1, key) = half_t(NAN);
  launch_attention<64>(problem.arguments(), {}, Everything{});
  problem.expect_results();
}

#if !defined(__CUDACC__)
TEST(AttentionVariant, IsReportedWhereItHidesWhatItSees) {
  std::mt19937 random;
  Problem<half_t, 64, Everything> problem({2, 1, {10}, {420}}, random);
  EXPECT_THAT([&] { launch_attention<64>(problem.arguments(), {}, Everything{.hidden_from = 0}); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("in which query 0 sees key 1")));
}
#endif

TEST(AttentionOf64Features, TakesTwoWarpgroupsOrThreeAsTheLengthSuits) {
  REQUIRE_HOPPER();
  if (!describe_device().has_wgmma) GTEST_SKIP() << "needs sm_90a";
  std::mt19937 random;
  for (auto const& [queries, is_short] : {std::pair{250, true}, {380, false}}) {
    Problem<half_t, 64, PlainAttention> problem({1, 2, {queries}, {300}, {.after = 100}}, random);
    ASSERT_EQ(detail::attention::is_short_prompt(detail::attention::checked_sizes<64>(problem.arguments())), is_short);
    AttentionOptions options{.device = describe_device()};
    options.device->multiprocessors = 2;
    launch_attention<64>(problem.arguments(), options);
    problem.expect_results();
  }
}

}  // namespace attention_test
