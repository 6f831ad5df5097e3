// One block of a simulated kernel: a fiber for each thread, and the places where threads wait for one another.
#pragma once

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <deque>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "keywords.hpp"

namespace tilework::simulator {

/// A kernel did something that would hang or fail on a GPU.
class KernelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// One thread's cp.async copies. They land when they are waited for, so a missing wait cannot pass by luck.
class AsyncCopies {
 public:
  void issue(void* to, void const* from, int bytes, int valid_bytes) {
    Copy copy{to, {}, bytes, committed_};
    if (valid_bytes > 0) std::memcpy(copy.data.data(), from, valid_bytes);
    pending_.push_back(copy);
  }
  void commit() { ++committed_; }
  void wait(int groups_left) {
    for (; !pending_.empty() && pending_.front().group < committed_ - groups_left; pending_.pop_front()) {
      std::memcpy(pending_.front().to, pending_.front().data.data(), pending_.front().bytes);
    }
  }

 private:
  struct Copy {
    void* to;
    std::array<char, 16> data;
    int bytes;
    int64_t group;
  };
  std::deque<Copy> pending_;
  int64_t committed_ = 0;
};

/// Runs each thread until it waits, in turn. When a whole round moves none, the block is stuck and that is reported.
class Block final : public Machine {
 public:
  Block(std::function<void()> const& kernel, std::size_t shared_bytes)
      : kernel_(kernel),
        threads_(std::size_t(blockDim.x) * blockDim.y * blockDim.z),
        shared_((shared_bytes + sizeof(Line) - 1) / sizeof(Line)) {
    running = this;
  }
  Block(Block const&) = delete;
  Block& operator=(Block const&) = delete;
  ~Block() {
    threads_.clear();  // unwinds the fibers of a failed block while this machine is still current
    running = nullptr;
  }

  void run() {
    for (Thread& thread : threads_) thread.fiber = start(thread);
    for (int unfinished = count(); unfinished > 0;) {
      bool moved = false;
      for (current_ = 0; current_ < count(); ++current_) {
        Thread& thread = threads_[current_];
        if (thread.state != State::ready) continue;
        auto const number = unsigned(current_);
        threadIdx = {number % blockDim.x, number / blockDim.x % blockDim.y, number / blockDim.x / blockDim.y};
        thread.fiber = std::move(thread.fiber).resume();
        if (failure_) std::rethrow_exception(failure_);
        unfinished -= int(thread.state == State::finished);
        moved = true;
      }
      if (at_barrier_ > 0 && at_barrier_ == unfinished) {
        release_barrier();
      } else if (!moved) {
        throw KernelError(describe_deadlock());
      }
    }
  }

  void converge(WarpModel model, void* operands) override {
    Thread& me = threads_[current_];
    me.state = State::at_instruction;
    me.model = model;
    me.operands = operands;
    int const first = current_ / warp_size * warp_size;
    int const last = std::min(first + warp_size, count()) - 1;
    std::array<void*, warp_size> lanes{};
    for (int i = last; i >= first; --i) {
      if (threads_[i].state != State::at_instruction || threads_[i].model != model) return yield();
      lanes[i - first] = threads_[i].operands;
    }
    if (operands != nullptr && last - first + 1 < warp_size) {
      throw KernelError("a warp-wide instruction needs 32 lanes, but the block's last warp has " +
                        std::to_string(last - first + 1));
    }
    model(lanes.data());
    for (int i = first; i <= last; ++i) threads_[i].state = State::ready;
  }

  void synchronize_block() override {
    threads_[current_].state = State::at_barrier;
    ++at_barrier_;
    yield();
  }

  void copy_async(void* to, void const* from, int bytes, int valid_bytes) override {
    threads_[current_].copies.issue(to, from, bytes, valid_bytes);
  }
  void commit_copies() override { threads_[current_].copies.commit(); }
  void wait_for_copies(int groups_left) override { threads_[current_].copies.wait(groups_left); }
  void* dynamic_shared_memory() override { return shared_.data(); }
  int thread_number() const override { return current_; }
  int block_number() const override { return int(blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)); }

 private:
  enum class State { ready, at_barrier, at_instruction, finished };

  struct Thread {
    AsyncCopies copies;
    boost::context::fiber scheduler;
    boost::context::fiber fiber;
    State state = State::ready;
    WarpModel model = nullptr;
    void* operands = nullptr;
  };

  /// All bits set, which is a NaN in every floating-point type, so that a read before a write shows.
  struct alignas(128) Line {
    std::array<unsigned char, 128> bytes;
    Line() { bytes.fill(0xff); }
  };

  static constexpr std::size_t stack_bytes = std::size_t(256) << 10;

  int count() const { return int(threads_.size()); }

  boost::context::fiber start(Thread& thread) {
    auto const body = [this, &thread](boost::context::fiber&& scheduler) {
      thread.scheduler = std::move(scheduler);
      try {
        kernel_();
      } catch (boost::context::detail::forced_unwind const&) {
        throw;
      } catch (...) {
        failure_ = std::current_exception();
      }
      thread.state = State::finished;
      return std::move(thread.scheduler);
    };
    return {std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes), body};
  }

  void yield() {
    Thread& me = threads_[current_];
    me.scheduler = std::move(me.scheduler).resume();
  }

  void release_barrier() {
    for (Thread& thread : threads_) {
      if (thread.state == State::at_barrier) thread.state = State::ready;
    }
    at_barrier_ = 0;
  }

  std::string describe_deadlock() const {
    int waiting = 0;
    while (threads_[waiting].state != State::at_instruction) ++waiting;
    int absent = waiting / warp_size * warp_size;
    while (threads_[absent].state == State::at_instruction && threads_[absent].model == threads_[waiting].model)
      ++absent;
    State const state = threads_[absent].state;
    return "block " + std::to_string(block_number()) + ": thread " + std::to_string(waiting) +
           " waits at a warp-wide instruction, but thread " + std::to_string(absent) +
           (state == State::finished     ? " has returned"
            : state == State::at_barrier ? " waits at __syncthreads"
                                         : " waits at another");
  }

  std::function<void()> const& kernel_;
  std::vector<Thread> threads_;
  std::vector<Line> shared_;
  std::exception_ptr failure_;
  int current_ = 0;
  int at_barrier_ = 0;
};

inline void run_grid(std::function<void()> const& kernel, dim3 grid, dim3 block, std::size_t shared_bytes) {
  double const threads = double(block.x) * block.y * block.z;
  if (threads < 1 || threads > 1024) throw KernelError("launch: a block has from 1 to 1024 threads");
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) throw KernelError("launch: the grid has no blocks");
  if (Machine::running != nullptr) throw KernelError("launch: a kernel cannot start another");
  gridDim = grid;
  blockDim = block;
  for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) Block(kernel, shared_bytes).run();
    }
  }
}

}  // namespace detail
}  // namespace tilework::simulator
