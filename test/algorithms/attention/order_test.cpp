// The order in which blocks take the tiles of attention.
#include "support/target.hpp"
// After the simulator's keywords.
#include <algorithm>
#include <set>

#include "algorithms/attention/tile_grid.hpp"

namespace {

using namespace tilework::detail::attention;

TEST(SectionOrder, GivesEachTileOfEachHeadOnce) {
  for (int const tiles : {1, 3, 22}) {
    for (int const heads : {2, 6, 48, 90}) {
      for (Sections const sections : {Sections{}, Sections{4, 1}, Sections{2, 30}, Sections{1000, 264}}) {
        SectionOrder const order(tiles, heads, 2, sections);
        std::set<std::pair<int, int>> seen;
        for (int ticket = 0; ticket < tiles * heads; ++ticket) {
          auto const [tile, head] = order[ticket];
          ASSERT_TRUE(0 <= tile && tile < tiles && 0 <= head && head < heads);
          seen.emplace(tile, head);
        }
        EXPECT_EQ(int(seen.size()), tiles * heads);
      }
    }
  }
}

/// Each block takes the next item when it is free, and tile `t` costs `tiles - t`. The result is the time over the mean
/// work of a block.
double imbalance(int tiles, int heads, int blocks, Sections const& sections) {
  SectionOrder const order(tiles, heads, 1, sections);
  std::vector<int> busy(blocks);
  for (int ticket = 0; ticket < tiles * heads; ++ticket) *std::ranges::min_element(busy) += tiles - order[ticket].tile;
  return std::ranges::max(busy) / (heads * tiles * (tiles + 1) / 2.0 / blocks);
}

TEST(SectionOrder, EvensOutCausalItemsEvenIfTheCacheHoldsOneHead) {
  ASSERT_GT(imbalance(22, 12, 132, {1, 1}), 1.4);
  EXPECT_LT(imbalance(22, 12, 132, {1, 132}), 1.05);
  EXPECT_LT(imbalance(22, 48, 132, {1, 264}), 1.05);
}

}  // namespace
