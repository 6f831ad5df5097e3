// A call's sizes, where each batch's sequence lies, and which of its keys a query sees.
#pragma once

#include <cstdio>

#include "../parts/divisor.hpp"
#include "../parts/min_max.hpp"
#include "arguments.hpp"

namespace tilework::detail::attention {

/// Reports a wrong number that only the device could read. The sentence has a `%d` for each of the three.
TILEWORK_COLD void fail_in_batch(char const* sentence, int batch, int found, int limit) {
#if defined(__CUDA_ARCH__)
  printf(sentence, batch, found, limit);
  __trap();
#else
  char text[200];
  std::snprintf(text, sizeof(text), sentence, batch, found, limit);
  fail(text);
#endif
}

/// The positions from `first` up to `end`. It is empty unless the first is the less.
struct Span {
  int first, end;
};

/// The scores that a window leaves, in a matrix of queries by keys or in its transpose.
struct Band {
  int rows, columns;
  int lowest, highest;  ///< of column − row

  TILEWORK_HOST_DEVICE Band transposed() const { return {columns, rows, -highest, -lowest}; }
  /// The columns that any of these rows sees, and that all of them see.
  TILEWORK_HOST_DEVICE Span seen_by_any(int first_row, int last_row) const {
    return {max(first_row + lowest, 0), min(last_row + highest + 1, columns)};
  }
  TILEWORK_HOST_DEVICE Span seen_by_all(int first_row, int last_row) const { return seen_by_any(last_row, first_row); }
};

/// One batch.
struct Sequence {
  int batch;
  int outer;                   ///< its index along the arrays' batches
  int query_start, key_start;  ///< along their positions
  int own_key;                 ///< of query 0
  Band band;                   ///< of queries by keys

  TILEWORK_HOST_DEVICE int queries() const { return band.rows; }
  TILEWORK_HOST_DEVICE int keys() const { return band.columns; }
};

struct AttentionSizes {
  int batches, heads, key_heads, queries, keys;
  Divisor group;  ///< the heads of one key head
  AttentionWindow window;
  int const *query_starts, *key_starts;

  TILEWORK_HOST_DEVICE bool packed() const { return query_starts != nullptr; }
  /// The extent of the arrays along their batches.
  TILEWORK_HOST_DEVICE int outer() const { return packed() ? 1 : batches; }
  /// Whether all tiles cost the same, so that blocks can take them in turn.
  TILEWORK_HOST_DEVICE bool has_even_tiles() const {
    return !packed() && min(window.before, window.after) >= max(queries, keys);
  }

  TILEWORK_HOST_DEVICE Sequence sequence(int batch) const {
    if (!packed()) return sequence(batch, batch, {0, queries}, {0, keys});
    return sequence(batch, 0, span_of(query_starts, batch, queries), span_of(key_starts, batch, keys));
  }
  TILEWORK_HOST_DEVICE Sequence sequence(int batch, int index, Span of_queries, Span of_keys) const {
    int const rows = of_queries.end - of_queries.first;
    int const columns = of_keys.end - of_keys.first;
    int const own = window.from_start ? 0 : columns - rows;
    return {batch,
            index,
            of_queries.first,
            of_keys.first,
            own,
            {rows, columns, own - min(window.before, own + rows), own + min(window.after, columns - own)}};
  }

 private:
  /// Wrong numbers reach no memory outside the arrays.
  TILEWORK_HOST_DEVICE static Span span_of(int const* starts, int batch, int total) {
    int const first = max(min(starts[batch], total), 0);
    Span const span{first, max(min(starts[batch + 1], total), first)};
    if (checked && span.first != starts[batch])
      fail_in_batch("attention: sequence %d starts at %d, outside 0 and the total of %d", batch, starts[batch], total);
    if (checked && span.end != starts[batch + 1])
      fail_in_batch("attention: sequence %d ends at %d, outside its start and the total of %d", batch,
                    starts[batch + 1], total);
    return span;
  }
};

}  // namespace tilework::detail::attention
