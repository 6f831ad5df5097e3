// Checks on the kernels that a scope launches. They need the CMake target tilework::simulator_checks.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "results.hpp"
#include "simulator.hpp"

namespace tilework::simulator {

/// What `Checks` does besides its defaults.
struct CheckOptions {
  bool trace = false;               ///< keep a `TraceRecord` of every access
  bool allow_early_return = false;  ///< do not report `Problem::missed_barrier`, which a GPU tolerates
  bool allow_global_races = false;  ///< report races only in shared memory
  /// The seed of the order in which threads and blocks run. Without one, it is TILEWORK_SCHEDULE, or 0.
  std::optional<std::uint64_t> schedule{};
  /// The most seeds after that one which are tried on a launch whose threads are ordered by flags.
  int further_schedules = 32;
};

namespace detail {

/// A stretch of memory with a name for reports.
struct Region {
  std::uintptr_t begin = 0;
  std::size_t bytes = 0;
  std::string name;

  bool holds(std::uintptr_t address, std::size_t count = 1) const {
    return address - begin < bytes && count <= bytes - (address - begin);
  }
};

/// What a `Checks` asks for and what it gets.
struct Inspection {
  CheckOptions options;
  std::deque<Region> buffers;
  std::vector<Finding> findings;
  std::vector<Site> sites;
  std::vector<TraceRecord> trace;
  int launches = 0;
};

/// Keeps a buffer for each `StreamMemory` that is made while other buffers are named.
class StreamBuffers final : tilework::detail::MemoryWatcher {
 public:
  explicit StreamBuffers(std::deque<Region>& buffers)
      : buffers_(buffers), outer_(std::exchange(current, static_cast<MemoryWatcher*>(this))) {}
  StreamBuffers(StreamBuffers const&) = delete;
  StreamBuffers& operator=(StreamBuffers const&) = delete;
  ~StreamBuffers() { current = outer_; }

 private:
  static constexpr char const* name = "a StreamMemory";

  void allocated(void const* data, std::size_t bytes) override {
    if (!buffers_.empty()) buffers_.push_back({reinterpret_cast<std::uintptr_t>(data), bytes, name});
  }
  void freed(void const* data) override {
    for (Region& buffer : buffers_) {
      if (buffer.begin == reinterpret_cast<std::uintptr_t>(data) && buffer.name == name)
        buffer.begin = buffer.bytes = 0;
    }
  }

  std::deque<Region>& buffers_;
  MemoryWatcher* outer_;
};

/// Checks this host thread's launches until the result is destroyed. The library of the checks defines it.
std::shared_ptr<void> start_checker(Inspection& inspection);

}  // namespace detail

/// While this lives, every kernel that its host thread launches is checked.
/// @code
/// simulator::Checks checks;
/// checks.add_buffer("data", data);
/// launch(kernel, 1, 128, data.data());
/// EXPECT_THAT(checks.findings(), testing::IsEmpty());
/// EXPECT_EQ(checks.total().conflicts, 0);
/// @endcode
class Checks {
 public:
  explicit Checks(CheckOptions const& options = {}) {
    inspection_.options = options;
#if defined(TILEWORK_SIMULATOR_CHECKS)
    checker_ = detail::start_checker(inspection_);
#else
    throw std::logic_error("Checks: this build cannot see memory accesses; link tilework::simulator_checks");
#endif
  }
  Checks(Checks const&) = delete;
  Checks& operator=(Checks const&) = delete;

  /// Names global memory that kernels may touch. Once there is one buffer, an access outside all is out of bounds.
  void add_buffer(std::string name, void const* data, std::size_t bytes) {
    inspection_.buffers.push_back({reinterpret_cast<std::uintptr_t>(data), bytes, std::move(name)});
  }
  /// The same for a vector, an array or a span.
  template <std::ranges::contiguous_range Range>
  void add_buffer(std::string name, Range const& values) {
    add_buffer(std::move(name), std::data(values), std::span(values).size_bytes());
  }

  std::vector<Finding> const& findings() const { return inspection_.findings; }
  /// The sites of shared and global accesses, in the order of their first access.
  std::vector<Site> const& sites() const { return inspection_.sites; }
  /// Each thread's accesses in its own order, if `CheckOptions::trace` asked for them.
  std::vector<TraceRecord> const& trace() const { return inspection_.trace; }

  /// The summed cost of the sites for which `wanted(site)` holds.
  template <std::predicate<Site const&> Wanted>
  Cost total(Wanted wanted) const {
    Cost sum;
    for (Site const& site : sites()) {
      if (wanted(site)) sum += site;
    }
    return sum;
  }
  Cost total() const {
    return total([](Site const&) { return true; });
  }

  /// Prints the findings and then the sites, one a line.
  friend std::ostream& operator<<(std::ostream& out, Checks const& checks) {
    for (Finding const& finding : checks.findings()) out << finding << '\n';
    for (Site const& site : checks.sites()) out << site << '\n';
    return out;
  }

 private:
  detail::Inspection inspection_;
  detail::StreamBuffers stream_buffers_{inspection_.buffers};
  std::shared_ptr<void> checker_;
};

}  // namespace tilework::simulator
