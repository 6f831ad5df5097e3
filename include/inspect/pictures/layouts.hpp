// Pictures of offsets: a layout, its banks, and a step of the algebra.
#pragma once

#include <bit>
#include <map>

#include "layout_panels.hpp"

namespace tilework {
namespace detail::pictures {

constexpr char const* slicing_advice = "slice the layout, as in slice((_,_,0), L), or take a tile, as in L o <16,16>";

/// `swizzle` on one period of the bits that it reads and flips, in rows as long as the banks, or shorter.
inline Term on_consecutive_offsets(Term const& swizzle, int bits) {
  std::vector<Term> const& parts = swizzle.parts();
  int64_t const highest = parts[0].integer() + parts[1].integer() + std::abs(parts[2].integer());
  int64_t const count = int64_t(1) << std::min<int64_t>(highest, 62);
  int64_t const columns = std::min<int64_t>(count, 8 * engine::bank_row_bytes / bits);
  return perform<op::composition>(swizzle, row_major(count / columns, columns));
}

/// Finds which element of a layout each element of a composition or a divide is, and which lie past its end. The same
/// step is taken on a layout of coordinates, with an axis for each mode that the tiler treats by itself.
class Origins {
 public:
  Origins(engine::Operation const& step, Term const& layout, Term const& tiler)
      : coordinates_(Term::apply(step, {axes(perform<op::shape>(layout), tiler), tiler})) {}

  /// An index of the layout, or -1.
  int64_t of(int64_t index) const {
    std::vector<Term> const coordinate = coordinates_(index).modes();
    int64_t origin = 0;
    int64_t place = 1;
    for (std::size_t axis = 0; axis < coordinate.size(); place *= extents_[axis++]) {
      int64_t const digit = coordinate[axis].integer();
      if (digit < 0 || digit >= extents_[axis]) return -1;
      origin += digit * place;
    }
    return origin;
  }

 private:
  Term axes(Term const& shape, Term const& tiler) {
    if (!tiler.is_tuple() && !(tiler == _ && shape.is_tuple())) {
      extents_.push_back(count_of(shape));
      return perform<op::make_layout>(Term(extents_.back()), Term(1).along(std::ssize(extents_) - 1));
    }
    std::vector<Term> modes = shape.modes();
    for (int i = 0; i < std::ssize(modes); ++i)
      modes[i] = axes(modes[i], tiler.is_tuple() && i < std::ssize(tiler.modes()) ? tiler.at(i) : Term(_));
    return Term::nest(modes);
  }

  std::vector<int64_t> extents_;
  Term coordinates_;
};

inline engine::Operation step_named(std::string const& name) {
  for (engine::Operation const& step :
       {op::composition::definition(), op::logical_divide::definition(), op::zipped_divide::definition(),
        op::tiled_divide::definition(), op::flat_divide::definition()}) {
    if (name == step.name) return step;
  }
  throw std::invalid_argument("`" + name + "` is neither composition nor a divide");
}

/// The tile that each element of a layout falls in.
inline std::vector<int> tile_numbers(Term const& layout, Term const& tiler) {
  Origins const origins(op::zipped_divide::definition(), layout, tiler);
  Term const tiles = perform<op::zipped_divide>(layout, tiler);
  int64_t const tile_size = count_of(tiles.at(0));
  std::vector<int> numbers(count_of(layout));
  for (int64_t index = count_of(tiles) - 1; index >= 0; --index) {
    if (int64_t const origin = origins.of(index); origin >= 0) numbers[origin] = int(index / tile_size);
  }
  return numbers;
}

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE Picture layout_picture(Term const& layout) {
  using namespace detail;
  using namespace detail::pictures;
  Budget budget(slicing_advice);
  LayoutPanels drawn(layout, budget);
  Picture picture{layout.to_string()};
  if (drawn.has_offsets()) {
    std::map<int64_t, std::vector<int64_t>> indices;
    for (int64_t i = 0; i < std::ssize(drawn.values); ++i) indices[drawn.values[i].integer()].push_back(i);
    int64_t const band = (std::ssize(indices) + 7) / 8;  // offsets of one shade
    int place = 0;
    std::string from;
    for (auto const& [offset, sharing] : indices) {
      Colour const colour = Colour::shade(int(place / band));
      if (place % band == 0) picture.legend.push_back({colour, from = to_string(offset)});
      if (place % band > 0) picture.legend.back().meaning = from + " to " + to_string(offset);
      for (int64_t const index : sharing) {
        drawn.cell(index).colour = colour;
        if (sharing.size() > 1) drawn.cell(index).groups = {place};
      }
      ++place;
    }
  }
  picture.panels = std::move(drawn.panels);
  return picture;
}

TILEWORK_DETAIL_LINKABLE Picture bank_picture(Term const& layout_or_swizzle, int bits) {
  using namespace detail;
  using namespace detail::pictures;
  if (bits < 1 || bits > 128 || !std::has_single_bit(unsigned(bits)))
    throw std::invalid_argument("an element has 1, 2, 4, 8, 16, 32, 64 or 128 bits, not " + to_string(bits));
  Budget budget(slicing_advice);
  LayoutPanels drawn(
      layout_or_swizzle.is_swizzle() ? on_consecutive_offsets(layout_or_swizzle, bits) : layout_or_swizzle, budget);
  if (!drawn.has_offsets()) throw LayoutError(layout_or_swizzle.to_string() + " gives coordinates, not offsets");
  for (int64_t index = 0; index < std::ssize(drawn.values); ++index) {
    int const bank = int(std::uint64_t(drawn.values[index].integer()) * bits / 32 % 32);
    Picture::Cell& cell = drawn.cell(index);
    cell.label += "\nb" + to_string(bank);
    cell.colour = Colour::category(bank / 4);
    cell.groups = {bank};
  }
  Picture picture{layout_or_swizzle.to_string(), std::move(drawn.panels)};
  for (int i = 0; i < 8; ++i)
    picture.legend.push_back({Colour::category(i), "b" + to_string(4 * i) + " to b" + to_string(4 * i + 3)});
  picture.notes = {"Each offset has the bank that it starts in, for elements of " + to_string(bits) + " bits."};
  return picture;
}

TILEWORK_DETAIL_LINKABLE Picture step_picture(std::string const& operation, Term const& layout, Term const& tiler) {
  using namespace detail;
  using namespace detail::pictures;
  engine::Operation const step = step_named(operation);
  bool const divides = operation != "composition";
  Term const result = Term::apply(step, {layout, tiler});
  Budget budget(slicing_advice);
  LayoutPanels before(layout, budget, true);
  LayoutPanels after(result, budget, true);
  Origins const origins(step, layout, tiler);
  std::vector<int> const tiles = divides ? tile_numbers(layout, tiler) : std::vector<int>();

  bool overhangs = false;
  for (int64_t index = std::ssize(after.values) - 1; index >= 0; --index) {
    int64_t const origin = origins.of(index);
    Picture::Cell& cell = after.cell(index);
    overhangs = overhangs || origin < 0;
    cell.note += origin < 0 ? ", past the end" : ", from index " + to_string(origin);
    if (origin < 0) continue;
    int const part = divides ? tiles[origin] : int(after.column(index));
    cell.colour = before.cell(origin).colour = Colour::category(part);
    cell.groups = before.cell(origin).groups = {part};
  }

  Picture picture{operation + "(" + layout.to_string() + ", " + tiler.to_string() + ")",
                  {std::move(before.panels[0]), std::move(after.panels[0])}};
  picture.panels[0].heading = "before: " + layout.to_string();
  picture.panels[1].heading = "after: " + result.to_string();
  bool const wide = picture.panels[0].columns.size() + picture.panels[1].columns.size() > 24;
  (wide ? picture.panels[1].grid_row : picture.panels[1].grid_column) = 1;
  picture.legend = numbered_legend(divides ? "tile " : "column ", lit_groups(picture));
  if (!divides) picture.legend.push_back({Colour{}, overhangs ? "left out, or past the end" : "left out"});
  if (divides && overhangs) picture.legend.push_back({Colour{}, "past the end"});
  return picture;
}

}  // namespace tilework
