// The host's side of the backward pass.
#pragma once

#include "backward.hpp"
#include "backward_rows.hpp"
#include "options.hpp"

namespace tilework::detail::attention {

/// With 256 features no pass has room for all three gradients.
constexpr bool has_single_pass(int features) { return features <= 128; }

template <int Features, class Variant>
struct BackwardPasses {
  /// A variant needs registers of its own.
  static constexpr int widest = std::is_same_v<Variant, PlainAttention> ? 128 : 64;
  using Single = BackwardChoices<Pass::all, Features == 64 ? 128 : 64, 2>;
  using Keys = std::conditional_t<Features == 256, BackwardChoices<Pass::split_keys, 64, 2>,
                                  BackwardChoices<Pass::keys, Features == 64 ? widest : 64, 3>>;
  using Queries = BackwardChoices<Pass::queries, Features == 256 ? 48 : widest, Features == 64 ? 3 : 2>;
};

template <int Features, class Element>
AttentionSizes checked_backward(AttentionArguments<Element> const& a, AttentionGradients<Element> const& d) {
  AttentionSizes const sizes = checked_sizes<Features>(a);
  ArrayUses<Features> const uses{sizes};
  require_valid({uses.of_queries("q", a.q), uses.of_keys("k", a.k), uses.of_keys("v", a.v),
                 uses.of_queries("out", HeadArray<Element const>(a.out)),
                 uses.of_rows("log_sum_exp", HeadArray<float const>(a.log_sum_exp), true),
                 uses.of_queries("the gradient of out", d.out),
                 uses.of_rows("the gradient of log_sum_exp", d.log_sum_exp), uses.of_queries("the gradient of q", d.q),
                 uses.of_keys("the gradient of k", d.k), uses.of_keys("the gradient of v", d.v)});
  return sizes;
}

/// Among how many items a key head's heads are shared. More of them even out the blocks and keep fewer queries in L2,
/// but their sums take a trip through memory.
inline int parts_of_group(AttentionSizes const& sizes, int features, bool single, DeviceDescription const& device) {
  int const rows = features == 256 ? 64 : 128;
  double const queries = double(sizes.queries) / (sizes.packed() ? max(sizes.batches, 1) : 1);
  double const tiles = double(sizes.outer()) * sizes.key_heads * ceil_div(sizes.keys, rows);
  double const seen = std::min(queries, double(sizes.window.before) + sizes.window.after + rows);
  bool const causal = sizes.window.after < queries / 2 && seen == queries;
  auto const cycles = [&](int parts) {
    double const heads = double(sizes.group) / parts;
    double const longest = heads * seen * rows * features * (single ? 5 : 4) / 3000 + 3000;
    double const rounds = tiles * parts / device.multiprocessors;
    double const work = longest * (causal ? std::max(rounds / 2 + 0.1, 1.0) : std::ceil(rounds));
    bool const spills = causal && heads * queries * features * (single ? 8 : 4) > 0.7 * device.cache_bytes;
    double const bytes = parts == 1 ? 0 : 16.0 * parts * tiles * rows * features;
    return work * (spills ? 1.1 : 1) + bytes * device.megahertz / (1000.0 * device.memory_gigabytes_per_second);
  };
  int best = 1;
  for (int parts = 2; parts <= min(sizes.group, 64); ++parts) {
    if (sizes.group % parts == 0 && cycles(parts) < cycles(best)) best = parts;
  }
  return best;
}

struct BackwardPlan {
  bool single;  ///< whether one pass gives all three gradients
  int parts;
  int query_tiles;
  WorkspacePlan workspace;
  WorkspacePlan::Array<int> counters;
  WorkspacePlan::Array<float> exponents, deltas, query_sums, key_parts, value_parts;

  BackwardPlan(AttentionSizes const& sizes, int features, bool in_one_pass, DeviceDescription const& device)
      : single(in_one_pass),
        parts(parts_of_group(sizes, features, single, device)),
        query_tiles(TileGrid<QueryStatistics::tile>::tiles_of(sizes, Side::queries)) {
    int64_t const rows = int64_t(sizes.outer()) * sizes.heads * query_tiles * QueryStatistics::tile;
    int64_t const of_parts = parts == 1 ? 0 : int64_t(sizes.outer()) * parts * sizes.key_heads * sizes.keys * features;
    counters = workspace.add<int>(2);
    exponents = workspace.add<float>(rows);
    deltas = workspace.add<float>(rows);
    query_sums = workspace.add<float>(single ? rows * features : 0);
    key_parts = workspace.add<float>(of_parts);
    value_parts = workspace.add<float>(of_parts);
  }
};

template <class Element, int Features, class Variant, class File>
class BackwardCall {
  using Passes = BackwardPasses<Features, Variant>;

 public:
  BackwardCall(AttentionArguments<Element> const& a, AttentionGradients<Element> const& d, AttentionSizes const& sizes,
               DeviceDescription const& device, AttentionOptions const& options, Variant const& variant)
      : a_(a),
        d_(d),
        sizes_(sizes),
        device_(device),
        small_(launch_options("the backward pass", {90, true, row_threads, 227 << 10}, device, options)),
        rules_{variant, scale_of<Features>(a)},
        plan_(sizes, Features, has_single_pass(Features) && !options.deterministic, device),
        workspace_(plan_.workspace.bytes(), options, device),
        statistics_{in(plan_.exponents), in(plan_.deltas), plan_.query_tiles} {
    small_.shared_bytes = 0;
  }

  void run() const {
    TileGrid<QueryStatistics::tile> const of_queries(sizes_, Side::queries, sizes_.heads);
    launch(prepare_backward_kernel<Element, Features, File>, max(of_queries.count(), 1), row_threads, small_,
           {a_.out, d_.out, a_.log_sum_exp, d_.log_sum_exp, statistics_, in(plan_.query_sums), in(plan_.counters),
            of_queries});
    if (!plan_.single) {
      pass<typename Passes::Keys>();
      pass<typename Passes::Queries>();
    } else if constexpr (has_single_pass(Features)) {
      pass<typename Passes::Single>();
      dim3 const grid(of_queries.count(), QueryStatistics::tile / QueryHalves<Element, Features>::queries);
      if (sizes_.queries > 0) {
        launch(finish_queries_kernel<Element, Features, File>, grid, row_threads, small_, of_queries, statistics_,
               in(plan_.query_sums), d_.q, rules_.scale);
      }
    }
    if (plan_.parts == 1 || sizes_.keys == 0) return;
    TileGrid<finished_keys<Features>> const of_keys(sizes_, Side::keys, sizes_.key_heads);
    launch(finish_keys_kernel<Element, Features, File>, dim3(of_keys.count(), 2), row_threads, small_, of_keys,
           plan_.parts, key_target(), value_target());
  }

 private:
  template <class T>
  T* in(WorkspacePlan::Array<T> const& array) const {
    return array.in(workspace_.get());
  }

  HeadArray<float> parts_at(float* data) const {
    int64_t const head = int64_t(sizes_.keys) * Features;
    return {data, head * sizes_.key_heads, head, Features};
  }
  GradientTarget<Element> key_target() const { return {d_.k, parts_at(in(plan_.key_parts)), rules_.scale}; }
  GradientTarget<Element> value_target() const { return {d_.v, parts_at(in(plan_.value_parts)), 1}; }

  /// Array `which` of the keys' side or of the queries'.
  template <class Tile, bool OfKeys>
  SequenceLoad<typename Tile::Stage, Element> load_of(int which) const {
    if (OfKeys) return {which == 0 ? a_.k : a_.v, sizes_.keys, sizes_.key_heads, sizes_, workspace_.get()};
    return {which == 0 ? a_.q : d_.out, sizes_.queries, sizes_.heads, sizes_, workspace_.get()};
  }

  template <class Chosen>
  void pass() const {
    using T = BackwardTiling<Element, Features, Chosen>;
    constexpr bool of_keys = T::keeps_keys;
    if ((of_keys ? sizes_.keys : sizes_.queries) == 0) return;
    int const parts = of_keys ? plan_.parts : 1;
    double const streamed_bytes = of_keys
                                      ? (plan_.single ? 8.0 : 4.0) * Features * sizes_.queries * sizes_.group / parts
                                      : 4.0 * Features * sizes_.keys;
    TileGrid<T::rows> const grid(sizes_, of_keys ? Side::keys : Side::queries,
                                 of_keys ? sizes_.key_heads * parts : sizes_.heads, of_keys ? 1 : int(sizes_.group),
                                 sections_for(sizes_, streamed_bytes, device_, plan_.single ? 1 : 2));
    GradientTarget<Element> first_target = key_target();
    if (!of_keys) first_target.whole = d_.q;
    BackwardJob<T, Variant> const job{
        {load_of<typename T::Kept, of_keys>(0), load_of<typename T::Kept, of_keys>(1)},
        {load_of<typename T::Streamed, !of_keys>(0), load_of<typename T::Streamed, !of_keys>(1)},
        {first_target, value_target()},
        statistics_,
        in(plan_.query_sums),
        grid,
        Divisor(parts),
        rules_,
        {grid.count(), in(plan_.counters) + (of_keys ? 0 : 1)}};
    LaunchOptions how = small_;
    how.shared_bytes = sizeof(BackwardStorage<T>);
    launch(attention_backward_kernel<T, Variant, File>, min(grid.count(), device_.multiprocessors), T::threads, how,
           job);
  }

  AttentionArguments<Element> const& a_;
  AttentionGradients<Element> const& d_;
  AttentionSizes const& sizes_;
  DeviceDescription const& device_;
  LaunchOptions small_;  // for a kernel without dynamic shared memory
  ScoreRules<Variant> rules_;
  BackwardPlan plan_;
  CallWorkspace workspace_;
  QueryStatistics statistics_;
};

}  // namespace tilework::detail::attention
