// The host's side of the forward pass over a prompt.
#pragma once

#include "forward.hpp"
#include "mma_sync.hpp"
#include "options.hpp"
#include "prompt.hpp"

namespace tilework::detail::attention {

template <int Features>
struct PromptChoices {
  static constexpr int warpgroups = Features == 64 ? 3 : 2;
  static constexpr int keys = Features == 256 ? 64 : 128;  ///< in a tile
  static constexpr int stages = Features == 256 ? 2 : 3;
  static constexpr int query_stages = Features == 64 ? 2 : 1;
  /// The first product then reads a third less of shared memory, and the next item's queries can come early.
  static constexpr bool queries_in_registers = Features == 128;
};

/// For 64 features, where short sequences would waste much of a tile of 192 queries, or a variant needs registers.
struct ShortPromptChoices {
  static constexpr int warpgroups = 2, keys = 128, stages = 4, query_stages = 1;
  static constexpr bool queries_in_registers = true;
};

/// Whether tiles of 128 queries are faster than those of 192. It counts how often a row of an average sequence meets a
/// tile of keys, and half a tile for each item's start and end. Three warpgroups get through that 15% faster than two.
inline bool is_short_prompt(AttentionSizes const& sizes) {
  int const sequences = sizes.packed() ? sizes.batches : 1;
  Band const band = sizes.sequence(0, 0, {0, sizes.queries / sequences}, {0, sizes.keys / sequences}).band;
  auto const work = [&band](int tile) {
    double steps = 0;
    for (int first = 0; first < band.rows; first += tile) {
      Span const seen = band.seen_by_any(first, min(first + tile, band.rows) - 1);
      steps += max(ceil_div(max(seen.end, 0), 128) - seen.first / 128, 1) + 0.5;
    }
    return steps * tile;
  };
  return band.rows <= 4096 && 1.15 * work(128) < work(192);
}

/// A counter for tickets takes one `int`.
constexpr std::size_t counter_bytes = 256;

template <class File>
int* cleared_counter(void* workspace, cudaStream_t stream) {
  launch(clear_turns<File>, 1, 1, LaunchOptions{.stream = stream, .overlap = true}, static_cast<int*>(workspace), 1);
  return static_cast<int*>(workspace);
}

template <class T, class Item>
KernelRecord forward_record() {
  return {
      .architecture = 90, .uses_wgmma = true, .threads = T::threads, .shared_bytes = sizeof(ForwardStorage<T, Item>)};
}

template <int Features, class Element>
AttentionSizes checked_forward(AttentionArguments<Element> const& a) {
  AttentionSizes const sizes = checked_sizes<Features>(a);
  ArrayUses<Features> const uses{sizes};
  require_valid({uses.of_queries("q", a.q), uses.of_keys("k", a.k), uses.of_keys("v", a.v),
                 uses.of_queries("out", a.out), uses.of_rows("log_sum_exp", a.log_sum_exp)});
  return sizes;
}

template <class T, class File, class Variant>
void forward_by_wgmma(AttentionArguments<typename T::Element> const& a, AttentionSizes const& sizes,
                      DeviceDescription const& device, AttentionOptions const& options, Variant const& variant) {
  using Job = PromptJob<T, Variant>;
  KernelRecord const record = forward_record<T, QueryTile>();
  LaunchOptions const how = launch_options("the forward kernel", record, device, options);
  typename Job::Items const items(sizes, T::features, device);
  Job job{{a.q, a.queries, a.heads, sizes, nullptr},
          {a.k, a.keys, sizes.key_heads, sizes, a.q.data},
          {a.v, a.keys, sizes.key_heads, sizes, a.q.data},
          {a.out, a.log_sum_exp},
          items,
          {variant, scale_of<T::features>(a)},
          {items.grid.count()}};
  int const blocks = min(job.tickets.count, record.resident_blocks(device));
  bool const counts = blocks < job.tickets.count && (HidesTiles<Variant> || !sizes.has_even_tiles());
  CallWorkspace const workspace(counts ? counter_bytes : 0, options, device);
  if (counts) job.tickets.counter = cleared_counter<File>(workspace.get(), options.stream);
  launch(attention_kernel<T, Job, File>, blocks, T::threads, how, job);
}

template <int Features, class File, class Element, class Variant>
void forward_by_mma_sync(AttentionArguments<Element> const& a, AttentionSizes const& sizes,
                         DeviceDescription const& device, AttentionOptions const& options, Variant const& variant) {
  using T = MmaSyncAttention<Element, Features>;
  using Job = MmaSyncJob<T, Variant>;
  LaunchOptions const how =
      launch_options("the forward kernel", {.architecture = 80, .threads = T::threads, .shared_bytes = T::shared_bytes},
                     device, options);
  // A stride along an extent of 1 may be anything.
  auto const used = [](HeadArray<Element const> array, int positions) {
    if (positions <= 1) array.position_stride = 0;
    return array;
  };
  Job const job{used(a.q, a.queries),   used(a.k, a.keys),         used(a.v, a.keys),
                {a.out, a.log_sum_exp}, {sizes, Features, device}, {variant, scale_of<Features>(a)}};
  launch(mma_sync_attention_kernel<T, Job, File>, job.items.grid.count(), T::threads, how, job);
}

}  // namespace tilework::detail::attention
