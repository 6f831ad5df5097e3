// Heads of 64 features in f16, with a variant.
#include "sweep.hpp"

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

}  // namespace attention_test
