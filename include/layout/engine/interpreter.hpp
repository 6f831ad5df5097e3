// Runs a plan's program step by step, with every test, and refuses with a sentence. It costs no compile time, so it
// serves wherever conditions are tested: alone for most operations, and behind the straight-line code for indexing.
#pragma once

#include "lift.hpp"

/// Declares a name for a namespace-scope constant. A kernel cannot reach the variable itself, so there it is a copy.
#if defined(__CUDA_ARCH__)
#define TILEWORK_DETAIL_REACH constexpr auto
#else
#define TILEWORK_DETAIL_REACH auto const&
#endif

namespace tilework::detail {

constexpr int sentence_capacity = 1024;

/// A call with `?` for each run-time leaf.
using CallPattern = Text<256>;

TILEWORK_CONSTEXPR CallPattern make_pattern(engine::Operation const& operation, Lowering lower) {
  CallPattern text{};
  engine::Workspace w;
  Writer out{text.chars, sizeof(text.chars) - 1};
  engine::write_call(out, operation, lower(w));
  return text;
}

template <class Call>
static constexpr CallPattern pattern = make_pattern(Call::operation(), &Call::lower);

/// Fails with the first condition that does not hold, or else with the overflow.
TILEWORK_COLD void explain(Contents const& plan, int64_t const* words, char const* const* causes, char const* call,
                           int64_t const* slots) {
  char text[sentence_capacity] = {};
  Writer out{text, sentence_capacity - 1};
  for (int input = 0; *call != '\0'; ++call) *call == '?' ? out.put_number(slots[input++]) : out.put(*call);
  out.put(": ");

  int failed = 0;
  while (failed < plan.conditions.count && slots[field(words[plan.conditions.first + failed], 0)] == 1) ++failed;
  int64_t const condition = failed < plan.conditions.count ? words[plan.conditions.first + failed] : 0;
  if (failed == plan.conditions.count || slots[field(condition, 0)] == overflowed) {
    out.put("a size or offset does not fit its integer type; int64_t extents and strides give 64 bits");
  } else {
    int shown = 0;
    for (char const* letter = causes[failed]; *letter != '\0'; ++letter) {
      if (letter[0] == '{' && letter[1] == '}') {
        out.put_number(slots[field(condition, ++shown)]);
        ++letter;
      } else {
        out.put(*letter);
      }
    }
  }
  fail(text);
}

/// The first slots hold the inputs.
TILEWORK_COLD constexpr void interpret(Contents const& plan, int64_t const* words, char const* const* causes,
                                       char const* call, int64_t* slots, int64_t* outputs) {
  for (int i = 0; i < plan.constants.count; ++i) slots[plan.inputs + i] = words[plan.constants.first + i];
  for (int i = 0; i < plan.steps.count; ++i) {
    int64_t const step = words[plan.steps.first + i];
    int64_t const result =
        compute_safely(opcode_of(step), slots[field(step, 1)], slots[field(step, 2)], slots[field(step, 3)]);
    slots[field(step, 0)] = is_wide_step(step) || result == int(result) ? result : overflowed;
  }
  bool lawful = true;
  for (int i = 0; i < plan.conditions.count; ++i)
    lawful = lawful && slots[field(words[plan.conditions.first + i], 0)] == 1;
  for (int i = 0; i < plan.outputs.count; ++i) {
    outputs[i] = slots[words[plan.outputs.first + i]];
    lawful = lawful && outputs[i] != overflowed;
  }
  if (!lawful) explain(plan, words, causes, call, slots);
}

template <class Call, class... Operands>
TILEWORK_COLD constexpr Result<Call> interpreted(Operands... operands) {
  TILEWORK_DETAIL_REACH plan = plan_in<Call, capacity<Call>>;
  TILEWORK_DETAIL_REACH call = pattern<Call>;
  int64_t slots[contents<Call>.slots];
  int64_t outputs[contents<Call>.outputs.count + 1];
  int64_t* to = slots;
  (store(to, operands), ...);
  interpret(plan.contents, plan.words, plan.causes, call.chars, slots, outputs);
  int64_t const* from = outputs;
  return load<Result<Call>>(from);
}

}  // namespace tilework::detail
