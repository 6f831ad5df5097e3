// Typed layouts with run-time leaves: an answer is the same function that a run-time-rank layout gives.
#include "support/oracle.hpp"
#include "support/text.hpp"

using namespace tilework;
using namespace oracle;

namespace {

constexpr int trials = 3000;

auto two_modes(Random& random, bool negative = false) {
  auto const l = random.leaves(2, negative);
  return make_layout(make_shape(int(l[0].extent), int(l[1].extent)), make_stride(int(l[0].stride), int(l[1].stride)));
}

auto three_modes(Random& random, bool negative = false) {
  auto const l = random.leaves(3, negative);
  return make_layout(make_shape(int(l[0].extent), l[1].extent, unsigned(l[2].extent)),
                     make_stride(l[0].stride, int(l[1].stride), int(l[2].stride)));
}

auto partly_static(Random& random) {
  auto const l = random.leaves(2);
  return make_layout(make_shape(int(l[0].extent), _2{}), make_stride(_2{}, int(l[1].stride)));
}

/// The share of the run-time-rank answers that the typed operands also get.
template <class Make, class Operation>
double agreement(unsigned seed, Make const& make, Operation const& operation) {
  Random random(seed);
  int possible = 0;
  int answered = 0;
  for (int i = 0; i < trials; ++i) {
    auto const a = make(random);
    auto const wanted = attempt([&] { return operation(Term(a)); });
    auto const got = attempt([&] { return operation(a); });
    possible += int(wanted.has_value());
    if (!got) continue;
    ++answered;
    if (!wanted || offsets(*got) != offsets(*wanted)) {
      ADD_FAILURE() << a << " gave " << *got << ", not " << wanted.value_or(Term(_));
      break;
    }
  }
  return double(answered) / possible;
}

template <class MakeA, class MakeB>
double share_of_compositions(unsigned seed, MakeA const& make_a, MakeB const& make_b) {
  Random random(seed);
  int possible = 0;
  int answered = 0;
  for (int i = 0; i < trials; ++i) {
    auto const a = make_a(random);
    auto const b = make_b(random);
    Function const outer(a);
    possible += int(composition_exists(outer, Function(b)));
    if (auto const result = attempt([&] { return composition(a, b); })) {
      Offsets wanted = offsets(b);
      for (int64_t& index : wanted) index = outer(index);
      EXPECT_EQ(offsets(*result), wanted) << a << " o " << b;
      ++answered;
    }
  }
  std::printf("%d of %d possible compositions\n", answered, possible);
  return double(answered) / possible;
}

auto const two = [](Random& random) { return two_modes(random); };
auto const three = [](Random& random) { return three_modes(random); };
auto const signed_three = [](Random& random) { return three_modes(random, true); };

TEST(MixedLaws, Composition) {
  EXPECT_GE(share_of_compositions(1, two, two), 0.98);
  EXPECT_GE(share_of_compositions(2, signed_three, two), 0.98);
  EXPECT_GE(share_of_compositions(3, partly_static, two), 0.9);
  EXPECT_GE(share_of_compositions(4, two, partly_static), 0.9);
}

TEST(MixedLaws, ComplementDivideAndProduct) {
  EXPECT_EQ(agreement(5, signed_three, [](auto const& a) { return complement(a, 100); }), 1);
  EXPECT_GE(agreement(6, partly_static, [](auto const& a) { return complement(a, 100); }), 0.8);
  EXPECT_GE(agreement(7, three, [](auto const& a) { return logical_divide(a, _4{}); }), 0.95);
  EXPECT_GE(
      agreement(8, two, [](auto const& b) { return logical_divide(Layout<Shape<_8, _12>, Stride<_12, _1>>{}, b); }),
      0.9);
  EXPECT_GE(agreement(9, two, [](auto const& a) { return logical_product(a, Layout<_4, _2>{}); }), 0.9);
}

TEST(MixedLaws, Inverses) {
  EXPECT_GE(agreement(10, two, [](auto const& a) { return right_inverse(a); }), 0.95);
  EXPECT_GE(agreement(11, partly_static, [](auto const& a) { return right_inverse(a); }), 0.9);

  // Left inverses may differ in the gaps, so this tests the law itself.
  Random random(14);
  int answered = 0;
  for (int i = 0; i < trials; ++i) {
    auto const a = three_modes(random);
    auto const result = attempt([&] { return left_inverse(a); });
    if (!result) continue;
    ++answered;
    Function const forth(a);
    Function const back(*result);
    for (int64_t const offset : forth.offsets()) ASSERT_EQ(forth(back(offset)), offset) << a;
  }
  EXPECT_GT(answered, trials / 3);
}

TEST(MixedLaws, Casts) {
  EXPECT_EQ(agreement(12, signed_three, [](auto const& a) { return upcast<4>(a); }), 1);
  Random random(13);
  for (int i = 0; i < trials; ++i) {
    auto const a = two_modes(random);
    if (auto const result = attempt([&] { return downcast<2>(a); })) {
      ASSERT_EQ(image(offsets(*result)), image(offsets(downcast<2>(Term(a))))) << a;
    }
  }
}

}  // namespace
