// What a block tells its observer.
#pragma once

#include "fiber.hpp"
#include "results.hpp"

namespace tilework::simulator::detail {

/// The observer of a launch without checks. `Checker` has the same functions. An access is the current thread's, and a
/// function that throws ends the launch.
struct Unobserved {
  /// The simulator's own code hands over to a kernel's code, and back.
  static void enter_kernel(int /*thread*/, Fiber const& /*fiber*/) {}
  static void leave_kernel() {}

  static void begin_block(int /*block*/) {}
  static void end_block() {}
  static void access(Access /*access*/, void const* /*address*/, int /*bytes*/) {}
  static void misaligned(void const* /*address*/, int /*bytes*/) {}
  static void copy_landed(void const* /*address*/, int /*bytes*/) {}
  static void fence() {}
  static void returned() {}

  /// The current thread is about to wait for others.
  static void arrive() {}
  /// The `lanes` met at an instruction that also named those that have `returned`. If `aligned`, it must be the very
  /// same instruction for all.
  static void warp_met(int /*warp*/, unsigned /*lanes*/, unsigned /*returned*/, char const* /*name*/,
                       bool /*aligned*/) {}
  static void block_met() {}

  /// Where a thread last arrived, as " at file:line".
  static std::string place_of(int /*thread*/) { return {}; }
  /// The launch is about to end with this message.
  static void stuck(Problem /*problem*/, std::string const& /*message*/, int /*thread*/, int /*other*/,
                    void const* /*address*/) {}
};

}  // namespace tilework::simulator::detail
