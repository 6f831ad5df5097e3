// The scales of a quantised operand: where they are in global memory, and where a stage keeps those of its step.
#pragma once

#include "../../layout/integer.hpp"
#include "min_max.hpp"

namespace tilework::detail {

/// The K of a block of scales, and the rows that it has unless it has one.
constexpr int scale_block = 128;

/// How a main loop adds each step's sums to its totals, in the kernel's terms.
enum class Promotion {
  none,        ///< the tensor cores do it
  plain,       ///< as they are; the scales of rows and columns come after the last step
  by_rows,     ///< times a scale for each row, and one for each block of columns
  by_columns,  ///< times a scale for each column, and one for each block of rows
};

/// Whether a stage has a `ScaleSlot`.
TILEWORK_HOST_DEVICE constexpr bool has_slots(Promotion promotion) { return promotion > Promotion::plain; }

/// The scales of an operand whose modes are (row, k). Where one scale serves a whole mode, that stride is 0.
struct ScaleSource {
  float const* data;
  int64_t row_stride, step_stride, batch_stride;
  int shift;  ///< `1 << shift` rows share a scale

  /// The first scale for the block of K that has `k`, and the offset of a row's from there.
  TILEWORK_HOST_DEVICE float const* first(int k, int batch) const {
    return data + unsigned(k) / scale_block * step_stride + batch * batch_stride;
  }
  TILEWORK_HOST_DEVICE int64_t offset(int row) const { return (row >> shift) * row_stride; }
};

/// A stage's scales. First come the coarse ones, each for a piece of one side of the tile. The other side has a fine
/// one for each row or column. Those come in runs of 16, in which the four columns that a thread has in a wgmma's
/// accumulator are one vector.
struct ScaleSlot {
  static constexpr int coarse = 12;
  static constexpr int run = 16;

  TILEWORK_HOST_DEVICE static constexpr int bytes(int fine) { return 4 * (coarse + round_up(fine, run)); }
  TILEWORK_HOST_DEVICE static constexpr int place_of(int fine) {
    return coarse + (fine & -run) + 2 * (fine & 6) + (fine & 8) / 4 + (fine & 1);
  }
  /// The longest piece that lies within one block of scales, in every tile of this extent.
  TILEWORK_HOST_DEVICE static constexpr int piece_of(int extent) { return min(extent & -extent, scale_block); }
};

}  // namespace tilework::detail
