// The softmax of each row.
#pragma once

#include <cmath>
#include <numbers>

#include "../../atom/fast_math.hpp"
#include "launch.hpp"

namespace tilework {

/// The arguments of `launch_softmax`. `out` may be the same array as `x`.
template <RowElement T>
struct SoftmaxArguments {
  int rows = 0, columns = 0;
  RowArray<T const> x = {};
  RowArray<T> out = {};
  float scale = 1;  ///< a positive factor of `x`: the inverse of a temperature
};

namespace detail::rows {

struct Softmax {
  float scale_log2;

  template <class Row, class T>
  TILEWORK_DEVICE void operator()(Row& row, T* out, T const* x) const {
    auto const held = row.hold(x);
    float const greatest = row.reduce(-INFINITY, Maximum{}, [](float v) { return v; }, held);
    auto const weight = [greatest, factor = scale_log2](float v) { return fast_exp2((v - greatest) * factor); };
    float const share = fast_reciprocal(row.reduce(0.F, Plus{}, weight, held));
    row.store(out, [=](float v) { return weight(v) * share; }, held);
  }
};

}  // namespace detail::rows

/// `out = exp(scale * x) / sum(exp(scale * x))` in each row. A row with a NaN or +∞, or with only −∞, gives NaNs.
template <RowElement T, class File = detail::ThisFile>
void launch_softmax(SoftmaxArguments<T> const& a, RowOptions const& options = {}) {
  namespace rows = detail::rows;
  rows::RowCall const call("softmax", a.rows, a.columns);
  if (!(a.scale > 0 && a.scale < 1e38F))
    call.refuse("the scale is " + std::to_string(a.scale) + ", but must be positive and finite");
  if (call.empty()) return;
  rows::RowUse const arrays[] = {{"out", a.out}, {"x", a.x}};
  bool const aligned = call.require_valid(rows::width_for<T>, arrays);
  rows::start<File>(call, aligned, options, rows::Softmax{a.scale * std::numbers::log2e_v<float>}, a.out, a.x);
}

}  // namespace tilework
