// Pictures of memory, and of the threads that touch it.
#pragma once

#include <map>

#include "panels.hpp"

namespace tilework {
namespace detail::pictures {

/// Rows that nobody touches are left out, and a line marks the gap.
inline Picture::Panel memory_panel(Touches const& place, Budget& budget) {
  constexpr int line_bytes = engine::bank_row_bytes;
  if (place.width < 1 || line_bytes % place.width != 0)
    throw std::invalid_argument("words of " + to_string(place.width) + " bytes do not fill a row of 128");
  std::map<int64_t, std::size_t> row_of_line;
  for (Touch const& touch : place.touches) row_of_line[engine::floor_divide(touch.byte, line_bytes)] = 0;
  budget.spend(std::ssize(row_of_line), line_bytes / place.width);
  std::vector<Picture::Tick> rows;
  for (auto& [line, row] : row_of_line) {
    row = rows.size();
    rows.push_back({to_string(line * line_bytes), row_of_line.contains(line - 1) ? 0 : 2});
  }
  std::vector<Picture::Tick> columns;
  for (int byte = 0; byte < line_bytes; byte += place.width)
    columns.push_back({"+" + to_string(byte), int(byte % engine::sector_bytes == 0)});

  Picture::Panel panel = blank_panel(place.heading, std::move(rows), std::move(columns));
  std::map<int, int> turns;
  for (auto const [thread, byte] : place.touches) {
    Picture::Cell& cell =
        panel.at(row_of_line[engine::floor_divide(byte, line_bytes)], (byte & (line_bytes - 1)) / place.width);
    std::string const turn = "#" + to_string(turns[thread]++);
    if (cell.groups.empty()) cell = {"T" + to_string(thread) + "\n" + turn, Colour::category(thread)};
    if (std::find(cell.groups.begin(), cell.groups.end(), thread) == cell.groups.end()) cell.groups.push_back(thread);
    if (cell.note.size() < 100)
      cell.note += (cell.note.empty() ? "T" : ", T") + to_string(thread) + " " + turn;
    else if (!cell.note.ends_with("..."))
      cell.note += ", ...";
  }
  return panel;
}

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE Picture memory_picture(std::vector<Touches> const& places) {
  using namespace detail;
  using namespace detail::pictures;
  if (places.empty()) throw std::invalid_argument("there is no access to draw");
  Budget budget("slice the accesses, to one warp or one array");
  Picture picture{"Accesses to memory"};
  for (Touches const& place : places) {
    picture.panels.push_back(memory_panel(place, budget));
    picture.panels.back().grid_row = int(picture.panels.size()) - 1;
  }
  picture.legend = numbered_legend("T", lit_groups(picture));
  picture.notes = {
      "A row is 128 bytes: the 32 banks of shared memory, or 4 sectors of global memory. T is the first thread to "
      "touch a "
      "word, and # counts that thread's accesses."};
  return picture;
}

TILEWORK_DETAIL_LINKABLE Picture access_picture(Term const& access, int bits, int vector) {
  using namespace detail;
  using namespace detail::pictures;
  Term const conflicts = Term::apply(op::bank_conflicts::definition(), {access, bits, vector});
  if (bits * vector < 8) throw std::invalid_argument("a thread moves at least a byte; give it a longer vector");
  Touches place{"bank conflicts: " + conflicts.to_string(), bits * vector / 8};
  int64_t const threads = count_of(access.at(0));
  int64_t const count = count_of(access);
  for (int64_t first = 0; first < count; first += threads * vector) {
    for (int thread = 0; thread < threads; ++thread) {
      int64_t byte = 0;
      if (__builtin_mul_overflow(access(first + thread).integer() / vector, place.width, &byte))
        throw LayoutError(engine::overflow_cause);
      place.touches.push_back({thread, byte});
    }
  }
  return memory_picture({place}).titled(access.to_string());
}

}  // namespace tilework
