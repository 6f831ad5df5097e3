// The items of a prompt's forward pass: each is a tile of one head's queries, with all its keys.
#pragma once

#include "scores.hpp"
#include "tile_grid.hpp"

namespace tilework::detail::attention {

template <int Queries, int Keys>
struct PromptItems {
  TileGrid<Queries> grid;

  PromptItems(AttentionSizes const& sizes, int features, DeviceDescription const& device)
      : grid(sizes, Side::queries, sizes.heads, sizes.group, sections_for(sizes, 4.0 * features * sizes.keys, device)) {
  }

  template <class Variant>
  TILEWORK_DEVICE bool find(int ticket, ScoreRules<Variant> const& rules, QueryTile& item) const {
    auto const place = grid[ticket];
    if (place.rows <= 0) return false;
    item = {.sequence = place.sequence, .head = place.head, .first_query = place.first, .queries = place.rows};
    item.find_keys<Keys>();
    item.skip_hidden_end<Keys>(rules);
    return true;
  }

  TILEWORK_DEVICE static ScoreRow row_of(QueryTile const& item, int row) { return {item.head, item.first_query + row}; }
};

}  // namespace tilework::detail::attention
