// Pictures of who holds what: thread-value maps, atoms and their tilings.
#pragma once

#include "panels.hpp"

namespace tilework {
namespace detail::pictures {

using Holders = std::vector<std::vector<std::vector<Holder>>>;

constexpr char const* tiling_advice = "slice it, or draw a smaller tiling";
constexpr int most_held_values = 8 * PictureLimits::cells;

inline std::string name_of(Holder holder, char const* between) {
  return "T" + to_string(holder.lane) + between + "V" + to_string(holder.value);
}

/// With `transposed`, the operand's rows are drawn as columns.
inline Picture::Panel holders_panel(std::string heading, AtomDescription const& atom, AtomOperand const& operand,
                                    Budget& budget, bool transposed = false) {
  int64_t const rows = count_of(operand.tile.at(int(transposed)));
  int64_t const columns = count_of(operand.tile.at(int(!transposed)));
  budget.spend(rows, columns);
  if (operand.in_shared_memory) return blank_panel(heading + ", shared", numbered(rows), numbered(columns));
  budget.require(count_of(operand.layout), most_held_values, "values of all threads");
  Holders const held = holders(atom, operand);
  Picture::Panel panel = blank_panel(std::move(heading), numbered(rows), numbered(columns));
  for (int64_t i = 0; i < rows * columns; ++i) {
    int64_t const row = i / columns;
    int64_t const column = i % columns;
    std::vector<Holder> const& all = transposed ? held[column][row] : held[row][column];
    if (all.empty()) continue;
    Picture::Cell& cell = panel.at(row, column);
    cell.label = name_of(all.front(), "\n");
    cell.colour = Colour::category(all.front().lane);
    for (Holder const holder : all) cell.groups.push_back(holder.lane);
    cell.groups.erase(std::unique(cell.groups.begin(), cell.groups.end()), cell.groups.end());
    for (std::size_t k = 0; all.size() > 1 && k < all.size() && k <= 8; ++k)
      cell.note += (k > 0 ? ", " : "") + (k == 8 ? "..." : name_of(all[k], " "));
  }
  return panel;
}

inline void explain_holders(Picture& picture) {
  picture.legend = numbered_legend("T", lit_groups(picture));
  bool shared = false;
  for (Picture::Panel const& panel : picture.panels) {
    for (Picture::Cell const& cell : panel.cells) shared = shared || !cell.note.empty();
  }
  picture.notes.insert(picture.notes.begin(),
                       std::string("T is a thread, and V numbers its values.") +
                           (shared ? " Where several hold an element, the first is shown." : ""));
}

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE Picture thread_value_picture(Term const& thread_values, Term const& tile) {
  using namespace detail;
  using namespace detail::pictures;
  require_layout(thread_values);
  if (thread_values.modes().size() != 2)
    throw LayoutError(thread_values.to_string() + " does not have the two modes (thread, value)");
  AtomDescription map{.shape = 0, .threads = column_major(count_of(thread_values.at(0)))};
  AtomOperand const operand{"", "", 0, thread_values, as_matrix(tile)};
  Budget budget(tiling_advice);
  Picture picture{thread_values.to_string() + " on " + tile.to_string(), {holders_panel("", map, operand, budget)}};
  explain_holders(picture);
  return picture;
}

TILEWORK_DETAIL_LINKABLE Picture atom_picture(AtomDescription const& atom) {
  using namespace detail;
  using namespace detail::pictures;
  Budget budget(tiling_advice);
  Picture picture{atom.name + atom.parameters};
  auto const add = [&](int which, char const* modes, int grid_row, int grid_column) {
    AtomOperand const& operand = atom.operands.at(which);
    bool const transposed = operand.name == "B";
    picture.panels.push_back(
        holders_panel(operand.name + modes + ", " + operand.type, atom, operand, budget, transposed));
    picture.panels.back().grid_row = grid_row;
    picture.panels.back().grid_column = grid_column;
  };
  if (atom.kind == AtomDescription::Kind::mma) {
    add(1, ": K down, N across", 0, 1);
    add(0, ": M down, K across", 1, 0);
    add(2, ": M down, N across", 1, 1);
  } else {
    add(0, "", 0, 0);
    add(1, "", 0, 1);
  }
  for (std::string const& text : {atom.instruction, atom.remark}) {
    if (!text.empty()) picture.notes.push_back(text);
  }
  for (AtomOperand const& operand : atom.operands)
    picture.notes.push_back(operand.name + " = " + operand.layout.to_string());
  explain_holders(picture);
  return picture;
}

}  // namespace tilework
