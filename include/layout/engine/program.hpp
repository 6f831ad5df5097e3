// Runs the part of a plan that waits for run-time values, as straight-line code that inlines into the caller.
#pragma once

#include "plan.hpp"

namespace tilework::detail {

TILEWORK_HOST_DEVICE constexpr int64_t compute_checked(Opcode opcode, bool wide, int64_t a, int64_t b, int64_t c) {
  int64_t const result = compute_safely(opcode, a, b, c);
  return wide || result == int(result) ? result : overflowed;
}

template <Opcode Op, bool Wide>
TILEWORK_HOST_DEVICE constexpr int64_t compute(int64_t a, int64_t b, int64_t c) {
  using T = std::conditional_t<Wide, int64_t, int>;
  if constexpr (checked) {
    return compute_checked(Op, Wide, a, b, c);
  } else {
    return compute_plainly(Op, T(a), T(b), T(c));
  }
}

/// The fields of a word as constants. Not a member of Program: g++ would go through all its words for each use.
template <int64_t Word>
struct Fields {
  static constexpr int first = field(Word, 0);
  static constexpr int a = field(Word, 1);
  static constexpr int b = field(Word, 2);
  static constexpr int c = field(Word, 3);
};

template <int Inputs, class Constants, class Steps, class Conditions, class Outputs>
struct Program;

template <int Inputs, int64_t... Constant, int64_t... Step, int64_t... Condition, int64_t... Output>
struct Program<Inputs, Words<Constant...>, Words<Step...>, Words<Condition...>, Words<Output...>> {
  /// The first `Inputs` slots are filled. Gives false if the result is unlawful.
  TILEWORK_HOST_DEVICE static constexpr bool run([[maybe_unused]] int64_t* slots, [[maybe_unused]] int64_t* outputs) {
    [[maybe_unused]] int64_t* constants = slots + Inputs;
    ((*constants++ = Constant), ...);
    // A list and not a fold, which clang limits to 256 operands.
    [[maybe_unused]] int64_t const in_order[] = {
        0, (slots[Fields<Step>::first] = compute<opcode_of(Step), is_wide_step(Step)>(
                slots[Fields<Step>::a], slots[Fields<Step>::b], slots[Fields<Step>::c]))...};
    ((*outputs++ = slots[Output]), ...);
    return !checked || (((slots[Fields<Condition>::first] == 1) && ...) && ((slots[Output] != overflowed) && ...));
  }
};

template <class Call, int First, class Positions>
struct WordsAt;
template <class Call, int First, int... I>
struct WordsAt<Call, First, Indices<I...>> {
  using type = Words<plan_in<Call, capacity<Call>>.words[First + I]...>;
};

template <class Call, int First, int Count>
using Section = typename WordsAt<Call, First, IndicesTo<Count>>::type;

template <class Call>
using ProgramOf =
    Program<contents<Call>.inputs, Section<Call, contents<Call>.constants.first, contents<Call>.constants.count>,
            Section<Call, contents<Call>.steps.first, contents<Call>.steps.count>,
            Section<Call, contents<Call>.conditions.first, contents<Call>.conditions.count>,
            Section<Call, contents<Call>.outputs.first, contents<Call>.outputs.count>>;

}  // namespace tilework::detail
