// What the lines that typed_cases.cmake writes are made of. The including file defines N, a leaf, and CASE.
#pragma once

#include "support/oracle.hpp"
#include "support/text.hpp"

/// Wraps a value so that `/` can stand for the colon of a layout.
template <class Value>
struct Spelled {
  Value value;
};
template <class Value>
Spelled(Value) -> Spelled<Value>;

template <class S, class D>
auto operator/(Spelled<S> shape, Spelled<D> stride) {
  return Spelled{tilework::make_layout(shape.value, stride.value)};
}

template <class... Value>
auto T(Spelled<Value>... elements) {
  return Spelled{tilework::make_tuple(elements.value...)};
}

/// The answer, or the sentence of a refusal at compile time or at run time.
struct Outcome {
  std::optional<tilework::Term> answer;
  std::string refusal;
  bool is_static = false;
};

inline Outcome at_run_time_rank(char const* expression) {
  try {
    return {tilework::evaluate(expression), ""};
  } catch (tilework::LayoutError const& error) {
    return {{}, error.what()};
  }
}

template <class Op, class... Value>
Outcome typed(Spelled<Value>... operands) {
  using Call = tilework::detail::Call<Op, Value...>;
  if constexpr (tilework::detail::contents<Call>.refused) {
    return {{}, tilework::detail::sentence<Call>.chars};
  } else {
    try {
      auto const result = tilework::detail::perform<Op>(operands.value...);
      return {tilework::Term(result), "", tilework::is_static_v<decltype(result)>};
    } catch (tilework::LayoutError const& error) {
      return {{}, error.what()};
    }
  }
}
