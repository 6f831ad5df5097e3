// The tiles of all batches and heads, in the order in which blocks take them.
#pragma once

#include <algorithm>

#include "../runtime/device.hpp"
#include "sequence.hpp"

namespace tilework::detail::attention {

/// What a grid's sections must do. A group is the heads that have the same other operands.
struct Sections {
  int groups = 1;      ///< that may run together
  int last_items = 1;  ///< the fewest with which the last section can even out the blocks
};

/// For groups that each read so many `bytes` again and again. Each half of a large L2 keeps its own copy of what its
/// multiprocessors read. Under a causal mask the average item is half as long as the longest, so two `rounds` even out
/// the blocks fully, but the more heads run at once, the more they miss the cache.
inline Sections sections_for(AttentionSizes const& sizes, double bytes, DeviceDescription const& device,
                             int rounds = 2) {
  return {int(std::clamp(0.4 * device.cache_bytes / std::max(bytes, 1.0), 1.0, 1e6)),
          sizes.has_even_tiles() ? 1 : rounds * device.multiprocessors};
}

/// The order of the (tile, head) pairs of a grid. The heads go in sections whose other operands fit the L2. Within a
/// section all heads have tile 0 first, then tile 1, so that a kernel can start with its longest items.
class SectionOrder {
 public:
  /// `heads` counts those of all batches, and a group has `sharers` of them.
  SectionOrder(int tiles, int heads, int sharers, Sections const& sections)
      : heads_(min(sections.groups, heads / sharers) * sharers),
        section_(tiles * int(heads_)),
        early_heads_(before_last(tiles, heads, sections.last_items) / heads_ * int(heads_)),
        early_tickets_(tiles * early_heads_),
        last_heads_(heads - early_heads_) {}

  struct Place {
    int tile, head;
  };
  TILEWORK_HOST_DEVICE Place operator[](int ticket) const {
    if (int const late = ticket - early_tickets_; late >= 0)
      return {late / last_heads_, early_heads_ + late % last_heads_};
    int const within = ticket % section_;
    return {within / heads_, ticket / section_ * int(heads_) + within % heads_};
  }

 private:
  /// A few items before the last section would only put the blocks out of step.
  static int before_last(int tiles, int heads, int last_items) {
    return tiles * heads <= 2.5 * last_items ? 0 : max(heads - ceil_div(last_items, tiles), 0);
  }

  Divisor heads_, section_;          // of each section but the last
  int early_heads_, early_tickets_;  // of all those together
  Divisor last_heads_;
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

  /// Each `sharers` heads have the same other operands.
  TileGrid(AttentionSizes const& given, Side of, int head_count, int sharers = 1, Sections const& sections = {})
      : sizes(given),
        side(of),
        tiles(tiles_of(given, of)),
        heads(head_count),
        order(tiles, given.outer() * head_count, sharers, sections) {}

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
