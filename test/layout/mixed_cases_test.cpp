// With every third leaf a run-time value, an answer is the same function, and few are lost.
#include "typed_cases.hpp"

namespace {

template <int Value, int Position>
auto leaf() {
  if constexpr (Position % 3 == 0) {
    return Spelled{Value};
  } else {
    return Spelled{tilework::Int<Value>{}};
  }
}

bool answers_alike(char const* expression, Outcome const& got) {
  if (!got.answer) return false;
  Outcome const wanted = at_run_time_rank(expression);
  if (!wanted.answer) {
    ADD_FAILURE() << expression << " has no answer, but gave " << *got.answer;
  } else if (std::string_view(expression).starts_with("max_common")) {
    EXPECT_LE(got.answer->integer(), wanted.answer->integer()) << expression;  // only what the types prove
  } else if (wanted.answer->is_integer()) {
    EXPECT_EQ(got.answer, wanted.answer) << expression;
  } else {
    EXPECT_EQ(oracle::offsets(*got.answer), oracle::offsets(*wanted.answer)) << expression << " gave " << *got.answer;
  }
  return true;
}

TEST(MixedCases, GiveTheSameFunctions) {
  int answered = 0;
#define N(value) leaf<value, __COUNTER__>()
#define CASE(name, expression, ...) \
  answered += int(answers_alike(expression, typed<tilework::detail::op::name>(__VA_ARGS__)));
#include "spelled_cases.inc"
  EXPECT_GE(answered, 100);
}

}  // namespace
