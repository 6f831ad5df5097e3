// The tiles of all batches and heads, in the order in which blocks take them.
#pragma once

#include <algorithm>

#include "../runtime/device.hpp"
#include "sequence.hpp"

namespace tilework::detail::attention {

/// How many heads may run together, if each reads so many bytes again and again. Each half of a large L2 keeps its own
/// copy of what its multiprocessors read.
inline int heads_in_cache(double bytes, DeviceDescription const& device) {
  return int(std::clamp(0.4 * device.cache_bytes / std::max(bytes, 1.0), 1.0, 1e6));
}

/// The order of the (tile, head) pairs of a grid. The heads go in sections whose other operands fit the L2. Within a
/// section all heads have tile 0 first, then tile 1, so that a kernel can start with its longest items.
class SectionOrder {
 public:
  /// `heads` counts those of all batches, and `most` is what a section should have at most, a multiple of `step`.
  SectionOrder(int tiles, int heads, int most, int step)
      : heads_(round_up(ceil_div(heads, max(ceil_div(heads, max(most, step)), 1)), step)),
        first_heads_(heads - (heads - 1) / int(heads_) * int(heads_)),
        section_(tiles * int(heads_)),
        first_section_(tiles * int(first_heads_)) {}

  struct Place {
    int tile, head;
  };
  /// The section with the fewest heads comes first, since the last one must even out the blocks.
  TILEWORK_HOST_DEVICE Place operator[](int ticket) const {
    if (ticket < first_section_) return {ticket / first_heads_, ticket % first_heads_};
    int const later = ticket - first_section_;
    int const within = later % section_;
    return {within / heads_, first_heads_ + later / section_ * int(heads_) + within % heads_};
  }

 private:
  Divisor heads_, first_heads_, section_;
  int first_section_;
};

enum class Side { queries, keys };

/// Tiles of `Size` queries or keys. They are numbered along the arrays' positions. A packed sequence starts a new tile,
/// so each is given one number more than it may need, and its first number follows from its start.
template <int Size>
struct TileGrid {
  AttentionSizes sizes;
  Side side;
  int tiles;  ///< for each head and outer index
  Divisor heads;
  SectionOrder order;

  /// Each `sharers` heads have the same other operands, and `most` such groups may run together.
  TileGrid(AttentionSizes const& given, Side of, int head_count, int sharers = 1, int most = 1)
      : sizes(given),
        side(of),
        tiles(tiles_of(given, of)),
        heads(head_count),
        order(tiles, given.outer() * head_count, min(most, given.outer() * head_count / sharers) * sharers, sharers) {}

  static int tiles_of(AttentionSizes const& sizes, Side side) {
    int const total = side == Side::keys ? sizes.keys : sizes.queries;
    return sizes.packed() ? total / Size + sizes.batches : ceil_div(total, Size);
  }
  int count() const { return tiles * sizes.outer() * heads; }

  TILEWORK_HOST_DEVICE int first_number(int batch, int start) const {
    return sizes.packed() ? start / Size + batch : 0;
  }

  struct Place {
    Sequence sequence;
    int head;
    int first;  ///< its position in the sequence
    int rows;   ///< that exist; not positive for a spare number
  };
  /// Under a causal mask the last queries and the first keys have the most work, so those come first.
  TILEWORK_HOST_DEVICE Place operator[](int ticket) const {
    auto const [rank, head] = order[ticket];
    bool const of_keys = side == Side::keys;
    int const number = of_keys ? rank : tiles - 1 - rank;
    Sequence const s = sizes.sequence(sizes.packed() ? batch_of(number) : head / heads);
    int const first = (number - first_number(s.batch, of_keys ? s.key_start : s.query_start)) * Size;
    return {s, head % heads, first, first < 0 ? 0 : min((of_keys ? s.keys() : s.queries()) - first, Size)};
  }

 private:
  TILEWORK_HOST_DEVICE int batch_of(int number) const {
    int const* const starts = side == Side::keys ? sizes.key_starts : sizes.query_starts;
    int low = 0;
    for (int high = sizes.batches - 1; low < high;) {
      int const middle = (low + high + 1) / 2;
      first_number(middle, starts[middle]) <= number ? low = middle : high = middle - 1;
    }
    return low;
  }
};

}  // namespace tilework::detail::attention
