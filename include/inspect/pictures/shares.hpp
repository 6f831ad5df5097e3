// The picture of one thread's share of a tile.
#pragma once

#include "../tilings/functions.hpp"
#include "layout_panels.hpp"

namespace tilework::detail::calculator {

/// The offsets of `tile`, with the value's number on each that a thread holds. `member` is such as "partition_A", and
/// `view` is what `get_slice` gave.
inline Picture share_picture(Value const& view, std::string const& member, Term const& tile) {
  using namespace pictures;
  auto const share_of = [&](Term const& layout) { return term_of(MemberCall::invoke(view, {member, {}, {layout}})); };
  Term const share = share_of(tile);
  Term const layout = tile.is_layout() ? tile : column_major(tile);
  Budget budget("partition a smaller tile");
  LayoutPanels drawn(layout, budget);

  // The same share of the tile's coordinates says where each value lies, also past the edge.
  Term const extents = perform<op::product_each>(perform<op::shape>(layout));
  Term const places = share_of(perform<op::make_identity_layout>(extents));
  int64_t const values = count_of(places.at(0));
  int64_t const in_one_instruction = count_of(places.at(0).at(0));
  budget.require(values, PictureLimits::cells, "values of a thread");
  int64_t outside = 0;
  for (int64_t value = values - 1; value >= 0; --value) {
    std::vector<int64_t> coordinate(extents.modes().size());
    for (Term const& part : {places.at(1), places.at(0)(value)}) {
      for (int i = 0; i < std::ssize(part.modes()); ++i) coordinate.at(i) += part.at(i).integer();
    }
    int64_t index = 0;
    for (auto i = std::ssize(coordinate) - 1; i >= 0 && index >= 0; --i) {
      int64_t const extent = extents.at(i).integer();
      index = 0 <= coordinate[i] && coordinate[i] < extent ? index * extent + coordinate[i] : -1;
    }
    outside += int(index < 0);
    if (index < 0) continue;
    Picture::Cell& cell = drawn.cell(index);
    cell.label = drawn.values[index].to_string() + "\nV" + to_string(value);
    cell.colour = Colour::category(value / in_one_instruction);
    cell.note += ", value " + perform<op::idx2crd>(Term(value), perform<op::product_each>(places.at(0))).to_string();
  }

  auto const* mma = std::get_if<MmaTiling>(&view);
  int64_t const thread = (mma != nullptr ? mma->thread : std::get<CopyTiling>(view).thread).value();
  Picture picture{member + " of " + layout.to_string() + " for thread " + to_string(thread), std::move(drawn.panels)};
  picture.notes = {
      "Each cell has its offset, and V numbers the thread's values. A colour is one pass over the share's mode 0.",
      "share = " + share.at(0).to_string() + " at the offset " + share.at(1).to_string()};
  if (outside > 0)
    picture.notes.push_back(to_string(outside) + " of its values lie outside the tile, and need a predicate.");
  return picture;
}

}  // namespace tilework::detail::calculator
