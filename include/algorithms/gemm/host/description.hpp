// A GEMM kernel as plain data, which is all that the planner knows of it.
#pragma once

#include <string>
#include <string_view>

#include "../../parts/scale_slots.hpp"
#include "../../parts/schedule.hpp"
#include "../../runtime/kernel_record.hpp"
#include "../common/arguments.hpp"

namespace tilework {

/// What limits a GEMM on one GPU.
using GemmDevice = DeviceDescription;

/// A policy's choices, and what follows from them.
struct GemmKernel {
  int architecture;   ///< the least that has its instructions
  int generation;     ///< of its tensor cores, as 80 for sm_80; 0 for outer products
  char const* type;   ///< of A and B, as PTX spells it
  int element_bytes;  ///< of A and B
  int sum_bytes;
  Order order_a, order_b, order_c;
  int block_m, block_n, block_k, warp_m, warp_n, stages, alignment, blocks_per_multiprocessor, cluster_m;
  int shared_bytes;
  bool uses_wgmma = false;
  bool superseded = false;  ///< not compiled for sm_90a, where its list has better kernels
  int threads = 0;
  int teams = 1;
  bool persistent = false;   ///< whether a block can take several work items
  bool takes_splits = true;  ///< whether its schedule obeys `GemmOptions::splits`
  int exact_depth = 0;       ///< for integers, the longest K whose sum cannot overflow; otherwise 0
  char const* roles = "";    ///< the `name` of the policy's `Roles`
  char const* schedule = "";
  int namesakes = 0;  ///< the earlier kernels of its list that agree with it in all that the name shows
  /// The `summary()` of the kernel's `WorkList` for these arguments.
  ScheduleSummary (*summarize)(TileSpace const&, int resident_blocks, int parts, Reduction) = nullptr;

  /// A fitted kernel is listed as `open`, with its largest tile, and in a plan it is `chosen`. A `preset` is one tiling
  /// of a fitted kernel that the list has under a name of its own.
  enum class Fitting { fixed, open, chosen, preset };
  Fitting fitting = Fitting::fixed;
  char const* build = "";  ///< of a fitted kernel: nothing, `_tall` or `_light`
  bool swapped = false;    ///< whether a chosen tile has the caller's N on the wgmma's side of 64 rows
  int cluster_n = 1, cluster_k = 1;
  detail::Promotion promotion =
      detail::Promotion::none;  ///< of a fitted kernel for scaled products, which is `swapped` or not even when open

  /// Instruction, type, tile, stages, layout and alignment, as in `sm80_f16_128x256x64_3_tn_align8`; then any other
  /// roles or schedule than the default ones. Where that is not unique in a list, the later kernels end in `_v2`, `_v3`
  /// and on.
  [[gnu::cold]] std::string name() const {
    using std::to_string;
    std::string const tile = fitting == Fitting::open ? "fitted"
                                                      : to_string(block_m) + "x" + to_string(block_n) + "x" +
                                                            to_string(block_k) + "_" + to_string(stages);
    std::string const cluster = fitting != Fitting::chosen ? ""
                                                           : "_cluster" + to_string(cluster_m) + "x" +
                                                                 to_string(cluster_n) + "x" + to_string(cluster_k);
    return (generation == 0 ? "simt" : std::string("sm") + to_string(generation)) + "_" + type +
           (sum_bytes == 2 ? "sum16_" : "_") + tile + "_" + char(order_a) + char(order_b) + "_align" +
           to_string(alignment) + build + (swapped ? "_swapped" : "") + roles + schedule + cluster +
           (namesakes == 0 ? "" : "_v" + to_string(namesakes + 1));
  }

  /// Whether the names are equal but for `namesakes`.
  constexpr bool is_namesake_of(GemmKernel const& other) const {
    using Text = std::string_view;
    return generation == other.generation && Text(type) == other.type && (sum_bytes == 2) == (other.sum_bytes == 2) &&
           block_m == other.block_m && block_n == other.block_n && block_k == other.block_k && stages == other.stages &&
           order_a == other.order_a && order_b == other.order_b && alignment == other.alignment &&
           Text(roles) == other.roles && Text(schedule) == other.schedule &&
           (fitting == Fitting::open) == (other.fitting == Fitting::open) && Text(build) == other.build &&
           swapped == other.swapped;
  }

  constexpr KernelRecord record() const {
    return {architecture, uses_wgmma, threads, shared_bytes, blocks_per_multiprocessor, cluster_m};
  }

  /// The same kernel as the caller sees it when it computes Cᵀ = Bᵀ * Aᵀ.
  GemmKernel transposed() const {
    GemmKernel result = *this;
    result.order_a = tilework::transposed(order_b);
    result.order_b = tilework::transposed(order_a);
    result.order_c = tilework::transposed(order_c);
    std::swap(result.block_m, result.block_n);
    std::swap(result.warp_m, result.warp_n);
    if (fitting == Fitting::chosen) std::swap(result.cluster_m, result.cluster_n);
    return result;
  }
};

}  // namespace tilework
