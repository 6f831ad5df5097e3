// Turns a failed condition into one sentence: a compiler error, an exception, or a trap.
#pragma once

#include "program.hpp"

#if defined(__CUDACC__) && !defined(__clang__)
namespace std {
/// nvcc prints the argument of a call to this name in a constant evaluation. It shows no template argument as text.
constexpr void __report_constexpr_value(char const*) {}
}  // namespace std
#endif

namespace tilework::detail {

constexpr int sentence_capacity = 1024;

/// Runs the operation again, to write why it refused.
constexpr int write_refusal(char* buffer, int capacity, engine::Operation const& operation, Lowering lower) {
  engine::Workspace w;
  engine::Node const operands = lower(w);
  engine::Node const result = engine::run(w, operation, operands);
  engine::PlanWriter(w, nullptr, nullptr, 0).write(result, 0);
  Writer out{buffer, capacity};
  engine::write_refusal(out, w, operation, operands);
  return out.length;
}

template <class Call>
constexpr auto make_sentence() {
  constexpr int length = write_refusal(nullptr, 0, Call::operation(), &Call::lower);
  Text<length + 1> text{};
  write_refusal(text.chars, length, Call::operation(), &Call::lower);
  return text;
}

/// Why the compiler refuses a call.
template <class Call>
static constexpr auto sentence = make_sentence<Call>();

// `static_assert(Lawful<Call>::value)` fails, and shows the sentence.
#if defined(__CUDACC__) && !defined(__clang__)
template <class Call>
struct Lawful {
  static constexpr bool value = (std::__report_constexpr_value(sentence<Call>.chars), false);
};
#else
template <Text Sentence>
struct Because {
  static constexpr bool value = false;
};
template <class Call>
using Lawful = Because<sentence<Call>>;
#endif

// One mistake, such as a tile that is too small, often makes several calls refuse for the same cause. Only the first
// says so: instantiating `Said` defines a friend, which later calls can see. The build has failed by then.
#if defined(__CUDACC__) && !defined(__clang__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301  // the friend is not a template, on purpose
#endif
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <unsigned Hash>
struct Cause {
  friend constexpr auto was_said(Cause);
};
#pragma GCC diagnostic pop
#if defined(__CUDACC__) && !defined(__clang__)
#pragma nv_diagnostic pop
#endif

template <unsigned Hash>
struct Said {
  friend constexpr auto was_said(Cause<Hash>) { return true; }
};

template <class Call>
static constexpr bool said_before = requires {
  was_said(Cause<contents<Call>.cause>{});
};

/// Stops the compiler with the refusal of `Call`, for mistakes that are found without a plan.
template <class Call>
struct Refused {
  static_assert(Lawful<Call>::value, "tilework refuses this");
  static constexpr bool value = true;
};

/// A call with `?` for each run-time leaf.
using CallPattern = Text<256>;

constexpr CallPattern make_pattern(engine::Operation const& operation, Lowering lower) {
  CallPattern text{};
  engine::Workspace w;
  Writer out{text.chars, sizeof(text.chars) - 1};
  engine::write_call(out, operation, lower(w));
  return text;
}

template <class Call>
static constexpr CallPattern pattern = make_pattern(Call::operation(), &Call::lower);

/// Interprets a program that gave false, finds out why, and fails. The slots hold the inputs.
TILEWORK_COLD void explain(Contents const& plan, int64_t const* words, char const* const* causes, char const* call,
                           int64_t* slots) {
  for (int i = 0; i < plan.constants.count; ++i) slots[plan.inputs + i] = words[plan.constants.first + i];
  for (int i = 0; i < plan.steps.count; ++i) {
    int64_t const step = words[plan.steps.first + i];
    slots[field(step, 0)] = compute_checked(opcode_of(step), is_wide_step(step), slots[field(step, 1)],
                                            slots[field(step, 2)], slots[field(step, 3)]);
  }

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

template <class Call, class... Operands>
TILEWORK_COLD void refuse_at_run_time(Operands... operands) {
  constexpr auto plan = plan_in<Call, capacity<Call>>;
  constexpr CallPattern call = pattern<Call>;
  int64_t slots[plan.contents.slots] = {};
  int64_t* next = slots;
  (store(next, operands), ...);
  explain(plan.contents, plan.words, plan.causes, call.chars, slots);
}

}  // namespace tilework::detail
