// Seeded sweeps over the features of attention, for one element type, size of head and variant. A source file
// instantiates them for each. TILEWORK_SWEEP_ROUNDS multiplies their drawn cases; it is 1 in the simulator, and 10 on a
// GPU.
#pragma once

#include "problem.hpp"

namespace attention_test {

#if defined(__CUDACC__)
constexpr int usual_rounds = 10;
#else
constexpr int usual_rounds = 1;
#endif

template <class T, int HeadFeatures, class OfScores>
struct Kind {
  using Element = T;
  using Variant = OfScores;
  static constexpr int features = HeadFeatures;
};

template <class K>
class AttentionSweep : public testing::Test {
 protected:
  using Solved = Problem<typename K::Element, K::features, typename K::Variant>;

  void SetUp() override { REQUIRE_TARGET(); }

  int below(int bound) { return int(random_() % bound); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[below(int(choices.size()))];
  }
  /// Often at a tile's edge, or nothing.
  int length(int most) {
    int const kind = below(8);
    return kind == 0 ? below(2) : kind == 1 ? std::min(64 * (1 + below(5)) + below(3) - 1, most) : 1 + below(most);
  }

  AttentionWindow window() {
    constexpr int all = AttentionWindow::unlimited;
    return one_of<AttentionWindow>(
        {{}, {all, 0}, {all, 0, true}, {below(200), 0}, {below(150), below(150), below(2) == 0}});
  }

  Sizes prompt() {
    Sizes sizes{1 + below(2), 1 + below(2), {}, {}, window(), below(3) == 0 ? Storage::packed : Storage::dense};
    for (int batch = 0, batches = sizes.storage == Storage::packed ? 3 : 1 + below(2); batch < batches; ++batch) {
      bool const repeats = batch > 0 && sizes.storage == Storage::dense;
      sizes.queries.push_back(repeats ? sizes.queries[0] : length(300 / batches + 60));
      sizes.keys.push_back(repeats ? sizes.keys[0] : below(3) == 0 ? sizes.queries.back() : length(300 / batches + 60));
    }
    sizes.spread = below(4) == 0 ? 12 : 1;
    return sizes;
  }

  Sizes decoding() {
    Sizes sizes{1 + below(2), one_of({1, 4, 11, 70}),
                {},           {},
                window(),     one_of({Storage::dense, Storage::cached, Storage::paged, Storage::paged})};
    sizes.page_size = sizes.storage == Storage::paged ? one_of({16, 48, 256}) : 0;
    sizes.queries.assign(1 + below(3), one_of({1, 1, 2, 9}));
    for (std::size_t batch = 0; batch < sizes.queries.size(); ++batch)
      sizes.keys.push_back(batch > 0 && sizes.storage == Storage::dense ? sizes.keys[0] : length(700));
    sizes.spread = below(4) == 0 ? 12 : 1;
    return sizes;
  }

  /// With few multiprocessors a block has many items, and with many the keys are cut into pieces.
  AttentionOptions options() {
    AttentionOptions options{.device = describe_device()};
    options.device->multiprocessors = one_of({1, 2, 5, 24});
    return options;
  }

  /// Calls `run(problem, options)` for each of the `fixed` sizes and for so many drawn ones.
  template <class Draw, class Run>
  void sweep(std::vector<Sizes> all, int drawn, Draw draw, Run const& run) {
    char const* const rounds = std::getenv("TILEWORK_SWEEP_ROUNDS");
    for (int i = 0; i < drawn * (rounds != nullptr ? std::stoi(rounds) : usual_rounds); ++i)
      all.push_back((this->*draw)());
    for (Sizes const& sizes : all) {
      AttentionOptions const chosen = options();
      SCOPED_TRACE(testing::Message() << sizes << ", " << chosen.device->multiprocessors << " multiprocessors");
      Solved problem(sizes, random_);
      problem.arguments();
#if defined(TILEWORK_SIMULATOR_CHECKS)
      simulator::Checks checks;
#endif
      run(problem, chosen);
#if defined(TILEWORK_SIMULATOR_CHECKS)
      for (auto const& finding : checks.findings()) ADD_FAILURE() << finding;
#endif
      if (HasFailure()) return;
    }
  }

  template <class Run>
  void sweep_prompts(int drawn, Run const& run) {
    AttentionWindow const causal{.after = 0};
    sweep({{1, 2, {140}, {300}, causal},
           {1, 1, {70}, {0}},
           {1, 2, {0}, {70}},
           {1, 1, {140, 0, 9}, {30, 5, 0}, causal, Storage::packed}},
          drawn, &AttentionSweep::prompt, run);
  }
  template <class Run>
  void sweep_decoding(int drawn, Run const& run) {
    sweep({{1, 2, {1}, {0}}, {1, 2, {1, 1, 1}, {900, 0, 17}, {}, Storage::paged, 16}}, drawn, &AttentionSweep::decoding,
          run);
  }

  static void forward(Solved& problem, AttentionOptions const& options) {
    launch_attention<K::features>(problem.arguments(), options, typename K::Variant{});
    problem.expect_results();
  }
  static void backward(Solved& problem, AttentionOptions const& options) {
    forward(problem, options);
    launch_attention_backward<K::features>(problem.arguments(), problem.gradients(), options, typename K::Variant{});
    problem.expect_gradients();
  }

  std::mt19937 random_{K::features};
};

TYPED_TEST_SUITE_P(AttentionSweep);

TYPED_TEST_P(AttentionSweep, ForwardAndBackward) {
  if (!describe_device().has_wgmma) GTEST_SKIP() << "needs sm_90a";
  this->sweep_prompts(2, this->backward);
}

TYPED_TEST_P(AttentionSweep, DeterministicBackward) {
  if (!describe_device().has_wgmma) GTEST_SKIP() << "needs sm_90a";
  if (TypeParam::features == 256) GTEST_SKIP() << "the usual backward pass is this one";
  this->random_.seed(1);
  this->sweep_prompts(1, [this](auto& problem, AttentionOptions options) {
    options.deterministic = true;
    this->backward(problem, options);
  });
}

TYPED_TEST_P(AttentionSweep, Decode) {
  if (!describe_device().has_wgmma) GTEST_SKIP() << "needs sm_90a";
  this->sweep_decoding(5, [](auto& problem, AttentionOptions const& options) {
    launch_attention_decode<TypeParam::features>(problem.arguments(), problem.cache(), options,
                                                 typename TypeParam::Variant{});
    problem.expect_results();
  });
}

TYPED_TEST_P(AttentionSweep, ForwardBeforeHopper) {
#if defined(__CUDACC__)
  if (describe_device().has_wgmma) GTEST_SKIP() << "a build for sm_90a lacks this kernel";
#endif
  this->random_.seed(2);
  this->sweep_prompts(1, [this](auto& problem, AttentionOptions options) {
    options.device->has_wgmma = false;
    options.device->shared_bytes = 99 << 10;
    this->forward(problem, options);
  });
}

REGISTER_TYPED_TEST_SUITE_P(AttentionSweep, ForwardAndBackward, DeterministicBackward, Decode, ForwardBeforeHopper);

}  // namespace attention_test
