// The blocks of a simulated launch, one after another, and the instructions at which their threads wait.
#pragma once

#include "dynamic_shared.hpp"
#include "observer.hpp"
#include "scheduler.hpp"
#include "thread_state.hpp"
#include "warp.hpp"

namespace tilework::simulator::detail {

/// `Observer` is `Unobserved` or the `Checker`.
template <class Observer>
class Block final : public Machine {
 public:
  Block(Grid const& grid, Observer& observer)
      : grid_(validated(grid)),
        observer_(observer),
        scheduler_(grid.threads),
        threads_(scheduler_.threads()),
        warps_((scheduler_.threads() + warp_size - 1) / warp_size) {
    running = this;
    if (__asan_poison_memory_region == nullptr) return;
    __asan_poison_memory_region(tilework_dynamic_shared + grid.shared_bytes, most_shared_bytes - grid.shared_bytes);
  }
  Block(Block const&) = delete;
  Block& operator=(Block const&) = delete;
  ~Block() {
    running = nullptr;
    if (__asan_poison_memory_region != nullptr)
      __asan_unpoison_memory_region(tilework_dynamic_shared, most_shared_bytes);
  }

  void run_grid() {
    gridDim = grid_.blocks;
    blockDim = grid_.threads;
    for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
      for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block();
      }
    }
  }

  /// Runs the simulator's own `work` in a thread. If it throws, the launch ends without unwinding the kernel, which may
  /// be in the middle of an expression that cannot throw.
  template <std::invocable Work>
  void outside_kernel(Work work) {
    observer_.leave_kernel();
    try {
      work();
      return observer_.enter_kernel(scheduler_.current(), scheduler_.fiber());
    } catch (...) {
      observer_.leave_kernel();
      scheduler_.fail();
    }
    scheduler_.fiber().leave();
  }

  void converge(WarpModel model, void* operands) override {
    outside_kernel([&] {
      if (unsigned const lanes = scheduler_.lanes(my_warp()); lanes != ~0U) {
        throw KernelError("a warp-wide instruction needs 32 lanes, but the block's last warp has " +
                          std::to_string(std::popcount(lanes)));
      }
      meet({"a warp-wide instruction", ~0U, model}, operands, 0);
    });
  }

  WarpValues exchange(char const* instruction, unsigned mask, std::uint64_t value) override {
    WarpValues result;
    outside_kernel([&] { meet({instruction, mask, nullptr}, &result, value); });
    return result;
  }

  unsigned active_lanes(int line) override {
    unsigned result = 0;
    outside_kernel([&] {
      warps_[my_warp()].ask_for_active_lanes(my_lane(), line, &result);
      scheduler_.wait();
    });
    return result;
  }

  Votes synchronize_block(bool vote) override {
    outside_kernel([&] {
      observer_.arrive();
      ++arriving_.threads;
      arriving_.yes += int(vote);
      try_barrier();
      scheduler_.wait();
    });
    return released_;
  }

  void copy_async(void* to, void const* from, int bytes, int valid_bytes) override {
    outside_kernel([&] {
      if (valid_bytes > 0) observer_.access(Access::async_load, from, valid_bytes);
      observer_.access(Access::async_store, to, bytes);
      me().copies.issue(to, from, bytes, valid_bytes);
    });
  }
  void commit_copies() override {
    outside_kernel([&] { me().copies.commit(); });
  }
  void wait_for_copies(int groups_left) override {
    outside_kernel(
        [&] { me().copies.wait(groups_left, [&](void* to, int bytes) { observer_.copy_landed(to, bytes); }); });
  }

  void atomically(void* address, int bytes, void (*change)(void*), void* context) override {
    outside_kernel([&] {
      observer_.access(Access::atomic, address, bytes);
      std::array<char, 16> before{};
      if (bytes > int(before.size())) throw KernelError("an atomic changes at most 16 bytes");
      std::memcpy(before.data(), address, bytes);
      change(context);
      std::memcmp(before.data(), address, bytes) == 0 ? count_poll(address) : count_progress();
    });
  }
  void fence() override {
    outside_kernel([&] { observer_.fence(); });
  }
  void poll(void const* address) override {
    outside_kernel([&] { count_poll(address); });
  }
  /// Something happened that a spinning thread may be waiting for.
  void count_progress() { ++progress_; }
  unsigned lanes_of(int warp) const { return scheduler_.lanes(warp); }

  void observe(Access access, void const* address, int bytes) override {
    outside_kernel([&] { observer_.access(access, address, bytes); });
  }
  void misaligned(void const* address, int bytes) override {
    outside_kernel([&] { observer_.misaligned(address, bytes); });
  }

  void* dynamic_shared_memory() override { return tilework_dynamic_shared; }
  int thread_number() const override { return scheduler_.current(); }
  int block_number() const override { return int(blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)); }

 private:
  int my_warp() const { return scheduler_.current() / warp_size; }
  int my_lane() const { return scheduler_.current() % warp_size; }
  ThreadState& me() { return threads_[scheduler_.current()]; }

  void run_block() {
    std::memset(tilework_dynamic_shared, 0xff, grid_.shared_bytes);  // a NaN in every floating-point type
    observer_.begin_block(block_number());
    scheduler_.run(run_thread, this, [this](int warp) { scheduler_.wake(warp, warps_[warp].answer_active_lanes()); });
    if (scheduler_.unfinished() > 0) report_deadlock();
    observer_.end_block();
  }

  static void run_thread(void* context) {
    Block& block = *static_cast<Block*>(context);
    block.outside_kernel([&block] {
      block.observer_.enter_kernel(block.scheduler_.current(), block.scheduler_.fiber());
      block.grid_.kernel(block.grid_.arguments);
      block.observer_.leave_kernel();
      block.finish_thread();
    });
  }

  /// Others may have been waiting for this thread alone.
  [[noreturn]] void finish_thread() {
    me().copies.forget();
    observer_.returned();
    scheduler_.finish();
    count_progress();
    for_each_lane(warps_[my_warp()].waiting(), [&](int lane) { try_instruction(my_warp(), lane); });
    try_barrier();
    scheduler_.fiber().leave();
  }

  void try_barrier() {
    if (arriving_.threads == 0 || arriving_.threads < scheduler_.unfinished()) return;
    released_ = std::exchange(arriving_, {});
    observer_.block_met();
    scheduler_.wake_all();
  }

  void meet(WarpInstruction const& instruction, void* operands, std::uint64_t value) {
    observer_.arrive();
    if ((instruction.mask >> my_lane() & 1) == 0) {
      stop(Problem::deadlock, scheduler_.current(),
           std::string(" calls ") + instruction.name + observer_.place_of(scheduler_.current()) +
               " with a mask that leaves it out");
    }
    warps_[my_warp()].arrive(my_lane(), instruction, operands, value);
    try_instruction(my_warp(), my_lane());
    scheduler_.wait();
  }

  void try_instruction(int warp, int lane) {
    unsigned const lanes = warps_[warp].needed_by(lane, scheduler_.unfinished_lanes(warp));
    if (warps_[warp].first_absent(lane, lanes) < warp_size) return;
    WarpInstruction const& instruction = warps_[warp].instruction(lane);
    unsigned const returned = instruction.mask & scheduler_.lanes(warp) & ~lanes;
    observer_.warp_met(warp, lanes, returned, instruction.name, instruction.model != nullptr);
    warps_[warp].run(lanes);
    scheduler_.wake(warp, lanes);
  }

  void count_poll(void const* address) {
    int const repeats = me().polls.repeats(address, progress_);
    if (repeats == 0) return;
    if (repeats < Polls::limit) return scheduler_.yield();
    observer_.arrive();
    stop(Problem::endless_spin, scheduler_.current(),
         " spins" + observer_.place_of(scheduler_.current()) +
             " and nothing changes; blocks run in order, so one can wait only for an earlier one",
         -1, me().polls.latest());
  }

  /// A barrier opens once all threads are at it, so some thread is at a warp-wide instruction.
  [[noreturn]] void report_deadlock() {
    int warp = 0;
    while (warps_[warp].waiting() == 0) ++warp;
    Warp const& stuck = warps_[warp];
    unsigned const unfinished = scheduler_.unfinished_lanes(warp);
    int const lane = std::countr_zero(stuck.waiting());
    int const absent = stuck.first_absent(lane, stuck.needed_by(lane, unfinished));
    int const thread = warp * warp_size + lane;
    int const other = warp * warp_size + absent;
    stop(Problem::deadlock, thread,
         std::string(" waits at ") + stuck.instruction(lane).name + observer_.place_of(thread) + ", but thread " +
             std::to_string(other) + " " +
             ((unfinished >> absent & 1) != 0 ? stuck.instead(lane, absent) + observer_.place_of(other)
                                              : "has returned"),
         other);
  }

  [[noreturn]] void stop(Problem problem, int thread, std::string const& what, int other = -1,
                         void const* address = nullptr) {
    std::string const message = "block " + std::to_string(block_number()) + ": thread " + std::to_string(thread) + what;
    observer_.stuck(problem, message, thread, other, address);
    throw KernelError(message);
  }

  Grid const& grid_;
  Observer& observer_;
  Scheduler scheduler_;
  std::vector<ThreadState> threads_;
  std::vector<Warp> warps_;
  Votes arriving_{};
  Votes released_{};
  int64_t progress_ = 0;
};

inline void run_unobserved(Grid const& grid) {
  if (checks_wanted) {
    throw std::logic_error("Checks: this launch was compiled without the flags of tilework::simulator_checks");
  }
  Unobserved nobody;
  Block(grid, nobody).run_grid();
}

}  // namespace tilework::simulator::detail
