// A problem of attention with random operands, and its results in float64.
#pragma once

#include <numeric>

#include "arrays.hpp"

namespace attention_test {

/// Has every member of a variant, and uses every field of a place.
struct Everything {
  SoftCap cap{6};
  int hidden_from = 100;  ///< any less contradicts `sees`

  TILEWORK_HOST_DEVICE static float bias(AttentionPlace at) {
    return 0.25F * float((at.batch + 2 * at.head + 3 * at.query + at.key + at.distance * at.distance) % 5);
  }
  TILEWORK_DEVICE float score(float score, AttentionPlace at) const { return cap.score(score, at) + bias(at); }
  TILEWORK_DEVICE float slope(float score, AttentionPlace at) const { return cap.slope(score, at); }
  /// Odd heads are blind to the keys from 100 to 399, and every query to some others.
  TILEWORK_HOST_DEVICE static bool sees(AttentionPlace at) {
    return !(at.head % 2 == 1 && at.key >= 100 && at.key < 400) && (at.query + at.key) % 7 != 0;
  }
  TILEWORK_HOST_DEVICE bool hides(AttentionTile tile) const {
    return tile.head % 2 == 1 && tile.first_key >= hidden_from && tile.last_key < 400;
  }
};

/// How the sequences lie in the arrays.
enum class Storage { dense, packed, cached, paged };

struct Sizes {
  int key_heads, group;
  std::vector<int> queries, keys;  ///< of each batch
  AttentionWindow window = {};
  Storage storage = Storage::dense;
  int page_size = 0;
  float spread = 1;  ///< of the scores

  friend std::ostream& operator<<(std::ostream& out, Sizes const& s) {
    return out << s.key_heads << "x" << s.group << " heads, queries " << testing::PrintToString(s.queries) << ", keys "
               << testing::PrintToString(s.keys) << ", window " << s.window.before << " " << s.window.after << " "
               << s.window.from_start << ", storage " << int(s.storage) << ", pages of " << s.page_size << ", spread "
               << s.spread;
  }
};

template <class Element, int Features, class Variant>
class Problem {
 public:
  Problem(Sizes const& sizes, std::mt19937& random)
      : s_(sizes),
        random_(random),
        batches_(int(sizes.queries.size())),
        heads_(sizes.key_heads * sizes.group),
        query_starts_(starts_of(sizes.queries)),
        key_starts_(starts_of(sizes.keys)),
        queries_(packed() ? query_starts_.back() + 3 : sizes.queries[0]),
        keys_(packed() ? key_starts_.back() + 5
                       : std::ranges::max(sizes.keys) + (s_.storage == Storage::dense ? 0 : 7)),
        table_(paged() ? batches_ * ceil_div(keys_, s_.page_size) : 1) {
    std::iota(table_.begin(), table_.end(), 0);
    std::ranges::shuffle(table_, random);
    for (int batch = 0; batch < batches_; ++batch) {
      for (int head = 0; head < heads_; ++head) draw(batch, head);
      for (int head = 0; head < heads_; ++head) {
        for (int query = 0; query < s_.queries[batch]; ++query) solve(batch, head, query);
      }
    }
  }

  AttentionArguments<Element> arguments() {
    return {.batches = batches_,
            .heads = heads_,
            .key_heads = s_.key_heads,
            .queries = queries_,
            .keys = keys_,
            .q = q.on_device(),
            .k = k.on_device(),
            .v = v.on_device(),
            .out = out.on_device(),
            .log_sum_exp = log_sum_exp.on_device(),
            .scale = s_.spread == 1 ? 0 : float(scale()),
            .window = s_.window,
            .query_starts = packed() ? given(query_starts_) : nullptr,
            .key_starts = packed() ? given(key_starts_) : nullptr};
  }
  AttentionGradients<Element> gradients() {
    return {d_out.on_device(), d_q.on_device(), d_k.on_device(), d_v.on_device(), d_log_sum_exp.on_device()};
  }
  AttentionCache cache() {
    if (s_.storage == Storage::dense) return {};
    if (!paged()) return {given(s_.keys)};
    return {given(s_.keys), given(table_), int64_t(table_.size() / batches_), s_.page_size, int(table_.size())};
  }

  void expect_results() const {
    EXPECT_TRUE(out.is_as_expected(rounding)) << "in out";
    EXPECT_TRUE(log_sum_exp.is_as_expected(1e-6)) << "in log_sum_exp";
  }
  void expect_gradients() const {
    EXPECT_TRUE(d_q.is_as_expected(rounding)) << "in dQ";
    EXPECT_TRUE(d_k.is_as_expected(rounding)) << "in dK";
    EXPECT_TRUE(d_v.is_as_expected(rounding)) << "in dV";
  }

 private:
  static constexpr double rounding = std::is_same_v<Element, half_t> ? 0x1p-11 : 0x1p-8;
  /// Weights below this are lost.
  static constexpr double tiny = std::is_same_v<Element, half_t> ? 0x1p-24 : 1e-30;

  static std::vector<int> starts_of(std::vector<int> const& lengths) {
    std::vector<int> starts{2};
    for (int const length : lengths) starts.push_back(starts.back() + length);
    return starts;
  }
  int const* given(std::vector<int> const& numbers) {
    return given_.emplace_back(std::make_unique<Buffer<int>>(numbers))->get();
  }

  bool packed() const { return s_.storage == Storage::packed; }
  bool paged() const { return s_.storage == Storage::paged; }
  double scale() const { return s_.spread / std::sqrt(float(Features)); }

  template <class T = Element>
  Array<T> like_queries(int features = Features) {
    return {packed() ? 1 : batches_, heads_, queries_, features, random_};
  }
  Array<Element> like_keys() {
    if (paged()) return {int(table_.size()), s_.key_heads, s_.page_size, Features, random_};
    return {packed() ? 1 : batches_, s_.key_heads, keys_, Features, random_};
  }

  /// A position's indices in the arrays.
  std::pair<int, int> of_query(int batch, int query) const {
    return packed() ? std::pair(0, query_starts_[batch] + query) : std::pair(batch, query);
  }
  std::pair<int, int> of_key(int batch, int key) const {
    if (paged()) return {table_[batch * table_.size() / batches_ + key / s_.page_size], key % s_.page_size};
    return packed() ? std::pair(0, key_starts_[batch] + key) : std::pair(batch, key);
  }

  void draw(int batch, int head) {
    auto const number = [this] { return Element(float(int(random_() % 2001) - 1000) / 580); };
    for (int query = 0; query < s_.queries[batch]; ++query) {
      auto const [b, i] = of_query(batch, query);
      d_log_sum_exp(b, head, i) = float(number());
      for (int f = 0; f < Features; ++f) q(b, head, i, f) = number(), d_out(b, head, i, f) = number();
    }
    for (int key = 0; head < s_.key_heads && key < s_.keys[batch]; ++key) {
      auto const [b, j] = of_key(batch, key);
      for (int f = 0; f < Features; ++f) {
        k(b, head, j, f) = number();
        v(b, head, j, f) = number();
        d_k.expected(b, head, j, f).written = d_v.expected(b, head, j, f).written = true;
      }
    }
  }

  /// The row of an array as floats, which the sums below read many times.
  static std::array<double, Features> row_of(Array<Element>& array, std::pair<int, int> place, int head) {
    std::array<double, Features> row{};
    std::transform(&array(place.first, head, place.second), &array(place.first, head, place.second) + Features,
                   row.begin(), [](Element value) { return float(value); });
    return row;
  }
  static double dot(std::array<double, Features> const& a, std::array<double, Features> const& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  /// Adds `factor` times a row to what is expected, where the factor may be off by `error`.
  static void add(Array<Element>& array, std::pair<int, int> place, int head, double factor, double error,
                  std::array<double, Features> const& row) {
    Expected* const sums = &array.expected(place.first, head, place.second);
    for (int f = 0; f < Features; ++f) sums[f].value += factor * row[f], sums[f].slack += error * std::abs(row[f]);
  }

  struct Score {
    int key;
    double value, slope;
  };

  std::vector<Score> scores_of(int batch, int head, int query) {
    auto const of_q = row_of(q, of_query(batch, query), head);
    std::vector<Score> scores;
    for (int key = 0; key < s_.keys[batch]; ++key) {
      int const distance = key - query - (s_.window.from_start ? 0 : s_.keys[batch] - s_.queries[batch]);
      if (distance < -s_.window.before || distance > s_.window.after) continue;
      Score score{key, scale() * dot(of_q, row_of(k, of_key(batch, key), head / s_.group)), 1};
      if constexpr (std::is_same_v<Variant, Everything>) {
        AttentionPlace const at{batch, head, query, key, distance};
        if (!Variant::sees(at)) continue;
        double const capped = std::tanh(score.value / Variant{}.cap.cap);
        score = {key, Variant{}.cap.cap * capped + Variant::bias(at), 1 - capped * capped};
      }
      scores.push_back(score);
    }
    return scores;
  }

  void solve(int batch, int head, int query) {
    auto const place = of_query(batch, query);
    auto const [b, i] = place;
    int const key_head = head / s_.group;
    std::vector<Score> const scores = scores_of(batch, head, query);
    double const greatest = scores.empty() ? 0 : std::ranges::max(scores, {}, &Score::value).value;
    double total = 0;
    for (Score const& score : scores) total += std::exp(score.value - greatest);
    double const logarithm = greatest + std::log(total);
    double const of_exponent = 1e-5 * (1 + s_.spread);  // what float arithmetic does to a score
    log_sum_exp.expected(b, head, i) = {logarithm, of_exponent, true};
    for (Score const& score : scores) {
      double const weight = std::exp(score.value - logarithm);
      add(out, place, head, weight, weight * (rounding + 2 * of_exponent) + tiny,
          row_of(v, of_key(batch, score.key), key_head));
    }

    auto const of_q = row_of(q, place, head);
    auto const of_d_out = row_of(d_out, place, head);
    double delta = -d_log_sum_exp(b, head, i);
    double squares = 0;  // of the errors that the rounded output brings into delta
    for (int f = 0; f < Features; ++f) {
      Expected& result = out.expected(b, head, i, f);
      result.written = d_q.expected(b, head, i, f).written = true;
      delta += result.value * of_d_out[f];
      squares += std::pow((rounding * std::abs(result.value) + result.slack) * of_d_out[f], 2);
    }
    if (s_.storage != Storage::dense && !packed()) return;
    for (Score const& score : scores) {
      auto const key_place = of_key(batch, score.key);
      double const weight = std::exp(score.value - logarithm);
      double const gradient = weight * (dot(of_d_out, row_of(v, key_place, key_head)) - delta) * score.slope;
      double const error =
          std::abs(gradient) * (rounding + 2 * of_exponent) + weight * (2 * std::sqrt(squares) + 1e-4) + tiny;
      add(d_v, key_place, key_head, weight, weight * (rounding + 2 * of_exponent) + tiny, of_d_out);
      add(d_k, key_place, key_head, gradient * scale(), error * scale(), of_q);
      add(d_q, place, head, gradient * scale(), error * scale(), row_of(k, key_place, key_head));
    }
  }

  Sizes s_;
  std::mt19937& random_;
  int batches_, heads_;
  std::vector<int> query_starts_, key_starts_;
  int queries_, keys_;
  std::vector<int> table_;
  std::vector<std::unique_ptr<Buffer<int>>> given_;

 public:
  Array<Element> q = like_queries(), k = like_keys(), v = like_keys(), out = like_queries();
  Array<Element> d_q = like_queries(), d_k = like_keys(), d_v = like_keys(), d_out = like_queries();
  Array<float> log_sum_exp = like_queries<float>(1), d_log_sum_exp = like_queries<float>(1);
};

}  // namespace attention_test
