// Static layouts give what run-time-rank layouts give, which inspect/cases_test.cpp holds to the recorded results.
#include "typed_cases.hpp"

namespace {

void compare(char const* expression, Outcome const& got) {
  Outcome const wanted = at_run_time_rank(expression);
  EXPECT_EQ(got.answer, wanted.answer) << expression;
  EXPECT_EQ(got.refusal, wanted.refusal);
  EXPECT_EQ(got.is_static, wanted.answer.has_value()) << expression;
}

TEST(StaticCases, GiveTheSameAnswersAndSentences) {
  int count = 0;
#define N(value)            \
  Spelled {                 \
    tilework::Int<value> {} \
  }
#define CASE(name, expression, ...) compare(expression, typed<tilework::detail::op::name>(__VA_ARGS__)), ++count;
#include "spelled_cases.inc"
  EXPECT_GE(count, 120);
}

}  // namespace
