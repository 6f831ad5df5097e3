// The groups of a grouped GEMM, and the indices of its rows.
#pragma once

#include "../../../layout/config.hpp"

namespace tilework {

/// Sends the rows of a grouped product to rows of a matrix.
struct RowMap {
  int const* indices =
      nullptr;   ///< in device memory, one for each row of the product; without them, a row keeps its number
  int rows = 0;  ///< of the matrix, if there are indices
};

/// How the M rows of a product are divided. Each group has the next few rows, and a matrix of B of its own. Give either
/// `counts` or `ends`. Only the kernel reads them, so they may change between the replays of a graph.
struct RowGroups {
  int groups = 0;
  int const* counts = nullptr;  ///< of each group's rows, in device memory
  int const* ends = nullptr;    ///< the running totals of those counts
  RowMap gather = {};           ///< to the rows of A and of its scales
  RowMap scatter = {};          ///< to the rows of C, no two of which may be the same
};

namespace detail {

template <bool Gathers>
struct RowIndices : RowMap {
  /// A row's place in the matrix, for `tested`. The two are apart so that the load need not be waited for.
  TILEWORK_DEVICE int unchecked(int row) const { return indices == nullptr ? row : indices[row]; }

  /// Where an index out of range is not reported, it becomes -1.
  TILEWORK_DEVICE int tested(int index) const {
    if (indices == nullptr || unsigned(index) < unsigned(rows)) return index;
    if constexpr (checked)
      fail(Gathers ? "grouped gemm: an index of the gather is no row of A"
                   : "grouped gemm: an index of the scatter is no row of C");
    return -1;
  }
};

/// What a grouped call has besides a GEMM's operands.
struct CallGroups {
  int groups;
  int const* sizes;
  bool cumulative;
  RowIndices<true> gather;
  RowIndices<false> scatter;
};

}  // namespace detail
}  // namespace tilework
