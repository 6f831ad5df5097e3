// The host's side of decoding.
#pragma once

#include "decode.hpp"
#include "forward_call.hpp"

namespace tilework::detail::attention {

template <int Features>
struct DecodeChoices {
  static constexpr int warpgroups = 1;
  static constexpr int keys = Features == 256 ? 64 : 128;
  static constexpr int stages = Features == 64 ? 6 : 3;
  static constexpr int query_stages = Features == 256 ? 1 : 2;
  static constexpr bool queries_in_registers = false;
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
    if (a.batches > 1 && cache.table_stride != 0 && cache.table_stride < needed) {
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

/// How many pieces the keys are cut into, and the workspace for their results.
template <class T>
struct DecodePlan {
  QueryRows rows;
  int whole_items;  ///< if no sequence were cut
  int pieces = 1, fewest_tiles = 1;
  bool counts;  ///< whether blocks draw tickets from a counter
  WorkspacePlan workspace;
  WorkspacePlan::Array<int> counter;
  WorkspacePlan::Array<float> outputs, logarithms;

  DecodePlan(AttentionSizes const& sizes, AttentionCache const& cache, DeviceDescription const& device)
      : rows(sizes), whole_items(max(sizes.batches * sizes.key_heads * rows.tiles, 1)) {
    int const blocks = device.multiprocessors;
    int const seen =
        sizes.window.from_start ? sizes.keys : min(sizes.window.before, sizes.keys) + sizes.queries + T::keys;
    int const tiles = max(ceil_div(min(seen, sizes.keys), T::keys), 1);
    if (cache.lengths != nullptr && 2 * whole_items > blocks) {
      // One long sequence among short ones must not be left to one block.
      fewest_tiles = (512 << 10) / (2 * T::Keys::bytes);
      pieces = std::clamp(min(tiles / (4 * fewest_tiles), 64 * blocks / whole_items), 1, 64);
    }
    // Three quarters of the multiprocessors can draw all that the memory gives, so a last round may be that thin.
    auto const cost = [&](int count) {
      int const each = ceil_div(tiles, count);
      double const items = double(whole_items) * ceil_div(tiles, each);
      double const rounds = std::ceil(items / blocks);
      double const last = items / blocks - (rounds - 1);
      return (rounds - 1 + std::max(last, 0.75)) * (each + 0.25) + (count > 1 ? 1 : 0);
    };
    for (int count = pieces + 1, most = min(tiles, pieces + max(2 * blocks / whole_items, 4)); count <= most; ++count) {
      if (double(count) * whole_items < 1e9 && cost(count) < 0.99 * cost(pieces)) pieces = count;
    }
    counts = cache.lengths != nullptr && whole_items * pieces > blocks;
    int64_t const results = pieces == 1 ? 0 : int64_t(sizes.batches) * pieces * sizes.heads * sizes.queries;
    counter = workspace.add<int>(counts ? 1 : 0);
    outputs = workspace.add<float>(results * T::features);
    logarithms = workspace.add<float>(results);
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
                         typename Job::KeyPart{}, L2Promotion::bytes256);
  };
  auto const partial = [&](float* data, int64_t features) {
    return HeadArray<float>{data, features * a.queries * a.heads, features * a.queries, features};
  };
  Job job{.q = {map_of_queries<T::features>(a, plan.rows)},
          .k = cached(a.k),
          .v = cached(a.v),
          .results = {a.out, a.log_sum_exp},
          .partial = {partial(plan.outputs.in(workspace.get()), T::features),
                      partial(plan.logarithms.in(workspace.get()), 1)},
          .pieces = {sizes, cache.lengths, plan.pieces, plan.fewest_tiles},
          .cache = cache,
          .rows = plan.rows,
          .page_size = Divisor(cache.page_size),
          .key_heads = Divisor(sizes.key_heads),
          .batches = Divisor(a.batches),
          .rules = {variant, scale_of<T::features>(a)},
          .tickets = {plan.whole_items * plan.pieces}};
  if (plan.counts) job.tickets.counter = cleared_counter<File>(plan.counter.in(workspace.get()), options.stream);
  launch(attention_kernel<T, Job, File>, min(job.tickets.count, device.multiprocessors), T::threads, how, job);
  if (plan.pieces == 1) return;
  launch(merge_pieces_kernel<Element, T::features, T::keys, File>, a.batches * a.heads * a.queries, merge_threads,
         {.stream = options.stream, .overlap = true}, job.pieces, job.partial, job.results);
}

}  // namespace tilework::detail::attention
