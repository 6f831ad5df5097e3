// Puts the accesses of a warp's lanes, which run one after another here, back into the requests that a GPU makes.
#pragma once

#include "../checks.hpp"
#include "cost.hpp"

namespace tilework::simulator::detail {

/// Between two meetings of a warp, the n-th accesses of its lanes at a site are one request. Where some lanes came less
/// often, nothing tells which turns they skipped: each of their accesses joins, in order, the request that it adds
/// least to.
class Requests {
 public:
  explicit Requests(Inspection& inspection) : inspection_(inspection) {}

  void set_warps(int warps) { logs_.resize(warps); }

  /// `record` is the access's index in the trace, if there is one.
  void add(int thread, int site, std::uint64_t offset, std::size_t record) {
    logs_[thread / warp_size].push_back({site, thread % warp_size, {offset, record}});
  }

  /// The warp's lanes are together again.
  void close(int warp) {
    if (logs_[warp].empty()) return;
    by_site_.resize(inspection_.sites.size());
    for (Logged const& logged : logs_[warp]) {
      Lanes& lanes = by_site_[logged.site];
      if (lanes.most == 0) touched_.push_back(logged.site);
      lanes.items[logged.lane].push_back(logged.item);
      lanes.most = std::max(lanes.most, lanes.items[logged.lane].size());
    }
    for (int const site : touched_) group(inspection_.sites[site], by_site_[site]);
    touched_.clear();
    logs_[warp].clear();
  }

  void close_all() {
    for (int warp = 0; warp < int(logs_.size()); ++warp) close(warp);
  }

 private:
  struct Item {
    std::uint64_t offset;
    std::size_t record;
  };
  struct Logged {
    int site;
    int lane;
    Item item;
  };
  struct Lanes {
    std::array<std::vector<Item>, warp_size> items;
    std::size_t most = 0;
  };

  /// The most turns in a row that a lane is taken to have skipped, which bounds the search.
  static constexpr std::size_t longest_skip = 16;

  void group(Site& site, Lanes& lanes) {
    std::size_t const count = std::exchange(lanes.most, 0);
    requests_.resize(std::max(requests_.size(), count));
    for (std::size_t turn = 0; turn < count; ++turn) requests_[turn].lanes = 0;
    for (int lane = 0; lane < warp_size; ++lane) {
      if (lanes.items[lane].size() != count) continue;
      for (std::size_t turn = 0; turn < count; ++turn) join(turn, lane, lanes.items[lane][turn]);
      lanes.items[lane].clear();
    }
    bool diverged = false;
    for (int lane = 0; lane < warp_size; ++lane) {
      std::size_t turn = 0;
      std::size_t left = lanes.items[lane].size();
      for (Item const& item : lanes.items[lane]) {
        turn = cheapest_turn(site, lane, item, turn, std::min(count - left--, turn + longest_skip));
        join(turn++, lane, item);
        diverged = true;
      }
      lanes.items[lane].clear();
    }
    for (std::size_t turn = 0; turn < count; ++turn) site += cost_of(site, requests_[turn]);
    if (diverged) site.diverged += int64_t(count);
    first_request_ += int64_t(count);
  }

  std::size_t cheapest_turn(Site const& site, int lane, Item const& item, std::size_t first, std::size_t last) const {
    std::size_t best = first;
    int64_t least = INT64_MAX;
    for (std::size_t turn = first; turn <= last && least > 0; ++turn) {
      Request request = requests_[turn];
      Cost const without = cost_of(site, request);
      request.lanes |= 1U << lane;
      request.offsets[lane] = item.offset;
      Cost const with = cost_of(site, request);
      int64_t const added = with.conflicts - without.conflicts + with.sectors - without.sectors;
      if (added < least) best = turn;
      least = std::min(least, added);
    }
    return best;
  }

  void join(std::size_t turn, int lane, Item const& item) {
    requests_[turn].lanes |= 1U << lane;
    requests_[turn].offsets[lane] = item.offset;
    if (inspection_.options.trace) inspection_.trace[item.record].request = first_request_ + int64_t(turn);
  }

  Inspection& inspection_;
  std::vector<std::vector<Logged>> logs_;
  std::vector<Lanes> by_site_;
  std::vector<int> touched_;
  std::vector<Request> requests_;
  int64_t first_request_ = 0;
};

}  // namespace tilework::simulator::detail
