// The observer that checks a launch. `observer.hpp` says what a block tells it.
#pragma once

#include "../block.hpp"
#include "accesses.hpp"

namespace tilework::simulator::detail {

/// The addresses that the hooks pass over: the stack while a kernel's code runs, and otherwise all.
struct Unwatched {
  std::uintptr_t begin = 0;
  std::uintptr_t bytes = UINTPTR_MAX;

  bool holds(void const* address) const { return std::uintptr_t(address) - begin < bytes; }
};
constinit inline thread_local Unwatched unwatched;

class Checker {
 public:
  static constinit inline thread_local Checker* active = nullptr;

  explicit Checker(Inspection& inspection)
      : inspection_(inspection),
        reporter_(inspection),
        requests_(inspection),
        accesses_(inspection, reporter_, requests_) {
    if (active != nullptr) throw std::logic_error("Checks: this host thread has one already");
    active = this;
    checks_wanted = true;
  }
  Checker(Checker const&) = delete;
  Checker& operator=(Checker const&) = delete;
  ~Checker() {
    active = nullptr;
    checks_wanted = false;
  }

  void run(Grid const& grid) {
    Block<Checker> block(grid, *this);
    block_ = &block;
    threads_.resize(std::size_t(grid.threads.x) * grid.threads.y * grid.threads.z);
    accesses_.begin_launch(grid.shared_bytes, {Region{std::uintptr_t(&block), sizeof(block), {}},
                                               Region{std::uintptr_t(grid.arguments), grid.argument_bytes, {}}});
    constants_ = accesses_.constants();
    ++inspection_.launches;
    saw_instrumented_code_ = false;
    try {
      block.run_grid();
    } catch (...) {
      requests_.close_all();
      throw;
    }
    if (saw_instrumented_code_) return;
    throw std::logic_error(
        "Checks: the kernel is empty, or was compiled without the flags of tilework::simulator_checks");
  }

  /// An access by instrumented code, of `bytes` in words of `width`.
  void hook(Access access, void const* pointer, std::size_t bytes, int width, bool is_volatile) {
    saw_instrumented_code_ = true;
    if (!constants_.holds(std::uintptr_t(pointer))) look_at(access, pointer, bytes, width, is_volatile);
  }

  void enter_kernel(int thread, Fiber const& fiber) {
    thread_ = thread;
    fiber_ = &fiber;
    unwatched = stack();
  }
  static void leave_kernel() { unwatched = {}; }

  void begin_block(int block) {
    std::fill(threads_.begin(), threads_.end(), Thread{});
    reporter_.begin_block(block);
    accesses_.begin_block(int(threads_.size()));
  }
  void end_block() { requests_.close_all(); }

  void access(Access access, void const* pointer, int bytes) {
    auto const address = std::uintptr_t(pointer);
    Target const target = stack().holds(pointer) ? Target{} : accesses_.target_of(address, bytes);
    if (target.space == Space::registers && access != Access::matrix_load && access != Access::async_store) return;
    accesses_.check(thread_, CallStack(*fiber_), {target, access, address, bytes, access == Access::atomic});
  }

  void misaligned(void const* pointer, int bytes) {
    auto const address = std::uintptr_t(pointer);
    arrive();
    reporter_.stop(Problem::misaligned, party(thread_), "copy", bytes, accesses_.target_of(address, bytes).region,
                   address, misalignment(address, bytes));
  }

  void copy_landed(void const* pointer, int bytes) { accesses_.copy_landed(std::uintptr_t(pointer), bytes); }
  void fence() { accesses_.fence(thread_); }
  void returned() { threads_[thread_] = {nullptr, true}; }

  void arrive() {
    CallStack const stack(*fiber_);
    std::uint64_t const hash = stack.hash();
    Place const*& place = places_[hash];
    if (place == nullptr) place = &stack.place(hash);
    threads_[thread_].place = place;
  }

  void warp_met(int warp, unsigned lanes, unsigned returned, char const* name, bool aligned) {
    meeting_.clear();
    for_each_lane(lanes, [&](int lane) { meeting_.push_back(warp * warp_size + lane); });
    if (returned != 0) report_missed(name, warp * warp_size + std::countr_zero(returned));
    if (aligned) check_same_place(name);
    accesses_.warp_met(meeting_, aligned);
    if ((lanes | returned) == block_->lanes_of(warp)) requests_.close(warp);
  }

  void block_met() {
    meeting_.clear();
    int gone = -1;
    for (int thread = 0; thread < int(threads_.size()); ++thread) {
      if (!threads_[thread].has_returned) meeting_.push_back(thread);
      if (threads_[thread].has_returned && gone < 0) gone = thread;
    }
    if (gone >= 0) report_missed("__syncthreads", gone);
    check_same_place("__syncthreads");
    accesses_.block_met();
    requests_.close_all();
  }

  std::string place_of(int thread) const { return party(thread).at(); }
  void stuck(Problem problem, std::string const& message, int thread, int other, void const* address) {
    reporter_.add(problem, party(thread), other < 0 ? Party{} : party(other), std::uintptr_t(address), message);
  }

 private:
  struct Thread {
    Place const* place = nullptr;  ///< of its latest wait
    bool has_returned = false;
  };

  Unwatched stack() const { return {std::uintptr_t(fiber_->bottom()), Fiber::stack_bytes}; }
  Party party(int thread) const { return {thread, threads_[thread].place}; }

  __attribute__((noinline)) void look_at(Access access, void const* pointer, std::size_t bytes, int width,
                                         bool is_volatile) {
    auto const address = std::uintptr_t(pointer);
    Target const target = accesses_.target_of(address, width);
    if (target.space == Space::registers) return;
    if (is_volatile) access == Access::load ? block_->poll(pointer) : block_->count_progress();
    block_->outside_kernel([&] {
      // A volatile store counts as the setting of a flag only after a fence; otherwise it is data.
      bool const strong = is_volatile && (access == Access::load || accesses_.has_fenced(thread_));
      for (std::size_t done = 0; done < bytes; done += width) {
        accesses_.check(thread_, CallStack(*fiber_), {target, access, address + done, width, strong});
      }
    });
  }

  void report_missed(char const* instruction, int gone) {
    if (inspection_.options.allow_early_return) return;
    Party const one = party(meeting_[0]);
    reporter_.report(Problem::missed_barrier, one, party(gone), 0, [&] {
      return one.name() + " waits at " + instruction + one.at() + ", but " + party(gone).name() +
             " has returned; if that is meant, set allow_early_return";
    });
  }

  void check_same_place(char const* instruction) {
    Party const one = party(meeting_[0]);
    for (int const thread : meeting_) {
      Party const other = party(thread);
      if (other.place == one.place) continue;
      return reporter_.report(Problem::divergent_barrier, one, other, 0, [&] {
        return one.name() + " reaches " + instruction + one.at() + ", but " + other.name() + " reaches " +
               (other.where() == one.where() ? "it through other calls" : "another" + other.at());
      });
    }
  }

  Inspection& inspection_;
  Reporter reporter_;
  Requests requests_;
  Accesses accesses_;
  Block<Checker>* block_ = nullptr;
  Region constants_;
  std::vector<Thread> threads_;
  std::vector<int> meeting_;
  std::unordered_map<std::uint64_t, Place const*> places_;
  Fiber const* fiber_ = nullptr;
  int thread_ = 0;
  bool saw_instrumented_code_ = false;
};

}  // namespace tilework::simulator::detail
