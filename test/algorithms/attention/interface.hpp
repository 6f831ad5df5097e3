// What attention's calls promise besides right numbers. The sweep of 128 features includes this, and so shares its
// kernels.
#pragma once

#include "problem.hpp"
// After the simulator's keywords.
#include <gmock/gmock.h>

#include <cstring>
#include <functional>

namespace attention_test {

using Solved = Problem<bfloat16_t, 128, PlainAttention>;
using Arguments = AttentionArguments<bfloat16_t>;

inline auto is_refused_with(std::string const& cause) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(cause));
}

class Attention : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_HOPPER();
    if (!describe_device().has_wgmma) GTEST_SKIP() << "needs sm_90a";
  }

  static bool is_untouched(Array<bfloat16_t> const& array) {
    return std::ranges::all_of(array.results(), [](bfloat16_t value) { return std::isnan(float(value)); });
  }

  std::mt19937 random_;
};

TEST_F(Attention, RefusesABadArgumentByNameBeforeAnyLaunch) {
  Solved problem({2, 2, {5, 5}, {9, 9}}, random_);
  std::vector<std::pair<std::function<void(Arguments&)>, char const*>> const mistakes = {
      {[](Arguments& a) { a.queries = -1; }, "`queries` is -1"},
      {[](Arguments& a) { a.keys = 1 << 30; }, "`keys` is 1073741824"},
      {[](Arguments& a) { a.key_heads = 3; }, "4 heads are no multiple of the 3 key_heads"},
      {[](Arguments& a) { a.batches = a.heads = 1 << 20; }, "batches × heads × positions"},
      {[](Arguments& a) { a.scale = NAN; }, "the scale is nan"},
      {[](Arguments& a) { a.window.before = -1; }, "`window.before` is -1"},
      {[](Arguments& a) { a.key_starts = &a.keys; }, "need both query_starts and key_starts"},
      {[](Arguments& a) { a.k.data = nullptr; }, "k is a null pointer"},
      {[](Arguments& a) { ++a.v.data; }, "v does not start at a multiple of 16 bytes"},
      {[](Arguments& a) { a.q.head_stride = 132; }, "q has the head_stride 132, but needs a multiple of 8"},
      {[](Arguments& a) { a.q.batch_stride = -128; }, "q has the batch_stride -128"}};
  for (auto const& [spoil, cause] : mistakes) {
    Arguments a = problem.arguments();
    spoil(a);
    EXPECT_THAT([&] { launch_attention<128>(a); }, is_refused_with(cause));
    EXPECT_THAT([&] { launch_attention_decode<128>(a); }, is_refused_with(cause));
    EXPECT_THAT([&] { launch_attention_backward<128>(a, problem.gradients()); }, is_refused_with(cause));
  }
  EXPECT_TRUE(is_untouched(problem.out) && is_untouched(problem.d_q));
}

#if !defined(__CUDACC__)
TEST_F(Attention, ReportsALogSumExpThatIsTooCoarseForGradients) {
  Solved problem({1, 1, {5}, {9}}, random_);
  Arguments const a = problem.arguments();
  launch_attention<128>(a);
  *a.log_sum_exp.at(0, 0, 3) = -1e9F;
  EXPECT_THAT([&] { launch_attention_backward<128>(a, problem.gradients()); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("the scores of query 3 are all so far")));
}
#endif

TEST_F(Attention, RefusesOutputsThatOverlap) {
  Solved problem({2, 2, {5, 5}, {9, 9}}, random_);
  Arguments a = problem.arguments();
  a.out.head_stride = 0;
  EXPECT_THAT([&] { launch_attention<128>(a); }, is_refused_with("out is written, but with the head_stride 0"));
  a.out.head_stride = 256, a.out.position_stride = 128;
  EXPECT_THAT([&] { launch_attention<128>(a); }, is_refused_with("5 steps of the position_stride 128 take 640"));
  a.out = problem.q.on_device();
  EXPECT_THAT([&] { launch_attention<128>(a); }, is_refused_with("out shares elements with q"));

  a = problem.arguments();
  AttentionGradients<bfloat16_t> gradients = problem.gradients();
  gradients.v = gradients.k;
  EXPECT_THAT([&] { launch_attention_backward<128>(a, gradients); },
              is_refused_with("the gradient of v shares elements with the gradient of k"));
  a.log_sum_exp = {};
  EXPECT_THAT([&] { launch_attention_backward<128>(a, problem.gradients()); },
              is_refused_with("log_sum_exp is a null pointer"));
}

TEST_F(Attention, RefusesACacheThatDoesNotFit) {
  Solved problem({1, 1, {1, 1}, {40, 9}, {}, Storage::paged, 16}, random_);
  auto const decode_with = [&](auto change) {
    return [&problem, change] {
      AttentionCache cache = problem.cache();
      change(cache);
      launch_attention_decode<128>(problem.arguments(), cache);
    };
  };
  EXPECT_THAT(decode_with([](auto& cache) { cache.page_size = 24; }), is_refused_with("must be a multiple of 16"));
  EXPECT_THAT(decode_with([](auto& cache) { cache.table_stride = 2; }), is_refused_with("47 keys fill 3 pages"));
  EXPECT_THAT(decode_with([](auto& cache) { cache.table_stride = 0; }), is_refused_with("`table_stride` is 0"));
  EXPECT_THAT(decode_with([](auto& cache) { cache.page_table = nullptr; }), is_refused_with("page_table is a null"));
#if !defined(__CUDACC__)
  EXPECT_THAT(decode_with([](auto& cache) { cache.pages = 1; }),
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("but `pages` is 1")));
#endif
}

TEST_F(Attention, SaysWhatAnOlderCardLacks) {
  Solved problem({1, 1, {5}, {9}}, random_);
  AttentionOptions const ampere{.device = DeviceDescription{80, 108, 163 << 10}};
#if defined(__CUDACC__)
  char const* const causes[] = {"no kernel on mma.sync", "no kernel on mma.sync"};
#else
  char const* const causes[] = {"decoding needs sm_90a", "the backward pass needs sm_90a"};
#endif
  EXPECT_THAT([&] { launch_attention_decode<128>(problem.arguments(), {}, ampere); }, is_refused_with(causes[0]));
  EXPECT_THAT([&] { launch_attention_backward<128>(problem.arguments(), problem.gradients(), ampere); },
              is_refused_with(causes[1]));
}

TEST_F(Attention, NeedsAWorkspaceThatGrowsWithTheLengthAlone) {
  Arguments a{.batches = 1, .heads = 8, .queries = 1 << 16, .keys = 1 << 16, .q = {}, .k = {}, .v = {}, .out = {}};
  EXPECT_LE(attention_backward_workspace_bytes<128>(a), std::size_t(8 << 16) * (4 * 128 + 16));
  EXPECT_LE(attention_backward_workspace_bytes<128>(a, {.deterministic = true}), std::size_t(8 << 16) * 16);

  Solved problem({1, 2, {20}, {30}}, random_);
  std::size_t const bytes = attention_backward_workspace_bytes<128>(problem.arguments());
  Buffer<uint4> memory(std::vector<uint4>(bytes / 16, {~0U, ~0U, ~0U, ~0U}));
  auto const backward_with = [&](std::size_t given) {
    launch_attention_backward<128>(problem.arguments(), problem.gradients(),
                                   {.workspace = DeviceWorkspace{memory.get(), given}});
  };
  launch_attention<128>(problem.arguments());
  EXPECT_THAT([&] { backward_with(bytes - 1); }, is_refused_with("this call needs " + std::to_string(bytes)));
  EXPECT_TRUE(is_untouched(problem.d_k));
  backward_with(bytes);
  problem.expect_gradients();
}

TEST_F(Attention, GivesTheSameBitsOnRequestWhicheverBlockHasATile) {
  Solved problem({1, 1, {64}, {400}}, random_);
  launch_attention<128>(problem.arguments());
  auto const bits_with = [&](int multiprocessors) {
    AttentionOptions options{.deterministic = true, .device = describe_device()};
    options.device->multiprocessors = multiprocessors;
    launch_attention_backward<128>(problem.arguments(), problem.gradients(), options);
    return problem.d_q.results();
  };
  std::vector<bfloat16_t> const first = bits_with(1);
  EXPECT_EQ(std::memcmp(first.data(), bits_with(4).data(), 2 * first.size()), 0);
  problem.expect_gradients();
}

}  // namespace attention_test
