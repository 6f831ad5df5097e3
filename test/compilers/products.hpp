// The products that the builds of the SM80 GEMM are tried on.
#pragma once

#include "support/problem.hpp"

/// f16, with A and C row-major and B column-major.
inline tools::Problem tn_problem(int m, int n, int k) {
  using tilework::Order;
  return tools::Problem(
      {tools::Type::f16, tools::Type::f16, m, n, k, {.order = Order::t}, {.order = Order::n}, {.order = Order::t}});
}

template <std::invocable<tilework::GemmArguments<tilework::half_t>> Multiply>
tools::Gemm on_halves(Multiply multiply) {
  return [multiply](tools::Product const& p) { multiply(p.typed<tilework::half_t, tilework::half_t>()); };
}
