// Which accesses of a block happen before which: a vector clock for each thread.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tilework::simulator::detail {

/// For each thread, the latest of its times that is known to be past. Threads that met share one; null knows nothing.
/// After the threads come the barriers, whose times are their phases.
using Clock = std::shared_ptr<std::vector<std::uint32_t> const>;

/// Any way to synchronise is `meet`, for threads that wait for one another, or `release` and `acquire` through a
/// `Clock` that belongs to a flag or a barrier in memory.
class Clocks {
 public:
  void reset(int threads) {
    threads_.assign(threads, {});
    barriers_.clear();
  }

  /// The time of an access that `thread` makes now.
  std::uint32_t stamp(int thread) {
    threads_[thread].has_news = true;
    return threads_[thread].time;
  }

  /// Whether what `earlier` did at `time` is sure to be past for `thread`.
  bool happened_before(int earlier, std::uint32_t time, int thread) const {
    return earlier == thread || covers(threads_[thread].known, earlier, time);
  }
  static bool covers(Clock const& clock, int earlier, std::uint32_t time) {
    return clock != nullptr && earlier < int(clock->size()) && (*clock)[earlier] >= time;
  }
  Clock const& known_to(int thread) const { return threads_[thread].known; }

  /// A stamp that is earlier than all that follow.
  std::uint32_t tick(int thread) {
    threads_[thread].has_news = true;
    return threads_[thread].time++;
  }

  void meet(std::span<int const> threads) {
    Clock const& first = threads_[threads[0]].known;
    auto const adds_nothing = [&](int thread) { return !threads_[thread].has_news && threads_[thread].known == first; };
    if (std::all_of(threads.begin(), threads.end(), adds_nothing)) return;
    Clock const joined = past_of(threads);
    for (int const thread : threads) {
      threads_[thread].known = joined;
      threads_[thread].has_news = false;
    }
  }

  /// All that is past for `thread`, without what it does from now on.
  Clock release(int thread) { return past_of({&thread, 1}); }
  /// Threads that knew the same before share a clock afterwards too.
  void acquire(int thread, Clock const& clock) {
    Clock& known = threads_[thread].known;
    if (known != last_join_[0] || clock != last_join_[1]) last_join_ = {known, clock, join(known, clock)};
    known = last_join_[2];
  }

  /// What stands for a thread in the stamp of a write that a barrier's phase completes.
  int index_of_barrier(int key) const { return int(threads_.size()) + key; }
  void release_to(int thread, int key) {
    std::vector<std::uint32_t>& gathered = barrier(key).gathered;
    if (threads_[thread].known != nullptr) raise(gathered, *threads_[thread].known);
    gathered[thread] = threads_[thread].time++;
  }
  void complete(int key, int phase) {
    barrier(key).gathered[index_of_barrier(key)] = phase + 1;
    barrier(key).completed = std::make_shared<std::vector<std::uint32_t>>(barrier(key).gathered);
  }
  void acquire_from(int thread, int key) { acquire(thread, barrier(key).completed); }

  static Clock join(Clock const& a, Clock const& b) {
    if (a == nullptr || b == nullptr || a == b) return a == nullptr ? b : a;
    auto joined = std::make_shared<std::vector<std::uint32_t>>(*a);
    raise(*joined, *b);
    return joined;
  }

 private:
  struct Thread {
    Clock known;
    std::uint32_t time = 1;
    bool has_news = false;  ///< accesses that `known` does not cover
  };

  struct Barrier {
    std::vector<std::uint32_t> gathered;
    Clock completed;
  };

  Barrier& barrier(int key) {
    while (int(barriers_.size()) <= key)
      barriers_.push_back({std::vector<std::uint32_t>(threads_.size() + barriers_.size() + 1), nullptr});
    return barriers_[key];
  }

  static void raise(std::vector<std::uint32_t>& times, std::vector<std::uint32_t> const& others) {
    if (times.size() < others.size()) times.resize(others.size());
    for (std::size_t i = 0; i < others.size(); ++i) times[i] = std::max(times[i], others[i]);
  }

  Clock past_of(std::span<int const> threads) {
    auto times = std::make_shared<std::vector<std::uint32_t>>(threads_.size());
    void const* last = nullptr;
    for (int const thread : threads) {
      Clock const& known = threads_[thread].known;
      if (known != nullptr && known.get() != last) raise(*times, *known);
      last = known.get();
    }
    for (int const thread : threads) (*times)[thread] = threads_[thread].time++;
    return times;
  }

  std::vector<Thread> threads_;
  std::vector<Barrier> barriers_;
  std::array<Clock, 3> last_join_;  // two clocks and their join
};

}  // namespace tilework::simulator::detail
