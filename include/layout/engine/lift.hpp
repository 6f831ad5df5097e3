// From the words of a plan back to a type. The templates depend on forms alone, so all plans share them.
#pragma once

#include "plan.hpp"

namespace tilework::detail {

template <Form F>
struct Assemble;
template <>
struct Assemble<Form::tuple> {
  template <class... Part>
  using type = tuple<Part...>;
};
template <>
struct Assemble<Form::layout> {
  template <class S, class D>
  using type = Layout<S, D>;
};
template <>
struct Assemble<Form::basis> {
  template <class Scale, class... Axis>
  using type = ScaledBasis<Scale, Axis::value...>;
};
template <>
struct Assemble<Form::swizzle> {
  template <class Bits, class Base, class Shift>
  using type = Swizzle<Bits::value, Base::value, Shift::value>;
};
template <>
struct Assemble<Form::composed> {
  template <class Outer, class Offset, class Inner>
  using type = ComposedLayout<Outer, Offset, Inner>;
};

template <int64_t Head, Form F = Form(Head % (1 << form_bits)), class Parts = IndicesTo<(Head >> form_bits)>>
struct Lifter;

/// The type that the plan of `Call` spells at `Position`.
template <class Call, int Capacity, int Position>
using Lifted = typename Lifter<plan_in<Call, Capacity>.words[Position]>::template type<
    Call, Capacity, plan_in<Call, Capacity>.words[Position + 1]>;

template <int64_t Head, Form F, int... I>
struct Lifter<Head, F, Indices<I...>> {
  template <class Call, int Capacity, int64_t First>
  using type = typename Assemble<F>::template type<Lifted<Call, Capacity, int(First) + 2 * I>...>;
};

template <>
struct Lifter<int64_t(Form::constant)> {
  template <class, int, int64_t V>
  using type = Static<V>;
};

template <class T>
struct FixedLifter {
  template <class, int, int64_t>
  using type = T;
};
template <class T>
struct IntegerLifter {
  template <class, int, int64_t Factor>
  using type = std::conditional_t<Factor == 1, T, MultipleOf<int(Factor), T>>;
};
template <>
struct Lifter<int64_t(Form::int32)> : IntegerLifter<int> {};
template <>
struct Lifter<int64_t(Form::int64)> : IntegerLifter<int64_t> {};
template <>
struct Lifter<int64_t(Form::keep)> : FixedLifter<Underscore> {};
template <>
struct Lifter<int64_t(Form::tuple)> : FixedLifter<tuple<>> {};

template <class Call>
using Result = Lifted<Call, capacity<Call>, 0>;

}  // namespace tilework::detail
