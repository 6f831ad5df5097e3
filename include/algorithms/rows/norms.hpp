// RMSNorm and LayerNorm, each with an optional residual.
#pragma once

#include <cmath>

#include "../../atom/fast_math.hpp"
#include "launch.hpp"

namespace tilework {

/// The arguments of `launch_rms_norm` and `launch_layer_norm`. An output may be the same array as an input.
template <RowElement T>
struct NormArguments {
  int rows = 0, columns = 0;
  RowArray<T const> x = {};
  RowArray<T> out = {};
  T const* weight = nullptr;  ///< a factor for each column, or null
  T const* bias = nullptr;    ///< a term for each column, or null
  float epsilon = 1e-5F;
  RowArray<T const> residual = {};  ///< if given, `x + residual` is rounded, written to `sum`, and normalised
  RowArray<T> sum = {};
};

namespace detail::rows {

template <bool Centered>
struct Norm {
  float epsilon;
  float share;  ///< of one column in a mean

  template <class Row, class T>
  TILEWORK_DEVICE void operator()(Row& row, T* out, T* sum, T const* x, T const* residual, T const* weight,
                                  T const* bias) const {
    auto const held = sum == nullptr ? row.hold(x) : row.store_and_hold(sum, Plus{}, x, residual);
    float mean = 0, variance = 0;
    if constexpr (Centered) {
      auto const add = [](float2 a, float2 b) { return float2{a.x + b.x, a.y + b.y}; };
      float2 const sums = row.reduce(float2{}, add, [](float v) { return float2{v, v * v}; }, held);
      mean = share * sums.x;
      variance = share * sums.y - mean * mean;
    }
    // A mean that is larger than the spread has cancelled digits of that variance, so it takes another pass.
    if (!Centered || !(mean * mean <= variance && variance < INFINITY))
      variance = share * row.reduce(0.F, Plus{}, [=](float v) { return (v - mean) * (v - mean); }, held);
    float const scale = fast_rsqrt(variance + epsilon);
    float const shift = -mean * scale;
    auto const normal = [=](float v) { return Centered ? v * scale + shift : v * scale; };
    if (weight != nullptr && bias != nullptr) {
      row.store(out, [=](float v, float w, float b) { return normal(v) * w + b; }, held, weight, bias);
    } else if (weight != nullptr) {
      row.store(out, [=](float v, float w) { return normal(v) * w; }, held, weight);
    } else if (bias != nullptr) {
      row.store(out, [=](float v, float b) { return normal(v) + b; }, held, bias);
    } else {
      row.store(out, normal, held);
    }
  }
};

template <bool Centered, class File, class T>
void start_norm(NormArguments<T> const& a, RowOptions const& options) {
  RowCall const call(Centered ? "layer_norm" : "rms_norm", a.rows, a.columns);
  if (!(a.epsilon >= 0 && a.epsilon < 1e38F))
    call.refuse("epsilon is " + std::to_string(a.epsilon) + ", but must be finite and not negative");
  if (call.empty()) return;
  if ((a.residual.data == nullptr) != (a.sum.data == nullptr))
    call.refuse("give both residual and sum, which may be the same array, or neither");
  RowArray<T const> const weight{a.weight}, bias{a.bias};
  RowUse const arrays[] = {{"out", a.out},
                           {"sum", a.sum, false},
                           {"x", a.x},
                           {"residual", a.residual, false},
                           {"weight", weight, false},
                           {"bias", bias, false}};
  bool const aligned = call.require_valid(width_for<T>, arrays);
  start<File>(call, aligned, options, Norm<Centered>{a.epsilon, 1.F / a.columns}, a.out, a.sum, a.x, a.residual, weight,
              bias);
}

}  // namespace detail::rows

/// `out = x / sqrt(mean(x²) + epsilon) * weight + bias` in each row.
template <RowElement T, class File = detail::ThisFile>
void launch_rms_norm(NormArguments<T> const& arguments, RowOptions const& options = {}) {
  detail::rows::start_norm<false, File>(arguments, options);
}

/// `out = (x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias` in each row.
template <RowElement T, class File = detail::ThisFile>
void launch_layer_norm(NormArguments<T> const& arguments, RowOptions const& options = {}) {
  detail::rows::start_norm<true, File>(arguments, options);
}

}  // namespace tilework
