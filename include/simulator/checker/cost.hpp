// What one warp-wide request costs: wavefronts in shared memory, and sectors in global memory.
#pragma once

#include <array>

#include "../results.hpp"
#include "../warp.hpp"

namespace tilework::simulator::detail {

/// The byte that each active lane starts at, counted from a boundary of the banks or the sectors.
struct Request {
  unsigned lanes = 0;
  std::array<std::uint64_t, warp_size> offsets;

  bool has(int lane) const { return (lanes >> lane & 1) != 0; }
};

constexpr int banks = 32;
constexpr int bank_bytes = 4;
constexpr int sector_bytes = 32;

/// Whether all active lanes that are `distance` apart, within aligned groups, ask for the same address.
inline bool pairs_up(Request const& request, int distance) {
  for (int lane = 0; lane < warp_size; ++lane) {
    int const partner = lane ^ distance;
    if (request.has(lane) && request.has(partner) && request.offsets[lane] != request.offsets[partner]) return false;
  }
  return true;
}

/// A request is served in phases, each for as many neighbouring lanes as move 128 bytes. A wide load whose lanes ask in
/// pairs fits twice as many into a phase.
inline int lanes_in_phase(Site const& site, Request const& request) {
  if (site.width <= bank_bytes) return warp_size;
  bool const paired = site.access == Access::load && (pairs_up(request, 1) || pairs_up(request, 2));
  return banks * bank_bytes / site.width * (paired ? 2 : 1);
}

/// A phase takes a wavefront for each different word in its busiest bank. In an atomic or a cp.async, lanes do
/// not share a word.
inline Cost shared_cost(Site const& site, Request const& request) {
  int const step = lanes_in_phase(site, request);
  int const unit =
      std::max(site.width, bank_bytes);  // a wide word fills neighbouring banks, and the first stands for all
  bool const shares_words = site.access != Access::atomic && site.access != Access::async_store;
  Cost cost{.requests = 1};
  for (int first = 0; first < warp_size; first += step) {
    std::array<int, banks> depth{};
    std::array<std::array<std::uint64_t, warp_size>, banks> words;
    int deepest = 0;
    for (int lane = first; lane < first + step; ++lane) {
      if (!request.has(lane)) continue;
      std::uint64_t const word = (request.offsets[lane] & -std::uint64_t(unit)) / bank_bytes;
      int& count = depth[word % banks];
      std::uint64_t* const seen = words[word % banks].data();
      if (!shares_words || std::find(seen, seen + count, word) == seen + count) seen[count++] = word;
      deepest = std::max(deepest, count);
    }
    cost.wavefronts += deepest;
    cost.conflicts += std::max(deepest - 1, 0);
  }
  return cost;
}

inline Cost global_cost(Request const& request) {
  std::array<std::uint64_t, warp_size> sectors;
  std::uint64_t* end = sectors.data();
  for_each_lane(request.lanes, [&](int lane) {
    std::uint64_t const sector = request.offsets[lane] / sector_bytes;
    if (std::find(sectors.data(), end, sector) == end) *end++ = sector;
  });
  return {.requests = 1, .sectors = end - sectors.data()};
}

inline Cost cost_of(Site const& site, Request const& request) {
  return site.space == Space::shared ? shared_cost(site, request) : global_cost(request);
}

}  // namespace tilework::simulator::detail
