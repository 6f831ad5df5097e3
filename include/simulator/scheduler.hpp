// Whose turn it is among the threads of a block. It knows nothing of why they wait.
#pragma once

#include <bit>
#include <deque>
#include <exception>
#include <vector>

#include "fiber.hpp"
#include "grid.hpp"

namespace tilework::simulator::detail {

/// A thread runs until it waits, and a warp until all its lanes do. An instruction that blocks calls `wait`, and
/// whichever thread completes it calls `wake`.
class Scheduler {
 public:
  explicit Scheduler(dim3 shape) : warps_((shape.x * shape.y * shape.z + warp_size - 1) / warp_size) {
    static thread_local std::deque<Fiber> pool;  // kept between launches, since mapping stacks is slow
    for (unsigned i = 0; i < shape.x * shape.y * shape.z; ++i) {
      if (i == pool.size()) pool.emplace_back(i);
      threads_.push_back({&pool[i], {i % shape.x, i / shape.x % shape.y, i / shape.x / shape.y}});
    }
  }

  int threads() const { return int(threads_.size()); }
  int unfinished() const { return unfinished_; }
  int current() const { return current_; }
  Fiber& fiber() const { return *threads_[current_].fiber; }
  /// The lanes that the block has in this warp.
  unsigned lanes(int warp) const {
    return threads() >= (warp + 1) * warp_size ? ~0U : (1U << threads() % warp_size) - 1;
  }
  unsigned unfinished_lanes(int warp) const { return warps_[warp].unfinished; }

  /// Runs `body(context)` in every thread, until none can go on. `stalled(warp)` is called when a warp has nothing more
  /// to run, and may wake lanes. Throws what a thread passed to `fail`.
  template <std::invocable<int> Stalled>
  void run(void (*body)(void*), void* context, Stalled stalled) {
    for (Thread const& thread : threads_) thread.fiber->restart(body, context);
    for (int warp = 0; warp < int(warps_.size()); ++warp) warps_[warp] = {lanes(warp), lanes(warp), 0};
    unfinished_ = threads();
    for (bool moved = true; moved;) {
      moved = false;
      for (int warp = 0; warp < int(warps_.size()); ++warp) {
        warps_[warp].ready |= std::exchange(warps_[warp].yielded, 0);
        while (warps_[warp].ready != 0) {
          run_thread(warp * warp_size + std::countr_zero(warps_[warp].ready));
          if (warps_[warp].ready == 0) stalled(warp);
          moved = true;
        }
      }
    }
  }

  /// Suspends the current thread until it is woken, which may have happened already.
  void wait() const { fiber().suspend(); }
  void wake(int warp, unsigned lanes) { warps_[warp].ready |= lanes; }
  void wake_all() {
    for (Warp& warp : warps_) warp.ready = warp.unfinished;
  }
  /// Suspends the current thread until every warp has had a turn.
  void yield() {
    warps_[current_ / warp_size].yielded |= 1U << current_ % warp_size;
    wait();
  }
  /// Counts the current thread as finished. It must then leave its fiber.
  void finish() {
    warps_[current_ / warp_size].unfinished &= ~(1U << current_ % warp_size);
    --unfinished_;
  }
  /// From a `catch` in a thread: ends the block as soon as the thread leaves its fiber.
  void fail() { failure_ = std::current_exception(); }

 private:
  struct Thread {
    Fiber* fiber;
    uint3 index;
  };
  struct Warp {
    unsigned unfinished;
    unsigned ready;
    unsigned yielded;
  };

  void run_thread(int thread) {
    warps_[thread / warp_size].ready &= ~(1U << thread % warp_size);
    current_ = thread;
    threadIdx = threads_[thread].index;
    fiber().resume();
    if (failure_) std::rethrow_exception(failure_);
  }

  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::exception_ptr failure_;
  int current_ = 0;
  int unfinished_ = 0;
};

}  // namespace tilework::simulator::detail
