// Which accesses of a block happen before which: a vector clock for each thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tilework::simulator::detail {

/// For each thread, the latest of its times that is known to be past. Threads that met share one; null knows nothing.
using Clock = std::shared_ptr<std::vector<std::uint32_t> const>;

/// Any way to synchronise is `meet`, for threads that wait for one another, or `release` and `acquire` through a
/// `Clock` that belongs to a flag or a barrier in memory.
class Clocks {
 public:
  void reset(int threads) { threads_.assign(threads, {}); }

  /// The time of an access that `thread` makes now.
  std::uint32_t stamp(int thread) {
    threads_[thread].has_news = true;
    return threads_[thread].time;
  }

  /// Whether what `earlier` did at `time` is sure to be past for `thread`.
  bool happened_before(int earlier, std::uint32_t time, int thread) const {
    Clock const& known = threads_[thread].known;
    return earlier == thread || (known != nullptr && (*known)[earlier] >= time);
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
  void acquire(int thread, Clock const& clock) { threads_[thread].known = join(threads_[thread].known, clock); }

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

  static void raise(std::vector<std::uint32_t>& times, std::vector<std::uint32_t> const& others) {
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = std::max(times[i], others[i]);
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
};

}  // namespace tilework::simulator::detail
