// What the calls on rows have in common: their arrays and their options.
#pragma once

#include <optional>

#include "../../atom/widen.hpp"
#include "../runtime/device.hpp"

namespace tilework {

/// A type that a row may have. All arithmetic is in `float`.
template <class T>
concept RowElement = detail::AnyOf<std::remove_const_t<T>, half_t, bfloat16_t, float, float_e4m3_t, float_e5m2_t>;

/// Rows of adjacent elements, at any alignment.
template <RowElement T>
struct RowArray {
  T* data = nullptr;
  int64_t stride = 0;  ///< from row to row, in elements; with 0, an input has the same values in every row
};

/// How a call on rows is to run.
struct RowOptions {
  cudaStream_t stream = nullptr;
  std::optional<DeviceDescription> device = {};  ///< plan for this one, in place of the current one
};

}  // namespace tilework
