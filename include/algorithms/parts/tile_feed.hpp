// What threads bring to a `SizedRing` by cp.async because TMA cannot: scales with any strides, and rows chosen by
// index.
#pragma once

#include "../../atom/builtins.hpp"
#include "../../atom/copy/sm80.hpp"
#include "scale_slots.hpp"
#include "sized_ring.hpp"

namespace tilework::detail {

/// Copies a word, or writes zeros in its place.
template <class Word>
TILEWORK_DEVICE void fetch_word(void const* from, void* to, bool exists = true) {
  SM80_CP_ASYNC<Word, sizeof(Word) == 16, true>::copy(*static_cast<Word const(*)[1]>(from),
                                                      *static_cast<Word(*)[1]>(to), exists);
}

/// One thread's part in feeding a tile of up to `Most` rows. The `Threads` are whole warps, which take 32 rows in turn.
/// Where it fetches past the tile's last row, it takes the matrix's first, which reaches only results that are not
/// stored.
template <int Threads, int Most>
class TileFeed {
  static constexpr int passes = ceil_div(Most, Threads);

 public:
  /// The tile has `count` rows, and `source_of(row)` is the place of one in its matrix.
  template <std::invocable<int> SourceOf>
  TILEWORK_DEVICE TileFeed(int thread, int count, SourceOf const& source_of) : thread_(thread), count_(count) {
    TILEWORK_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      int const row = own_row() + pass * Threads;
      sources_[pass] = row < count ? source_of(row) : 0;
    }
  }

  /// Gives a `ScaleSlot` its fine scales, for so many `rows`. `first` is the step's.
  TILEWORK_DEVICE void fetch_scales(float const* first, int64_t stride, float* slot, int rows) const {
    TILEWORK_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      if (pass * Threads < round_up(rows, ScaleSlot::run) - own_row())
        fetch_word<float>(first + sources_[pass] * stride, slot + ScaleSlot::place_of(own_row()) + pass * Threads);
    }
  }

  /// Gives a stage's tile 128 bytes of each row, swizzled as TMA would, up to a multiple of 8 rows. `first` is where
  /// they start in the matrix's row 0, and `bytes_left` of a row exist from there on, which is a multiple of 16.
  TILEWORK_DEVICE void fetch_rows(char const* first, unsigned row_bytes, int bytes_left, char* tile) const {
    int const down = thread_ % warp_size / 8;
    int const along = thread_ % 8 * 16;
    int const warps_first = thread_ & -warp_size;
    bool const exists = along < bytes_left;
    char const* const from = first + (exists ? along : 0);
    int const place = (warps_first + down) * sized_row_bytes + (along ^ down * 16);
    char* const to[] = {tile + place, tile + (place ^ 64)};
    TILEWORK_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      unsigned sources[8];
      TILEWORK_UNROLL
      for (int i = 0; i < 8; ++i) sources[i] = __shfl_sync(~0U, sources_[pass], i, 8);
      TILEWORK_UNROLL
      for (int i = 0; i < 8; ++i) {
        if (pass * Threads + i / 2 * 8 < count_ - warps_first)
          fetch_word<uint128_t>(from + std::uint64_t(sources[i]) * row_bytes,
                                to[i % 2] + (pass * Threads + 4 * i) * sized_row_bytes, exists);
      }
      if ((pass + 1) * Threads >= count_) break;
    }
  }

 private:
  /// Eight lanes move a row, and between them know the sources of the eight rows that they move.
  TILEWORK_DEVICE int own_row() const { return (thread_ & -warp_size) + thread_ % 8 * 4 + thread_ % warp_size / 8; }

  int thread_, count_;
  int sources_[passes];
};

}  // namespace tilework::detail
