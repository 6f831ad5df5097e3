// Static integers, and arithmetic that keeps a result static when its operands are.
#pragma once

#include "config.hpp"

namespace tilework {

/// An integer or truth value that lives in the type and takes no storage.
template <auto V>
struct C {
  using type = C;
  using value_type = decltype(V);
  static constexpr value_type value = V;
  TILEWORK_HOST_DEVICE constexpr operator value_type() const { return V; }
  TILEWORK_HOST_DEVICE constexpr value_type operator()() const { return V; }
};

/// A static `int`.
template <int V>
using Int = C<V>;
/// What a comparison of static values gives when it holds.
using true_type = C<true>;
/// What a comparison of static values gives when it does not hold.
using false_type = C<false>;

/// A run-time integer whose type says that it is a multiple of `N`. As a stride it stays one through tiling and
/// slicing, so copies can use vectors. Arithmetic on it gives a plain integer.
template <int N, std::integral T = int>
struct MultipleOf {
  T value;
  TILEWORK_HOST_DEVICE constexpr operator T() const { return value; }
};

/// Promises that `value` is a multiple of `N`. The promise is tested wherever run-time conditions are.
template <int N, std::integral T>
TILEWORK_HOST_DEVICE constexpr MultipleOf<N, T> multiple_of(T value) {
  static_assert(N > 0, "multiple_of: the factor must be positive");
  if (detail::checked && value % N != 0) detail::fail("multiple_of: the value is no multiple of the promised factor");
  return {value};
}

/// Whether all of a value is known from its type.
template <class T>
constexpr bool is_static_v = __is_empty(detail::Bare<T>);
/// `is_static_v` as a type.
template <class T>
using is_static = C<is_static_v<T>>;

namespace detail {

template <class T>
constexpr bool is_static_integer = false;
template <auto V>
constexpr bool is_static_integer<C<V>> = true;

template <class T>
constexpr bool is_runtime_integer = std::is_integral_v<T>;
template <int N, class T>
constexpr bool is_runtime_integer<MultipleOf<N, T>> = true;

template <auto N, class T>
constexpr bool equals_statically = false;
template <auto N, auto V>
constexpr bool equals_statically<N, C<V>> = int64_t(N) == int64_t(V);

/// The static integer for a computed value: an `int` where that holds it, so that equal values are one type.
template <int64_t V>
using Static = C<static_cast<std::conditional_t<V == int(V), int, int64_t>>(V)>;

}  // namespace detail

/// Whether `T` is the static integer `N`.
template <auto N, class T>
constexpr bool is_constant_v = detail::equals_statically<N, detail::Bare<T>>;
/// `is_constant_v` as a type.
template <auto N, class T>
using is_constant = C<is_constant_v<N, T>>;

/// Whether the type `T` proves its value to be a multiple of `N`.
template <int N, class T>
constexpr bool is_multiple_of_v = N == 1;
template <int N, auto V>
constexpr bool is_multiple_of_v<N, C<V>> = V % N == 0;
template <int N, int Factor, class T>
constexpr bool is_multiple_of_v<N, MultipleOf<Factor, T>> = Factor % N == 0;

/// A `C<V>`, such as `_8`.
template <class T>
concept StaticIntegral = detail::is_static_integer<detail::Bare<T>>;
/// A built-in integer or a `MultipleOf`.
template <class T>
concept RuntimeIntegral = detail::is_runtime_integer<detail::Bare<T>>;
/// A static or run-time integer.
template <class T>
concept Integral = StaticIntegral<T> || RuntimeIntegral<T>;

// NOLINTBEGIN(bugprone-macro-parentheses): RESULT is a template
#define TILEWORK_STATIC_OPERATOR(OP, RESULT)                    \
  template <auto A, auto B>                                     \
  TILEWORK_HOST_DEVICE constexpr auto operator OP(C<A>, C<B>) { \
    return RESULT<(int64_t(A) OP int64_t(B))>{};                \
  }
// NOLINTEND(bugprone-macro-parentheses)
/// @name Operators on two static integers
/// The result is static. Arithmetic is done in 64 bits, and gives an `Int` where that holds the value.
/// @{
TILEWORK_STATIC_OPERATOR(+, detail::Static)
TILEWORK_STATIC_OPERATOR(-, detail::Static)
TILEWORK_STATIC_OPERATOR(*, detail::Static)
TILEWORK_STATIC_OPERATOR(/, detail::Static)
TILEWORK_STATIC_OPERATOR(%, detail::Static)
TILEWORK_STATIC_OPERATOR(&, detail::Static)
TILEWORK_STATIC_OPERATOR(|, detail::Static)
TILEWORK_STATIC_OPERATOR(^, detail::Static)
TILEWORK_STATIC_OPERATOR(<<, detail::Static)
TILEWORK_STATIC_OPERATOR(>>, detail::Static)
TILEWORK_STATIC_OPERATOR(==, C)
TILEWORK_STATIC_OPERATOR(!=, C)
TILEWORK_STATIC_OPERATOR(<, C)
TILEWORK_STATIC_OPERATOR(<=, C)
TILEWORK_STATIC_OPERATOR(>, C)
TILEWORK_STATIC_OPERATOR(>=, C)
TILEWORK_STATIC_OPERATOR(&&, C)
TILEWORK_STATIC_OPERATOR(||, C)
/// @}
#undef TILEWORK_STATIC_OPERATOR

/// The result is static.
template <auto A>
TILEWORK_HOST_DEVICE constexpr auto operator-(C<A>) {
  return detail::Static<-int64_t(A)>{};
}
/// The result is static.
template <auto A>
TILEWORK_HOST_DEVICE constexpr auto operator!(C<A>) {
  return C<!A>{};
}

/// @name Results that one static operand decides
/// Every other mix converts the static operand and is an ordinary integer.
/// @{
template <RuntimeIntegral T>
TILEWORK_HOST_DEVICE constexpr Int<0> operator*(Int<0>, T) {
  return {};
}
template <RuntimeIntegral T>
TILEWORK_HOST_DEVICE constexpr Int<0> operator*(T, Int<0>) {
  return {};
}
template <RuntimeIntegral T>
TILEWORK_HOST_DEVICE constexpr Int<0> operator%(T, Int<1>) {
  return {};
}
/// @}

/// `a / b` rounded up, for `a >= 0` and `b > 0`. It does not wrap near the type's limit.
template <Integral A, Integral B>
TILEWORK_HOST_DEVICE constexpr auto ceil_div(A a, B b) {
  if constexpr (is_static_v<A> && is_static_v<B>) {
    return detail::Static<int64_t(a / b) + (a % b != 0)>{};
  } else {
    using Result = decltype(a / b);
    using Unsigned = std::make_unsigned_t<Result>;
    if constexpr (std::is_signed_v<Result>) {
      return Result((Unsigned(a) + Unsigned(b) - 1) / Unsigned(b));
    } else {
      return Result(a / b + (a % b != 0));
    }
  }
}

/// The least multiple of `b` that is at least `a`.
template <Integral A, Integral B>
TILEWORK_HOST_DEVICE constexpr auto round_up(A a, B b) {
  return ceil_div(a, b) * b;
}

}  // namespace tilework
