// The attention example against float64.
#include <random>

#include "checked.hpp"
// After the simulator's keywords.
#include "attention.hpp"
#include "support/text.hpp"

using namespace tilework;

namespace {

struct Problem {
  int queries, keys;
  bool causal = false;
  int batches = 1, heads = 1;
  float scale = 0.3F;
  /// If not 0, each key is this much larger than the next, so that the greatest score keeps being overtaken.
  double slope = 0;
};

/// Values of (batch, position, head, feature), with a gap of NaNs after each head.
template <class Element, int Features>
struct Array {
  static constexpr int pitch = Features + 8;
  int positions, heads;
  std::vector<Element> values;
  Buffer<Element> buffer;

  template <class Fill>
  Array(Problem const& p, int positions, Fill fill)
      : positions(positions), heads(p.heads), values(filled(p.batches, fill)), buffer(values) {}

  template <class Fill>
  std::vector<Element> filled(int batches, Fill fill) const {
    std::vector<Element> all(std::size_t(batches) * positions * heads * pitch);
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = Element(float(i % pitch < Features ? fill(int(i / pitch / heads % positions)) : NAN));
    return all;
  }

  double operator()(int batch, int head, int position, int feature) const {
    return float(values[((std::size_t(batch) * positions + position) * heads + head) * pitch + feature]);
  }

  template <class T>
  attention::Heads<T> view(Checked& checked, char const* name) {
    checked.add_buffer(name, buffer.get(), values.size() * sizeof(Element));
    return {buffer.get(), int64_t(positions) * heads * pitch, pitch, heads * pitch};
  }
};

template <class Element, int Features>
void check(Problem const& p) {
  SCOPED_TRACE(testing::Message() << p.queries << " queries, " << p.keys << " keys, causal " << p.causal);
  std::mt19937 random(p.queries + p.keys);
  std::uniform_real_distribution<double> uniform(-1, 1);
  using Values = Array<Element, Features>;
  Values q(p, p.queries, [&](int) { return uniform(random) + (p.slope != 0 ? 0.5 : 0); });
  Values k(p, p.keys, [&](int key) { return uniform(random) - p.slope * key; });
  Values v(p, p.keys, [&](int) { return uniform(random); });
  Values out(p, p.queries, [](int) { return NAN; });
  {
    Checked checked;
    using In = Element const;
    attention::forward<Features, Element>(
        {q.template view<In>(checked, "q"), k.template view<In>(checked, "k"), v.template view<In>(checked, "v"),
         out.template view<Element>(checked, "out"), p.batches, p.heads, p.queries, p.keys, p.scale, p.causal});
  }
  out.values = out.buffer.to_host();

  // The weights and the result are each rounded once, and no value is above 1.
  double const tolerance = std::is_same_v<Element, half_t> ? 0x1p-10 : 0x1p-7;
  int wrong = 0;
  for (int row = 0; row < p.batches * p.heads * p.queries; ++row) {
    int const query = row % p.queries;
    int const head = row / p.queries % p.heads;
    int const batch = row / p.queries / p.heads;
    std::vector<double> weights(p.causal ? std::min(p.keys, query + 1) : p.keys);
    int const seen = int(weights.size());
    for (int key = 0; key < seen; ++key) {
      for (int f = 0; f < Features; ++f) weights[key] += p.scale * q(batch, head, query, f) * k(batch, head, key, f);
    }
    double const greatest = *std::max_element(weights.begin(), weights.end());
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - greatest);
    for (int f = 0; f < Features; ++f) {
      double sum = 0;
      for (int key = 0; key < seen; ++key) sum += weights[key] * v(batch, head, key, f);
      wrong += std::abs(out(batch, head, query, f) - sum / total) <= tolerance ? 0 : 1;
    }
    for (int f = Features; f < Values::pitch; ++f) wrong += std::isnan(out(batch, head, query, f)) ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
}

template <class Element, int Features>
void check_lengths() {
  for (bool const causal : {false, true}) {
    for (auto const& [queries, keys] : {std::pair{1, 1}, {128, 128}, {131, 67}, {37, 200}, {259, 259}})
      check<Element, Features>({queries, keys, causal});
#if defined(__CUDACC__)
    check<Element, Features>({1000, 1203, causal, 1, 2});
#endif
  }
}

TEST(Attention, OfAnyLengthInF16) {
  REQUIRE_TARGET();
  check_lengths<half_t, 128>();
#if defined(__CUDACC__)
  check_lengths<half_t, 64>();
#endif
}

TEST(Attention, OfAnyLengthInBf16) {
  REQUIRE_TARGET();
  check_lengths<bfloat16_t, 64>();
#if defined(__CUDACC__)
  check_lengths<bfloat16_t, 128>();
#endif
}

TEST(Attention, KeepsBatchesAndHeadsApart) {
  REQUIRE_TARGET();
  check<bfloat16_t, 64>({.queries = 70, .keys = 70, .causal = true, .batches = 2, .heads = 3});
}

TEST(Attention, FollowsScoresOfAnyRange) {
  REQUIRE_TARGET();
  for (double const slope : {0.004, 0.1, -0.1}) {
    check<half_t, 128>({.queries = 40, .keys = 300, .slope = slope});
    check<bfloat16_t, 64>({.queries = 200, .keys = 200, .causal = true, .slope = slope});
  }
}

TEST(Attention, NamesWhatIsWrong) {
  alignas(16) half_t data[64];
  auto const run_with = [&](auto change) {
    attention::Heads<half_t const> const in{data, 0, 0, 0};
    attention::Arguments<half_t> a{in, in, in, {data, 0, 0, 0}, 1, 1, 1, 1, 1.F, false};
    change(a);
    attention::forward<128>(a);
  };
  EXPECT_ERROR(std::invalid_argument, run_with([](auto& a) { a.queries = -1; }), "a size is negative");
  EXPECT_ERROR(std::invalid_argument, run_with([](auto& a) { a.keys = 0; }), "at least one key");
  EXPECT_ERROR(std::invalid_argument, run_with([](auto& a) { a.heads = 65536; }), "65,535");
  EXPECT_ERROR(std::invalid_argument, run_with([](auto& a) { a.scale = NAN; }), "positive and finite");
  EXPECT_ERROR(std::invalid_argument, run_with([](auto& a) { ++a.k.data; }), "multiple of 16 bytes");
  EXPECT_ERROR(std::invalid_argument, run_with([](auto& a) { a.out.position_stride = 132; }), "multiples of 8");
  EXPECT_NO_THROW(run_with([](auto& a) { a.queries = a.keys = 0; }));
}

}  // namespace
