// The blocks of a simulated launch, one after another, and the instructions at which their threads wait.
#pragma once

#include "dynamic_shared.hpp"
#include "observer.hpp"
#include "scheduler.hpp"
#include "thread_state.hpp"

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
      me().operands = &result;
      me().value = line;
      warps_[my_warp()].asking_who_is_active |= my_bit();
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
  struct Warp {
    unsigned waiting = 0;
    unsigned asking_who_is_active = 0;
  };

  int my_warp() const { return scheduler_.current() / warp_size; }
  unsigned my_bit() const { return 1U << scheduler_.current() % warp_size; }
  ThreadState& me() { return threads_[scheduler_.current()]; }
  ThreadState& state(int warp, int lane) { return threads_[warp * warp_size + lane]; }

  void run_block() {
    std::memset(tilework_dynamic_shared, 0xff, grid_.shared_bytes);  // a NaN in every floating-point type
    observer_.begin_block(block_number());
    scheduler_.run(run_thread, this, [this](int warp) { answer_active_lanes(warp); });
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
    for_each_lane(warps_[my_warp()].waiting, [&](int lane) { try_instruction(my_warp(), lane); });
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
    if ((instruction.mask & my_bit()) == 0) {
      stop(Problem::deadlock, scheduler_.current(),
           std::string(" calls ") + instruction.name + observer_.place_of(scheduler_.current()) +
               " with a mask that leaves it out");
    }
    me().instruction = instruction;
    me().operands = operands;
    me().value = value;
    warps_[my_warp()].waiting |= my_bit();
    try_instruction(my_warp(), scheduler_.current() % warp_size);
    scheduler_.wait();
  }

  /// The lanes that this lane's instruction waits for. Only a model cannot do without those that have returned.
  unsigned needed_by(int warp, int lane) {
    WarpInstruction const& instruction = state(warp, lane).instruction;
    return instruction.model != nullptr ? ~0U : instruction.mask & scheduler_.unfinished_lanes(warp);
  }

  /// The waiting lanes that are at the same instruction as this one.
  unsigned together_with(int warp, int lane) {
    unsigned lanes = 0;
    for_each_lane(warps_[warp].waiting, [&](int other) {
      lanes |= unsigned(state(warp, other).instruction.same_as(state(warp, lane).instruction)) << other;
    });
    return lanes;
  }

  void try_instruction(int warp, int lane) {
    unsigned const lanes = needed_by(warp, lane);
    if ((lanes & ~warps_[warp].waiting) != 0 || (lanes & ~together_with(warp, lane)) != 0) return;
    WarpInstruction const& instruction = state(warp, lane).instruction;
    unsigned const returned = instruction.mask & scheduler_.lanes(warp) & ~lanes;
    observer_.warp_met(warp, lanes, returned, instruction.name, instruction.model != nullptr);
    if (instruction.model != nullptr) {
      std::array<void*, warp_size> operands;
      for (int i = 0; i < warp_size; ++i) operands[i] = state(warp, i).operands;
      instruction.model(operands.data());
    } else {
      WarpValues all{lanes, {}};
      for (int i = 0; i < warp_size; ++i) all.values[i] = (lanes >> i & 1) != 0 ? state(warp, i).value : ~0ULL;
      for_each_lane(lanes, [&](int i) { *static_cast<WarpValues*>(state(warp, i).operands) = all; });
    }
    warps_[warp].waiting &= ~lanes;
    scheduler_.wake(warp, lanes);
  }

  /// Answers the lanes on the earliest line, which a GPU would let catch up with the others.
  void answer_active_lanes(int warp) {
    unsigned& asking = warps_[warp].asking_who_is_active;
    std::uint64_t line = ~0ULL;
    unsigned lanes = 0;
    for_each_lane(asking, [&](int lane) { line = std::min(line, state(warp, lane).value); });
    for_each_lane(asking, [&](int lane) { lanes |= unsigned(state(warp, lane).value == line) << lane; });
    for_each_lane(lanes, [&](int lane) { *static_cast<unsigned*>(state(warp, lane).operands) = lanes; });
    asking &= ~lanes;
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
    while (warps_[warp].waiting == 0) ++warp;
    int const lane = std::countr_zero(warps_[warp].waiting);
    int const absent = std::countr_zero(needed_by(warp, lane) & ~together_with(warp, lane));
    int const thread = warp * warp_size + lane;
    int const other = warp * warp_size + absent;
    WarpInstruction const& mine = threads_[thread].instruction;
    WarpInstruction const& theirs = threads_[other].instruction;
    std::string instead = "waits at __syncthreads";
    if ((warps_[warp].waiting >> absent & 1) != 0) {
      bool const same_name = std::strcmp(mine.name, theirs.name) == 0;
      instead = !same_name ? std::string("waits at ") + theirs.name
                           : (mine.mask == theirs.mask ? "waits at another" : "gives another mask");
    }
    instead =
        (scheduler_.unfinished_lanes(warp) >> absent & 1) != 0 ? instead + observer_.place_of(other) : "has returned";
    stop(Problem::deadlock, thread,
         std::string(" waits at ") + mine.name + observer_.place_of(thread) + ", but thread " + std::to_string(other) +
             " " + instead,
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
