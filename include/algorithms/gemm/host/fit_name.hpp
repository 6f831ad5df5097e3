// Reads the fit that a kernel's name asks for, such as `sm90_bf16_184x128x64_5_tn_align8_swapped_cluster1x2x1`.
#pragma once

#include <cstdio>

#include "fit.hpp"
#include "problem.hpp"

namespace tilework::detail {

/// A fit with its tile's shape, its stages, its cluster and its schedule.
struct NamedFit {
  Fit fit;
  bool swapped;
};

/// The fit of the `open` kernel that has this name, if there is one. A tile or cluster that it cannot have is refused.
[[gnu::cold]] inline std::optional<NamedFit> fit_named(std::string const& name, GemmKernel const& open) {
  auto const has = [&](char const* word) { return name.find(word) != std::string::npos; };
  NamedFit named{{.build = build_of(open), .streams = has("_streamk")}, has("_swapped")};
  FittedTile& tile = named.fit.tile;
  ClusterShape& cluster = named.fit.cluster;
  int rows = 0;
  if (!has("_cluster") ||
      std::sscanf(name.c_str(), "sm90_%*[^_]_%4dx%4dx%*3d_%4d", &rows, &tile.width, &tile.stages) != 3 ||
      std::sscanf(name.c_str() + name.find("_cluster"), "_cluster%2dx%2dx%2d", &cluster.rows, &cluster.columns,
                  &cluster.depth) != 3)
    return {};
  if (open.promotion != Promotion::none && named.swapped != open.swapped) return {};
  if (named.swapped) std::swap(rows, tile.width), std::swap(cluster.rows, cluster.columns);
  tile.blocks = blocks_of(named.fit.build);
  tile.teams = has("_pingpong") ? 2 : 1;
  tile.warpgroups = 1;
  GemmKernel described = named.fit.describe(open, open.order_c, named.swapped);
  described.block_m = rows;
  if ((named.swapped ? described.transposed() : described).name() != name) return {};

  auto const require = [&](bool holds, std::string const& rule) {
    if (!holds) refuse_gemm(name + " is not possible: " + rule);
  };
  Build const build = named.fit.build;
  int const own_rows = tile.blocks * chunk_side;
  bool const may_have_two = build != Build::light && tile.teams == 1;
  bool const stacks = may_have_two && build != Build::triple;
  int const beside = may_have_two && !stacks ? 2 : 1;
  require(open.promotion == Promotion::none || tile.teams == 1, "a scaled kernel has no ping-pong");
  require(tile.teams == 1 || build != Build::light, "a light kernel has one warpgroup, and so no ping-pong");
  require(rows == own_rows || (stacks && rows == 2 * own_rows),
          std::string("its tile's ") + (named.swapped ? "N" : "M") + " must be " + std::to_string(own_rows) +
              (stacks ? " or " + std::to_string(2 * own_rows) : ""));
  auto const [narrowest, widest, step] = widths_of(open);
  require(tile.width % (step * beside) == 0 && narrowest * beside <= tile.width && tile.width <= widest * beside,
          std::string("its tile's ") + (named.swapped ? "M" : "N") + " must be a multiple of " +
              std::to_string(step * beside) + " from " + std::to_string(narrowest * beside) + " to " +
              std::to_string(widest * beside));
  tile.warpgroups = rows / own_rows * beside;
  tile.width /= beside;
  require(2 <= tile.stages && tile.stages <= most_fitted_stages, "it must have 2 to 32 stages");
  require(
      cluster.rows > 0 && cluster.columns > 0 && cluster.depth > 0 && 8 % cluster.tiles() == 0 && cluster.blocks() <= 8,
      "a cluster has at most 8 blocks, and along M and N a power of two");
  require(cluster.depth == 1 || (tile.teams == 1 && !named.fit.streams),
          "a cluster that splits K has one tile, and so neither ping-pong nor stream-K");
  return named;
}

/// The fit of the wide kernel that is a preset's tiling. One of 256 rows is had by swapping the operands.
inline NamedFit fit_of_preset(GemmKernel const& preset) {
  bool const swapped = preset.block_m > 2 * chunk_side;
  GemmKernel const own = swapped ? preset.transposed() : preset;
  int const width = max(own.block_n, widths_of(Build::wide, own.order_b == Order::n).narrowest);
  FittedTile tile{own.block_m / chunk_side, 1, 1, width};
  tile.stages = own.stages * (own.block_m + own.block_n) * own.block_k * 2 / tile.stage_bytes();
  return {{.tile = tile, .cluster = {swapped ? 1 : preset.cluster_m, swapped ? preset.cluster_m : 1}}, swapped};
}

}  // namespace tilework::detail
