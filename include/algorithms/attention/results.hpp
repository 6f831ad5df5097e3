// Where the forward pass puts a tile of queries' results.
#pragma once

#include "../store_rows.hpp"
#include "scores.hpp"

namespace tilework::detail::attention {

template <class Element>
struct AttentionResults {
  HeadArray<Element> out;
  HeadArray<float> log_sum_exp;

  /// `logarithms` are what `OnlineSoftmax::finish` gave. They are stored times `unit`.
  template <class Mine, TensorLike Output, TensorLike ByRow, class RowOf>
  TILEWORK_DEVICE void store(Mine const& mine, Output const& output, ByRow const& logarithms, Sequence const& s,
                             int outer, RowOf const& row_of, float unit = 1 / log2_e) const {
    auto const address_in = [&](auto const& array, int row) {
      auto const [head, query] = row_of(row);
      return query < s.queries() ? array.at(outer, head, s.query_start + query) : nullptr;
    };
    store_rows(mine, output, [&](int row) { return address_in(out, row); });
    Tensor places = rows_and_columns(mine, accumulator_coordinates(mine, output));
    if (log_sum_exp.data == nullptr || get<1>(places(0, 0)) != 0) return;
    TILEWORK_UNROLL
    for (int row = 0; row < size(logarithms); ++row) {
      if (float* const to = address_in(log_sum_exp, int(get<0>(places(row, 0))))) *to = logarithms(row) * unit;
    }
  }
};

}  // namespace tilework::detail::attention
