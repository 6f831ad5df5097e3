// The observer that checks a launch. `observer.hpp` says what a block tells it.
#pragma once

#include "memory_map.hpp"
#include "reporter.hpp"
#include "requests.hpp"
#include "shadow.hpp"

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
      : inspection_(inspection), reporter_(inspection), requests_(inspection), memory_(Memory::of_this_thread()) {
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
    own_ = {Region{std::uintptr_t(&block), sizeof(block), {}},
            Region{std::uintptr_t(grid.arguments), grid.argument_bytes, {}}};
    threads_.resize(std::size_t(grid.threads.x) * grid.threads.y * grid.threads.z);
    memory_.map.set_dynamic_bytes(grid.shared_bytes);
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
  __attribute__((noinline)) void hook(Access access, void const* pointer, std::size_t bytes, int width,
                                      bool is_volatile) {
    saw_instrumented_code_ = true;
    auto const address = std::uintptr_t(pointer);
    Target const target = target_of(address, width);
    if (target.space == Space::registers) return;
    if (is_volatile) access == Access::load ? block_->poll(pointer) : block_->count_progress();
    block_->outside_kernel([&] {
      // A volatile store counts as the setting of a flag only after a fence; otherwise it is data.
      bool const strong = is_volatile && (access == Access::load || me().fenced != nullptr);
      for (std::size_t done = 0; done < bytes; done += width) check(target, access, address + done, width, strong);
    });
  }

  void enter_kernel(int thread, Fiber const& fiber) {
    thread_ = thread;
    stack_ = CallStack(fiber);
    unwatched = {std::uintptr_t(fiber.bottom()), Fiber::stack_bytes};
  }
  static void leave_kernel() { unwatched = {}; }

  void begin_block(int block) {
    reporter_.begin_block(block);
    std::fill(threads_.begin(), threads_.end(), Thread{});
    flags_.clear();
    memory_.clocks.reset(int(threads_.size()));
    memory_.shadow.begin_block();
  }
  void end_block() { requests_.close_all(); }

  void access(Access access, void const* pointer, int bytes) {
    auto const address = std::uintptr_t(pointer);
    Target target = target_of(address, bytes);
    if (Unwatched{std::uintptr_t(stack_->bottom()), Fiber::stack_bytes}.holds(pointer))
      target = {Space::registers, nullptr};
    bool const needs_shared = access == Access::matrix_load || access == Access::async_store;
    if (needs_shared ? target.space != Space::shared : access == Access::async_load && target.space == Space::shared) {
      stop(Problem::out_of_bounds, name_of(access), target.region, address, bytes,
           needs_shared ? "is not in shared memory" : "is not in global memory");
    }
    if (target.space != Space::registers) check(target, access, address, bytes, access == Access::atomic);
  }

  void misaligned(void const* pointer, int bytes) {
    auto const address = std::uintptr_t(pointer);
    stop(Problem::misaligned, "copy", target_of(address, bytes).region, address, bytes, misalignment(address, bytes));
  }

  void copy_landed(void const* pointer, int bytes) {
    auto const address = std::uintptr_t(pointer);
    memory_.shadow.land(memory_.bytes_of(*memory_.map.find(address), address, bytes));
  }
  void fence() { me().fenced = memory_.clocks.release(thread_); }
  void returned() { me() = {.has_returned = true}; }

  void arrive() {
    std::uint64_t const hash = stack_->hash();
    Place const*& place = places_[hash];
    if (place == nullptr) place = &stack_->place(hash);
    me().place = place;
  }

  /// A matrix load comes after all that the lanes did before it, and before all that they do next.
  void warp_met(int warp, unsigned lanes, unsigned returned, char const* name, bool aligned) {
    meeting_.clear();
    for_each_lane(lanes, [&](int lane) { meeting_.push_back(warp * warp_size + lane); });
    if (returned != 0) report_missed(name, warp * warp_size + std::countr_zero(returned));
    if (aligned) check_same_place(name);
    memory_.clocks.meet(meeting_);
    for (int const thread : meeting_) {
      for (Deferred const& row : threads_[thread].rows) touch(*row.array, row.address, row.touch);
      threads_[thread].rows.clear();
    }
    memory_.clocks.meet(meeting_);
    if ((lanes | returned) == block_->lanes_of(warp)) requests_.close(warp);
  }

  void block_met() {
    meeting_.clear();
    int gone = -1;
    for (int thread = 0; thread < int(threads_.size()); ++thread) {
      threads_[thread].fenced = nullptr;
      if (!threads_[thread].has_returned) meeting_.push_back(thread);
      if (threads_[thread].has_returned && gone < 0) gone = thread;
    }
    if (gone >= 0) report_missed("__syncthreads", gone);
    check_same_place("__syncthreads");
    memory_.shadow.order_everything();
    requests_.close_all();
  }

  std::string place_of(int thread) const { return party(thread).at(); }
  void stuck(Problem problem, std::string const& message, int thread, int other, void const* address) {
    reporter_.add(problem, party(thread), other < 0 ? Party{} : party(other), std::uintptr_t(address), message);
  }

 private:
  /// Kept from one `Checks` to the next, because it is slow to set up.
  struct Memory {
    MemoryMap map;
    Clocks clocks;
    Shadow shadow{clocks};
    std::vector<std::vector<Shadow::Byte>> bytes{map.entries().size()};

    static Memory& of_this_thread() {
      static thread_local Memory memory;
      return memory;
    }
    std::span<Shadow::Byte> bytes_of(Region const& array, std::uintptr_t address, int count) {
      auto& all = bytes[static_cast<MemoryMap::Entry const*>(&array) - map.entries().data()];
      if (all.size() < array.bytes) all.resize(array.bytes);
      return {all.data() + (address - array.begin), std::size_t(count)};
    }
  };

  /// The space of an address, which is `registers` for what a GPU would not load, and the region that it is in.
  struct Target {
    Space space;
    Region const* region;
  };
  struct Deferred {
    Region const* array;
    std::uintptr_t address;
    Touch touch;
  };
  struct Thread {
    Place const* place = nullptr;  ///< of its latest wait
    Clock fenced{};                ///< its past at its latest fence since a barrier
    std::vector<Deferred> rows{};
    bool has_returned = false;
  };

  Thread& me() { return threads_[thread_]; }
  Party party(int thread) const { return {thread, threads_[thread].place}; }

  Target target_of(std::uintptr_t address, int width) const {
    for (Region const& buffer : inspection_.buffers) {
      if (buffer.holds(address)) return {Space::global, &buffer};
    }
    if (MemoryMap::Entry const* entry = memory_.map.find(address)) {
      if (entry->kind == MemoryMap::Kind::shared) return {Space::shared, entry};
      if (entry->holds(address, width)) return {Space::registers, nullptr};
    }
    if (own_[0].holds(address) || own_[1].holds(address)) return {Space::registers, nullptr};
    return {memory_.map.among_shared(address) ? Space::shared : Space::global, nullptr};
  }

  void check(Target target, Access access, std::uintptr_t address, int width, bool strong) {
    bool const unbounded = target.space == Space::global && inspection_.buffers.empty() && address >= null_page_bytes;
    if (!unbounded && (target.region == nullptr || !target.region->holds(address, width))) {
      report_out_of_bounds(target.space, access, address, width);
    }
    if ((address & (width - 1)) != 0) {
      stop(Problem::misaligned, name_of(access), target.region, address, width, misalignment(address, width));
    }
    int const site = site_of(target.space, access, width);
    count(target.region, address, site);

    bool const writes = inspection_.sites[site].is_store();
    Touch const what{thread_, site, !writes || access == Access::atomic, writes, strong};
    if (strong && what.reads && flags_.contains(address)) memory_.clocks.acquire(thread_, flags_[address]);
    if (strong && writes && me().fenced != nullptr) flags_[address] = Clocks::join(flags_[address], me().fenced);
    if (target.space != Space::shared) return;
    if (access == Access::matrix_load) return me().rows.push_back({target.region, address, what});
    touch(*target.region, address, what);
    if (access == Access::async_store)
      memory_.shadow.start_copy(memory_.bytes_of(*target.region, address, width), what);
  }

  int site_of(Space space, Access access, int width) {
    std::uint64_t const hash = stack_->hash();
    std::uint64_t const kind = width << 16 | int(access) << 8 | int(space);
    if (auto const known = sites_.find(mixed(hash, kind)); known != sites_.end()) return known->second;
    Place const& place = stack_->place(hash);
    auto const [entry, is_new] =
        sites_.try_emplace(mixed(std::uintptr_t(&place), kind << 40), int(site_places_.size()));
    int const site = entry->second;
    if (is_new) {
      inspection_.sites.push_back({{}, place.where, place.calls, space, access, width});
      site_places_.push_back(&place);
    }
    return sites_[mixed(hash, kind)] = site;
  }

  /// A region starts on a boundary of the banks and sectors, as memory from cudaMalloc does.
  void count(Region const* region, std::uintptr_t address, int site) {
    std::uintptr_t const begin = region != nullptr ? region->begin : 0;
    requests_.add(thread_, site, address - begin % (banks * bank_bytes), inspection_.trace.size());
    if (!inspection_.options.trace) return;
    inspection_.trace.push_back({reporter_.launch(), reporter_.block(), thread_, site, 0,
                                 region != nullptr ? region->name : std::string_view(), int64_t(address - begin),
                                 reinterpret_cast<void const*>(address)});  // NOLINT(performance-no-int-to-ptr)
  }

  void touch(Region const& array, std::uintptr_t address, Touch const& what) {
    Site const& site = inspection_.sites[what.site];
    auto const hazard = memory_.shadow.touch(memory_.bytes_of(array, address, site.width), what);
    if (!hazard) return;
    Party const one{what.thread, site_places_[what.site]};
    Party const other{hazard->other_thread, hazard->other_site < 0 ? nullptr : site_places_[hazard->other_site]};
    reporter_.report(hazard->problem, one, other, address + hazard->byte, [&] {
      std::string const mine =
          one.name() + "'s " + name_of(site.access) + " of " + address_text(&array, address + hazard->byte) + one.at();
      if (hazard->problem == Problem::unwritten_read) return mine + " reads shared memory that nothing wrote";
      std::string const theirs =
          other.name() + "'s " + name_of(inspection_.sites[hazard->other_site].access) + other.at();
      return hazard->problem == Problem::race ? mine + " races with " + theirs + "; no barrier is between them"
                                              : mine + " comes before " + theirs + " was waited for";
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

  static std::string misalignment(std::uintptr_t address, int bytes) {
    return "is misaligned by " + std::to_string(address % bytes) + " bytes";
  }

  [[noreturn]] void report_out_of_bounds(Space space, Access access, std::uintptr_t address, int width) {
    Region const* nearest = nullptr;
    std::uintptr_t least = std::uintptr_t(1) << 20;  // further than this, a name would mislead
    auto const consider = [&](Region const& region) {
      std::uintptr_t const end = region.begin + region.bytes;
      std::uintptr_t const distance =
          address < region.begin ? region.begin - address : address - std::min(address, end);
      if (distance < least) nearest = &region;
      least = std::min(least, distance);
    };
    for (MemoryMap::Entry const& entry : memory_.map.entries()) {
      if (space == Space::shared && entry.kind == MemoryMap::Kind::shared) consider(entry);
    }
    if (space == Space::global) std::for_each(inspection_.buffers.begin(), inspection_.buffers.end(), consider);
    stop(Problem::out_of_bounds, name_of(access), nearest, address, width,
         nearest != nullptr ? "is out of bounds; " + nearest->name + " has " + std::to_string(nearest->bytes) + " bytes"
                            : "is outside every buffer");
  }

  [[noreturn]] void stop(Problem problem, char const* access, Region const* region, std::uintptr_t address, int bytes,
                         std::string const& cause) {
    arrive();
    Party const one = party(thread_);
    reporter_.stop(problem, one, address,
                   one.name() + "'s " + std::to_string(bytes) + "-byte " + access + " of " +
                       address_text(region, address) + one.at() + " " + cause);
  }

  static constexpr std::uintptr_t null_page_bytes = std::uintptr_t(64) << 10;

  Inspection& inspection_;
  Reporter reporter_;
  Requests requests_;
  Memory& memory_;
  Block<Checker>* block_ = nullptr;
  std::array<Region, 2> own_;  // the machine and the kernel's arguments
  std::vector<Thread> threads_;
  std::vector<int> meeting_;
  std::unordered_map<std::uintptr_t, Clock> flags_;
  std::unordered_map<std::uint64_t, Place const*> places_;
  std::unordered_map<std::uint64_t, int> sites_;
  std::vector<Place const*> site_places_;
  std::optional<CallStack> stack_;
  int thread_ = 0;
  bool saw_instrumented_code_ = false;
};

}  // namespace tilework::simulator::detail
