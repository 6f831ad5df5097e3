// The lanes of a warp that wait at warp-wide instructions.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "../atom/machine.hpp"

namespace tilework::simulator::detail {

/// Calls `visit(lane)` for each set bit, lowest first.
template <std::invocable<int> Visit>
void for_each_lane(unsigned lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

struct WarpInstruction {
  char const* name = nullptr;
  unsigned mask = 0;
  Machine::WarpModel model = nullptr;  ///< null for a shuffle or a vote

  bool same_as(WarpInstruction const& other) const {
    return mask == other.mask && model == other.model && (name == other.name || std::strcmp(name, other.name) == 0);
  }
};

class Warp {
 public:
  unsigned waiting() const { return waiting_; }
  WarpInstruction const& instruction(int lane) const { return instructions_[lane]; }

  /// Without a model, `operands` is the lane's `WarpValues`.
  void arrive(int lane, WarpInstruction const& instruction, void* operands, std::uint64_t value) {
    instructions_[lane] = instruction;
    operands_[lane] = operands;
    values_[lane] = value;
    waiting_ |= 1U << lane;
  }

  /// The lanes that this lane's instruction waits for. Only a model cannot do without those that have returned.
  unsigned needed_by(int lane, unsigned unfinished) const {
    return instructions_[lane].model != nullptr ? ~0U : instructions_[lane].mask & unfinished;
  }

  /// The first of `lanes` that does not wait at the same instruction as `lane`, or 32.
  int first_absent(int lane, unsigned lanes) const {
    if ((lanes & ~waiting_) != 0) return std::countr_zero(lanes & ~waiting_);
    while (lanes != 0 && instructions_[std::countr_zero(lanes)].same_as(instructions_[lane])) lanes &= lanes - 1;
    return std::countr_zero(lanes);
  }

  /// Runs the instruction that all of `lanes` wait at.
  void run(unsigned lanes) {
    waiting_ &= ~lanes;
    if (auto const model = instructions_[std::countr_zero(lanes)].model) return model(operands_.data());
    Machine::WarpValues all{lanes, {}};
    for (int lane = 0; lane < warp_size; ++lane) all.values[lane] = (lanes >> lane & 1) != 0 ? values_[lane] : ~0ULL;
    for_each_lane(lanes, [&](int lane) { *static_cast<Machine::WarpValues*>(operands_[lane]) = all; });
  }

  /// What the unfinished lane `absent` does instead of joining `lane`.
  std::string instead(int lane, int absent) const {
    if ((waiting_ >> absent & 1) == 0) return "waits at __syncthreads";
    WarpInstruction const& theirs = instructions_[absent];
    if (std::strcmp(instructions_[lane].name, theirs.name) != 0) return std::string("waits at ") + theirs.name;
    return instructions_[lane].mask == theirs.mask ? "waits at another" : "gives another mask";
  }

  void ask_for_active_lanes(int lane, int line, unsigned* answer) {
    operands_[lane] = answer;
    values_[lane] = line;
    asking_ |= 1U << lane;
  }

  /// Answers the lanes on the earliest line, which a GPU would let catch up with the others, and returns them.
  unsigned answer_active_lanes() {
    std::uint64_t line = ~0ULL;
    unsigned lanes = 0;
    for_each_lane(asking_, [&](int lane) { line = std::min(line, values_[lane]); });
    for_each_lane(asking_, [&](int lane) { lanes |= unsigned(values_[lane] == line) << lane; });
    for_each_lane(lanes, [&](int lane) { *static_cast<unsigned*>(operands_[lane]) = lanes; });
    asking_ &= ~lanes;
    return lanes;
  }

 private:
  std::array<WarpInstruction, warp_size> instructions_;
  std::array<void*, warp_size> operands_{};
  std::array<std::uint64_t, warp_size> values_{};
  unsigned waiting_ = 0;
  unsigned asking_ = 0;
};

}  // namespace tilework::simulator::detail
