// The scales of a product of fp8 matrices.
#pragma once

#include "../../parts/scale_slots.hpp"
#include "../common/arguments.hpp"

namespace tilework {

/// An input type of a scaled product.
template <class Input>
concept Fp8 = std::is_same_v<Input, float_e4m3_t> || std::is_same_v<Input, float_e5m2_t>;

/// A matrix of scales in device memory, whose rows and columns run as those of its operand do. Strides count elements,
/// and may be anything but equal. An extent of 1 serves all of the operand's rows or columns, so `{data}` is one scale.
struct Scales {
  float const* data = nullptr;
  int rows = 1, columns = 1;
  int64_t row_stride = 1, column_stride = 1;
  int64_t batch_stride = 0;
};

/// Scales that are the same for all of K: M×1 or 1×1 for A, and 1×N or 1×1 for B.
struct RowScales {
  Scales a, b;
};

/// Scales for blocks of 1×128 of A and 128×128 of B: M×⌈K/128⌉ and ⌈K/128⌉×⌈N/128⌉.
struct BlockScales {
  Scales a, b;
};

/// One of the two kinds of scales.
template <class S>
concept ScalesLike = std::is_same_v<S, RowScales> || std::is_same_v<S, BlockScales>;

namespace detail {

/// What a scaled call has besides a GEMM's operands. A and B are the caller's, whichever way round the kernel
/// multiplies.
struct CallScales {
  ScaleSource scales_of_a, scales_of_b;
};

}  // namespace detail
}  // namespace tilework
