// The host's side of decoding.
#pragma once

#include "decode.hpp"
#include "forward_call.hpp"

namespace tilework::detail::attention {

/// About 100 KB of stages keep the memory busy, and below 256 features leave room for the next kernel to start. More
/// are slower, above all with pages.
template <int Features>
struct DecodeChoices {
  static constexpr int warpgroups = 1;
  static constexpr int keys = Features == 64 ? 128 : 64;
  static constexpr int stages = Features == 256 ? 2 : 3;
  static constexpr int query_stages = 1;
  static constexpr bool queries_in_registers = Features < 256;
};

template <int Features, class Element>
AttentionSizes checked_decode(AttentionArguments<Element> const& a, AttentionCache const& cache) {
  AttentionSizes const sizes = checked_sizes<Features>(a);
  if (sizes.packed()) refuse_attention("decoding takes no query_starts or key_starts; give the cache's lengths");
  bool const paged = cache.page_table != nullptr;
  if (paged) {
    require_between("page_size", cache.page_size, page_step, longest_sequence);
    if (cache.page_size % page_step != 0)
      refuse_attention("`page_size` is " + std::to_string(cache.page_size) + ", but must be a multiple of 16");
    require_between("pages", cache.pages, 1, INT32_MAX);
    int const needed = ceil_div(a.keys, cache.page_size);
    if (a.batches > 1 && cache.table_stride < needed) {
      refuse_attention("`table_stride` is " + std::to_string(cache.table_stride) + ", but " + std::to_string(a.keys) +
                       " keys fill " + std::to_string(needed) + " pages");
    }
  } else if (cache.page_size != 0 && a.keys > 0 && a.batches > 0) {
    refuse_attention("the cache has a page_size, but its page_table is a null pointer");
  }
  ArrayUses<Features> const uses{sizes};
  auto const cached = [&](char const* name, HeadArray<Element const> const& array) {
    return paged ? ArrayUse(name, array, cache.pages, sizes.key_heads, cache.page_size, Features)
                 : uses.of_keys(name, array);
  };
  require_valid({uses.of_queries("q", a.q), cached("k", a.k), cached("v", a.v), uses.of_queries("out", a.out),
                 uses.of_rows("log_sum_exp", a.log_sum_exp)});
  return sizes;
}

/// The size of crew that reads fastest, where a batch has `items` in groups of `sharers` with the same keys.
inline int members_of_crew(int items, int sharers, int blocks) {
  auto const rate = [&](int members) {
    return (blocks - blocks % members) * (1 - 0.05 / members) * (members % sharers == 0 ? 1 : 0.9);
  };
  int best = 1;
  for (int members = 2; members <= 16; ++members) {
    if (items % members == 0 && rate(members) > rate(best)) best = members;
  }
  return best;
}

/// How the blocks share the keys, and the workspace for the results of their pieces.
template <class T>
struct DecodePlan {
  QueryRows rows;
  Crews crews;
  bool merges;
  WorkspacePlan workspace;
  WorkspacePlan::Array<Pieces::Cut> cuts;
  WorkspacePlan::Array<float> outputs, logarithms;

  DecodePlan(AttentionSizes const& sizes, AttentionCache const& cache, DeviceDescription const& device)
      : rows(sizes), crews(crews_for(sizes, rows, device)) {
    int64_t const total = int64_t(max(sizes.batches, 1)) * crews.units * crews.tiles;
    if (cache.lengths == nullptr) {
      // A multiprocessor can draw only an eighth more than its share of the memory's rate. A merge takes as long as
      // it does to read 96 KB.
      int64_t const uncut = round_up(crews.stretch, int64_t(crews.tiles));
      auto const time = [&](int64_t stretch) { return std::max(double(total) / crews.count, stretch * 8.0 / 9); };
      if (time(uncut) <= time(crews.stretch) + double(96 << 10) / (2 * T::Keys::bytes)) crews.stretch = uncut;
      crews.count = int(ceil_div(total, crews.stretch));
    }
    merges = crews.count > 1 && (cache.lengths != nullptr ? sizes.keys > T::keys : crews.stretch % crews.tiles != 0);
    int64_t const slots = merges ? 2 * blocks() : 0;
    cuts = workspace.add<Pieces::Cut>(slots / 2);
    outputs = workspace.add<float>(slots * rows.used * T::features);
    logarithms = workspace.add<float>(slots * rows.used);
  }

  int blocks() const { return crews.count * crews.members; }

 private:
  static Crews crews_for(AttentionSizes const& sizes, QueryRows const& rows, DeviceDescription const& device) {
    int const items = max(sizes.key_heads * rows.tiles, 1);
    int const members = members_of_crew(items, rows.tiles, device.multiprocessors);
    int const count = device.multiprocessors / members;
    int const tiles = KeyTiles<T::keys>(sizes.sequence(0, 0, {0, sizes.queries}, {0, sizes.keys})).count;
    int64_t const total = int64_t(max(sizes.batches, 1)) * (items / members) * tiles;
    return {Divisor(members), count, items / members, tiles, ceil_div(total, int64_t(count))};
  }
};

/// The box depends on the group, so no layout can give it. In shared memory it is 64 rows, whatever its shape.
template <int Features, class Element>
TmaDescriptor map_of_queries(AttentionArguments<Element> const& a, QueryRows const& rows) {
  auto const bytes = [](int64_t stride, int extent) { return extent > 1 ? 2 * stride : 0; };
  return encode({.data = a.q.data,
                 .dimensions = 4,
                 .element_bytes = 2,
                 .swizzle_bytes = 128,
                 .box = {64, rows.heads, rows.queries, 1},
                 .extents = {Features, unsigned(a.heads), unsigned(a.queries), unsigned(a.batches)},
                 .strides = {2, bytes(a.q.head_stride, a.heads), bytes(a.q.position_stride, a.queries),
                             bytes(a.q.batch_stride, a.batches)}},
                L2Promotion::bytes128);
}

template <class T, bool Paged, class File, class Variant>
void decode_by_wgmma(AttentionArguments<typename T::Element> const& a, AttentionCache const& cache,
                     AttentionSizes const& sizes, DeviceDescription const& device, AttentionOptions const& options,
                     Variant const& variant) {
  using Job = DecodeJob<T, Variant, Paged>;
  using Element = typename T::Element;
  KernelRecord const record = forward_record<T, typename Job::Item>();
  LaunchOptions const how = launch_options("decoding", record, device, options);
  DecodePlan<T> const plan(sizes, cache, device);
  CallWorkspace const workspace(plan.workspace.bytes(), options, device);
  auto const cached = [&](HeadArray<Element const> const& array) {
    return make_tma_copy(SM90_TMA_LOAD{},
                         tensor_of<T::features>(array, Paged ? cache.page_size : a.keys, sizes.key_heads,
                                                Paged ? cache.pages : a.batches, a.q.data),
                         typename Job::KeyPart{}, L2Promotion::none);
  };
  auto const in_slots = [&](float* data, int64_t features) {
    return HeadArray<float>{data, features * plan.rows.used, features, 0};
  };
  Job const job{.q = {map_of_queries<T::features>(a, plan.rows)},
                .k = cached(a.k),
                .v = cached(a.v),
                .results = {a.out, a.log_sum_exp},
                .pieces = {plan.cuts.in(workspace.get()),
                           {in_slots(plan.outputs.in(workspace.get()), T::features),
                            in_slots(plan.logarithms.in(workspace.get()), 1)}},
                .sizes = sizes,
                .cache = cache,
                .rows = plan.rows,
                .crews = plan.crews,
                .page_size = Divisor(cache.page_size),
                .hint = plan.rows.tiles == 1 ? TMA::CacheHintSm90::EVICT_FIRST : TMA::CacheHintSm90::EVICT_NORMAL,
                .rules = {variant, scale_of<T::features>(a)}};
  launch(attention_kernel<T, Job, File>, plan.blocks(), T::threads, how, job);
  if (!plan.merges) return;
  constexpr int teams = merge_threads * 4 / T::features;
  auto const usual_parts = unsigned(plan.crews.tiles / plan.crews.stretch + 2);
  int const sharers = min(int(std::bit_ceil(ceil_div(usual_parts, 4U))), teams);
  launch(merge_pieces_kernel<Element, T::features, File>,
         dim3(plan.blocks(), ceil_div(plan.rows.used * sharers, teams)), merge_threads,
         {.stream = options.stream, .overlap = true},
         MergeJob<Element>{job.pieces, job.results, plan.rows, a.queries, plan.crews.members, Divisor(sharers)});
}

}  // namespace tilework::detail::attention
