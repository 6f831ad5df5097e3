// Runs the part of a plan that waits for run-time values, as straight-line code that inlines into the caller.
#pragma once

#include "plan.hpp"

namespace tilework::detail {

/// One step. Where conditions are tested it sets `doubt`, without a branch, if the plain result may not be the true
/// one.
template <Opcode Op, bool Wide>
TILEWORK_HOST_DEVICE constexpr int64_t compute(int64_t a, int64_t b, int64_t c, [[maybe_unused]] bool& doubt) {
  using T = std::conditional_t<Wide, int64_t, int>;
  if constexpr (!checked) {
    return compute_plainly(Op, T(a), T(b), T(c));
  } else {
    constexpr bool divides = Op == Opcode::divide || Op == Opcode::remainder || Op == Opcode::ceil_divide;
    constexpr bool grows = Op == Opcode::add || Op == Opcode::subtract || Op == Opcode::multiply;
    if constexpr (divides) {
      doubt |= (a < 0) | (b <= 0);
      b += b == 0;
    }
    int64_t const result = Wide && grows ? compute_safely(Op, a, b) : compute_plainly(Op, a, b, c);
    doubt |= Wide ? result == overflowed : result != int(result);
    return T(result);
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
  /// The first `Inputs` slots are filled. Gives false if the result may be unlawful, for the interpreter to decide.
  TILEWORK_HOST_DEVICE static constexpr bool run([[maybe_unused]] int64_t* slots, [[maybe_unused]] int64_t* outputs) {
    bool doubt = false;
    [[maybe_unused]] int64_t* constants = slots + Inputs;
    ((*constants++ = Constant), ...);
    // A list and not a fold, which clang limits to 256 operands.
    [[maybe_unused]] int64_t const in_order[] = {
        0, (slots[Fields<Step>::first] = compute<opcode_of(Step), is_wide_step(Step)>(
                slots[Fields<Step>::a], slots[Fields<Step>::b], slots[Fields<Step>::c], doubt))...};
    ((*outputs++ = slots[Output]), ...);
    return !doubt && ((slots[Fields<Condition>::first] == 1) && ...) && ((slots[Output] != overflowed) && ...);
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
