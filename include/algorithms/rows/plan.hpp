// How many threads and blocks share a row, and how much of it they hold in shared memory.
#pragma once

#include "../parts/divisor.hpp"
#include "../parts/min_max.hpp"
#include "../runtime/device.hpp"
#include "sources.hpp"

namespace tilework::detail::rows {

constexpr int most_threads = 256;
constexpr int most_cluster = 8;
/// Three blocks leave a thread 80 registers, which two vectors of two misaligned sources need.
constexpr int resident_blocks = 3;

/// What a plan depends on. The number of rows is no part of it, so a row's bits do not depend on the other rows.
struct RowProblem {
  int vectors = 0;        ///< of a row
  int holds = 0;          ///< the arrays that the operation keeps in shared memory
  int inputs = 0;         ///< the arrays that it reads
  int streams = 0;        ///< those of them that differ from row to row
  int64_t row_bytes = 0;  ///< of the streams together
  bool aligned = false;
};

/// A row's team is a part of a warp, or a whole block or cluster.
struct RowPlan {
  Divisor team;      ///< its threads
  int teams;         ///< of a block
  int cluster_bits;  ///< log2 of its blocks
  int slots;         ///< the vectors of each held array that a thread keeps
  int ahead;         ///< a team brings the row that is this far after its own into the L2; 0 for none

  TILEWORK_HOST_DEVICE constexpr int cluster() const { return 1 << cluster_bits; }
  constexpr int threads() const { return team * teams >> cluster_bits; }
  /// The values that a reduction passes through shared memory: one from each warp of the team.
  TILEWORK_HOST_DEVICE constexpr int partials() const { return int(team) >> 5; }
  /// In units of 16 bytes: two mbarriers and two sets of partials. The slots follow at a multiple of 128 bytes.
  TILEWORK_HOST_DEVICE constexpr int team_words() const { return (2 * partials() + 8) & ~7; }
  constexpr int shared_bytes(int holds) const { return 16 * (team_words() + holds * slots * threads()); }
};

/// Takes the smallest team whose threads get few enough vectors. More for each thread spread the cost of its set-up and
/// its reductions, and fewer keep a warp's accesses together. The numbers are from timings on an H200.
inline RowPlan plan_rows(RowProblem const& problem, DeviceDescription const& device) {
  int const room = device.shared_bytes / (resident_blocks * most_threads * 16) / max(problem.holds, 1);
  int const of_large_teams = problem.streams < 2 ? 16 : problem.aligned ? 13 : 17;
  auto const most_vectors = [&](int team) {
    int const wanted = team < 8 ? 4 : team < 16 ? 8 : team < 96 ? 12 : of_large_teams;
    return min(wanted, max(room, 1));
  };
  int const largest = most_threads * (device.architecture >= 90 ? most_cluster : 1);
  int team = problem.aligned ? 1 : least_misaligned_lanes;
  // After 64 come 96, 128, 192, 256 and so on, whose blocks all fill a multiprocessor.
  while (team < largest && team * most_vectors(team) < problem.vectors)
    team += team < 64 ? team : team % 3 == 0 ? team / 3 : team / 2;
  int cluster_bits = 0;
  while (team > most_threads << cluster_bits) ++cluster_bits;

  // While a block waits for weights it leaves the memory idle, so it asks for a later row first. With a second stream
  // that costs more than it gains.
  constexpr int64_t distance = 3 << 20;
  bool const prefetches = problem.streams == 1 && problem.inputs > 1 && problem.row_bytes <= distance;
  return {Divisor(team), team <= warp_size ? 2 * warp_size / team : 1, cluster_bits,
          min(ceil_div(problem.vectors, team), room), prefetches ? int(distance / problem.row_bytes) : 0};
}

}  // namespace tilework::detail::rows
