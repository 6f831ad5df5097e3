// Whether TMA and wgmma can see a thread's write to shared memory: a proxy fence must come between them.
#pragma once

#include "clocks.hpp"

namespace tilework::simulator::detail {

/// The `fence.proxy.async`s of a cluster. An era ends at a barrier that orders everything without the clocks.
class ProxyFences {
 public:
  explicit ProxyFences(Clocks& clocks) : clocks_(clocks) {}

  void reset() { fences_.clear(); }

  /// `era` is the number of the era's first event.
  void add(int thread, std::uint64_t era) {
    fences_.resize(std::max<std::size_t>(fences_.size(), thread + 1));
    fences_[thread].push_back({clocks_.tick(thread), clocks_.known_to(thread), era});
  }

  /// Whether any thread has passed a fence after the write, which is the event `number`, and before now for `reader`.
  bool between(int writer, std::uint32_t time, std::uint64_t number, int reader, std::uint64_t era) const {
    auto const by = [&](int thread) {
      if (thread >= int(fences_.size())) return false;
      auto const last = std::find_if(fences_[thread].rbegin(), fences_[thread].rend(), [&](Fence const& fence) {
        return fence.era < era || clocks_.happened_before(thread, fence.time, reader);
      });
      if (last == fences_[thread].rend()) return false;
      return number < last->era || (thread == writer ? time <= last->time : Clocks::covers(last->known, writer, time));
    };
    if (by(writer) || by(reader)) return true;
    for (int thread = 0; thread < int(fences_.size()); ++thread) {
      if (by(thread)) return true;
    }
    return false;
  }

 private:
  struct Fence {
    std::uint32_t time;
    Clock known;
    std::uint64_t era;
  };

  Clocks& clocks_;
  std::vector<std::vector<Fence>> fences_;
};

}  // namespace tilework::simulator::detail
