// What happens to a tile of scores before the softmax: the variant, and then the window.
#pragma once

#include "../../atom/opaque.hpp"
#include "../online_softmax.hpp"
#include "sequence.hpp"
#include "variants.hpp"

namespace tilework::detail::attention {

/// A row of a tile of scores: a query, or in a transposed tile a key. A position past the sequence does not exist.
struct ScoreRow {
  int head, position;
};

/// A product that is not fused into a later sum. A row of scores like −10⁹ would otherwise differ from its own maximum
/// by enough for the weights to overflow.
TILEWORK_DEVICE float rounded_product(float a, float b) {
#if defined(__CUDA_ARCH__)
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

/// For each of a thread's columns, as `rows_and_columns` counts them, how far it lies after its first: a constant.
template <class Mine, TensorLike Scores>
TILEWORK_DEVICE int column_offset(Mine const& mine, Scores const& scores, int column) {
  return int(get<1>(rows_and_columns(mine, accumulator_coordinates(mine.get_slice(_0{}), scores))(0, column)));
}

/// A `Run` that takes all of a thread's columns.
constexpr int one_run = 256;

template <class Variant>
struct ScoreRules {
  static constexpr bool varies = ChangesScores<Variant> || MasksScores<Variant>;
  Variant variant;
  float scale;
  float exponent_scale =
      ChangesScores<Variant> ? 1 : scale * log2_e;  ///< turns an adjusted score into an exponent of 2

  /// Whether the variant lets a kernel skip the tile whose corner and extents these are.
  TILEWORK_DEVICE bool hides([[maybe_unused]] Sequence const& s, [[maybe_unused]] int head, [[maybe_unused]] int query,
                             [[maybe_unused]] int queries, [[maybe_unused]] int key, [[maybe_unused]] int keys) const {
    if constexpr (HidesTiles<Variant>) {
      if (query >= s.queries() || key >= s.keys()) return true;
      AttentionTile const tile{
          s.batch, head, query, min(query + queries, s.queries()) - 1, key, min(key + keys, s.keys()) - 1};
      bool const hidden = variant.hides(tile);
      if (checked && hidden && threadIdx.x % 128 == 0) require_unseen(s, tile);
      return hidden;
    } else {
      return false;
    }
  }

  TILEWORK_DEVICE void require_unseen(Sequence const& s, AttentionTile const& tile) const {
    for (int query = tile.first_query; query <= tile.last_query; ++query) {
      Span const window = s.band.seen_by_any(query, query);
      for (int key = max(tile.first_key, window.first); key < min(tile.last_key + 1, window.end); ++key) {
        if (variant.sees({s.batch, tile.head, query, key, key - query - s.own_key}))
          fail_in_batch("attention: the variant hides a tile of batch %d in which query %d sees key %d", s.batch, query,
                        key);
      }
    }
  }

  /// Applies the variant to a tile whose row `r` is `row_of(r)`. `each(row, column, score, place)` sees every scaled
  /// score before it changes, with the indices of `rows_and_columns`. Columns past the sequence may be left as they
  /// are.
  ///
  /// The compiler starts the work on all scores at once, to hide the variant's loads, and has no registers for that. It
  /// moves none across a branch, so one follows each `Run` of a thread's columns.
  template <bool Transposed, int Run, class Mine, TensorLike Scores, class RowOf, class Each>
  TILEWORK_DEVICE void vary(Mine const& mine, Scores& scores, Sequence const& s, RowOf const& row_of, int first_column,
                            Each const& each) const {
    if constexpr (varies) {
      Band const band = Transposed ? s.band.transposed() : s.band;
      Tensor matrix = rows_and_columns(mine, scores);
      Tensor places = rows_and_columns(mine, accumulator_coordinates(mine, scores));
      int const origin = first_column + int(get<1>(places(0, 0)));
      ScoreRow rows[decltype(size<0>(matrix))::value];
      TILEWORK_UNROLL
      for (int row = 0; row < size<0>(matrix); ++row) rows[row] = row_of(int(get<0>(places(row, 0))));
      auto const through = [&](bool whole, int run) TILEWORK_DETAIL_INLINED {
        TILEWORK_UNROLL
        for (int column = 0; column < size<1>(matrix); ++column) {
          int const offset = column_offset(mine, scores, column);
          if (column % run == 0 && int(opaque(first_column)) + offset >= band.columns) return;
          // A variant may index arrays, so a place past the edge is asked for as the one at the edge.
          int const other = whole ? origin + offset : min(origin + offset, band.columns - 1);
          TILEWORK_UNROLL
          for (int row = 0; row < size<0>(matrix); ++row) {
            int const position = min(rows[row].position, band.rows - 1);
            int const query = Transposed ? other : position;
            int const key = Transposed ? position : other;
            SteppedPlace const at{{s.batch, rows[row].head, query, key, key - query - s.own_key},
                                  whole && !Transposed ? offset : 0};
            float& score = matrix(row, column);
            if constexpr (ChangesScores<Variant>) {
              each(row, column, score * scale, at);
              score = rounded_product(variant.score(score * scale, at), log2_e);
            }
            if constexpr (MasksScores<Variant>) score = variant.sees(at) ? score : -infinity;
          }
        }
      };
      bool const whole = first_column + size<1>(accumulator_shape(mine, scores)) <= band.columns;
      whole ? through(true, has_scattered_loads<Variant> ? min(Run, 8) : Run) : through(false, 2);
    }
  }
};

/// Gives −∞ to the scores outside the band, where `plain` is the columns that all rows see.
template <class Mine, TensorLike Scores, class RowOf>
TILEWORK_DEVICE void mask_band(Mine const& mine, Scores& scores, Band const& band, Span plain, RowOf const& row_of,
                               int first_column) {
  Tensor matrix = rows_and_columns(mine, scores);
  Tensor places = rows_and_columns(mine, accumulator_coordinates(mine, scores));
  auto const mask = [&](auto const& is_outside) {
    TILEWORK_UNROLL
    for (int row = 0; row < size<0>(matrix); ++row) {
      int const position = row_of(int(get<0>(places(row, 0)))).position;
      int const origin = int(get<1>(places(row, 0)));
      Span const seen = position < band.rows ? band.seen_by_any(position, position) : Span{};
      Span const own{seen.first - first_column - origin, seen.end - first_column - origin};
      TILEWORK_UNROLL
      for (int column = 0; column < size<1>(matrix); ++column) {
        if (is_outside(own, column_offset(mine, scores, column))) matrix(row, column) = -infinity;
      }
    }
  };
  if (first_column + size<1>(accumulator_shape(mine, scores)) > plain.end)
    mask([](Span own, int column) { return column >= own.end; });
  if (first_column < plain.first) mask([](Span own, int column) { return column < own.first; });
}

/// Some queries of one sequence, and the tiles of keys that they go through. That walk goes from the last tile to the
/// first, so that the greatest scores, which tend to lie near a query's own key, come early. It has at least one tile.
struct QueryTile {
  Sequence sequence;
  int head = 0, heads = 1;  ///< the first, and how many
  int first_query = 0, queries = 0;
  int first_key = 0, last_key = 0;  ///< the starts of those two tiles
  Span plain = {};                  ///< the keys that every query sees

  /// Sets the keys, for tiles of `Keys`.
  template <int Keys>
  TILEWORK_HOST_DEVICE void find_keys() {
    int const last_query = first_query + queries - 1;
    Span const seen = sequence.band.seen_by_any(first_query, last_query);
    first_key = seen.first < seen.end ? seen.first / Keys * Keys : 0;
    last_key = seen.first < seen.end ? (seen.end - 1) / Keys * Keys : 0;
    plain = sequence.band.seen_by_all(first_query, last_query);
  }

  /// The start of the last tile up to `key` that the variant does not hide. It is below `first_key` if there is none.
  template <int Keys, class Variant>
  TILEWORK_DEVICE int shown_up_to(int key, ScoreRules<Variant> const& rules) const {
    if constexpr (HidesTiles<Variant>) {
      for (; key >= first_key; key -= Keys) {
        for (int i = 0; i < heads; ++i) {
          if (!rules.hides(sequence, head + i, first_query, queries, key, Keys)) return key;
        }
      }
    }
    return key;
  }
  template <int Keys, class Variant>
  TILEWORK_DEVICE void skip_hidden_end(ScoreRules<Variant> const& rules) {
    last_key = max(shown_up_to<Keys>(last_key, rules), first_key);
  }

  /// Readies the scores of the keys from `key` on for the softmax.
  template <int Run, class Mine, TensorLike Scores, class Variant, class RowOf>
  TILEWORK_DEVICE void adjust(Mine const& mine, Scores& scores, ScoreRules<Variant> const& rules, RowOf const& row_of,
                              int key, Span unmasked) const {
    rules.template vary<false, Run>(mine, scores, sequence, row_of, key, [](auto&&...) {});
    mask_band(mine, scores, sequence.band, unmasked, row_of, key);
  }
};

}  // namespace tilework::detail::attention
