// The tilings of the int4 kernels, as plain numbers.
#pragma once

#include "../host/fit.hpp"
#include "stage.hpp"

namespace tilework::detail {

/// What is fixed when the Hopper kernel is compiled. Several blocks of the first two fit a multiprocessor, so there the
/// next kernel can start, and fetch its weights into L2, while this one ends.
enum class Int4Build {
  light,  ///< one or two warpgroups, each with 128 rows of weights and up to 32 tokens
  slim,   ///< one warpgroup with 64 rows and up to 128 tokens
  wide,   ///< two, each with 64 rows and up to 256 tokens
  tall,   ///< two, each with 128 rows and up to 160 tokens
};

constexpr char const* name_of(Int4Build build) { return std::array{"_light", "_slim", "_wide", "_tall"}[int(build)]; }

TILEWORK_HOST_DEVICE constexpr bool shares_multiprocessor(Int4Build build) { return build <= Int4Build::slim; }

/// Of 64 rows, in each warpgroup.
TILEWORK_HOST_DEVICE constexpr int int4_blocks(Int4Build build) {
  return build == Int4Build::light || build == Int4Build::tall ? 2 : 1;
}

/// The K of its steps, in 64s.
constexpr int int4_wgmma_depth = 2;

/// Groups are `fine` if a step has several. Those have loops of their own, and for fewer widths.
TILEWORK_HOST_DEVICE constexpr Widths int4_widths(Int4Build build, bool fine) {
  switch (build) {
    case Int4Build::light: return fine ? Widths{16, 32, 16} : Widths{8, 32, 8};
    case Int4Build::slim: return fine ? Widths{64, 128, 64} : Widths{16, 128, 16};
    case Int4Build::wide: return fine ? Widths{64, 256, 64} : Widths{48, 256, 16};
    default: return fine ? Widths{64, 160, 32} : Widths{40, 160, 8};
  }
}

/// With so few tokens, it takes fewer instructions to scale each step's sums than its weights.
TILEWORK_HOST_DEVICE constexpr bool scales_sums(Int4Build build, bool fine, int width) {
  return build == Int4Build::light && !fine && width <= 16;
}

/// Two warps produce. Where they give up their registers, they must be of a whole warpgroup.
TILEWORK_HOST_DEVICE constexpr int int4_threads(Int4Build build, int warpgroups) {
  return (4 * warpgroups + (shares_multiprocessor(build) ? 2 : 4)) * warp_size;
}

/// The tokens come first, and their swizzle repeats after 1,024 bytes.
TILEWORK_HOST_DEVICE constexpr int int4_stage_bytes(FittedTile const& tile, Int4Stage const& weights) {
  return (tile.width * 2 * strip_depth * weights.depth + weights.bytes() + 1023) / 1024 * 1024;
}

/// The mma.sync kernels have 128 rows of weights, and these tokens, stages and blocks on a multiprocessor.
struct Int4SyncTile {
  int tokens, stages, blocks;
};
constexpr int int4_sync_rows = 128;
constexpr Int4SyncTile int4_sync_tiles[] = {{16, 6, 4}, {64, 4, 3}, {128, 4, 2}};

/// The most that their stage has of the weights, with its records padded so that it is a multiple of 128 bytes.
constexpr int int4_sync_weight_bytes = Int4Stage{int4_sync_rows / strip_rows, 48, 1, 32}.bytes();

}  // namespace tilework::detail
