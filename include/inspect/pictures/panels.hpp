// What the kinds of picture share: the limits, the ticks of a mode, and legends.
#pragma once

#include <algorithm>

#include "kinds.hpp"

namespace tilework::detail::pictures {

using std::to_string;

/// Counts what a picture is about to hold, before any of it is made.
class Budget {
 public:
  explicit Budget(char const* advice) : advice_(advice) {}

  void spend(int64_t rows, int64_t columns, int64_t panels = 1) {
    if (rows == 0 || columns == 0 || panels == 0) throw std::invalid_argument("there is no element to draw");
    require(rows, PictureLimits::side, "rows");
    require(columns, PictureLimits::side, "columns");
    require(panels, PictureLimits::panels, "panels");
    require(panels_ += panels, PictureLimits::panels, "panels");
    require(cells_ += rows * columns * panels, PictureLimits::cells, "cells");
  }

  void require(int64_t needed, int64_t most, char const* what) const {
    if (needed <= most) return;
    throw std::invalid_argument("a picture has at most " + to_string(most) + " " + what + ", and this needs " +
                                to_string(needed) + "; " + advice_);
  }

 private:
  char const* advice_;
  int64_t cells_ = 0;
  int64_t panels_ = 0;
};

inline void require_layout(Term const& term) {
  if (!term.is_layout()) throw LayoutError(term.to_string() + " is not a layout");
}

/// 0, 1, 2...
inline std::vector<Picture::Tick> numbered(int64_t count) {
  std::vector<Picture::Tick> ticks(count);
  for (int64_t i = 0; i < count; ++i) ticks[i].label = to_string(i);
  return ticks;
}

/// Each index of a mode. If it is nested, also its coordinate; the lines are heaviest where the last leaf steps.
inline std::vector<Picture::Tick> ticks_of(Term const& shape) {
  int64_t const count = count_of(shape);
  std::vector<Picture::Tick> ticks = numbered(count);
  std::vector<int64_t> periods;
  int64_t period = 1;
  for (Term const& extent : perform<op::flatten>(shape).modes()) {
    period *= extent.integer();
    if (1 < period && period < count) periods.push_back(period);
  }
  for (int64_t i = 0; i < count && !periods.empty(); ++i) {
    ticks[i].label += "\n" + perform<op::idx2crd>(Term(i), shape).to_string();
    ticks[i].rule = i % periods.back() == 0 ? 2 : int(i % periods.front() == 0);
  }
  return ticks;
}

inline Picture::Panel blank_panel(std::string heading, std::vector<Picture::Tick> rows,
                                  std::vector<Picture::Tick> columns, int grid_row = 0, int grid_column = 0) {
  std::vector<Picture::Cell> cells(rows.size() * columns.size());
  return {std::move(heading), std::move(rows), std::move(columns), std::move(cells), grid_row, grid_column};
}

/// The colours of things that are numbered, such as `T1, T9, ...`. `numbers` has those that occur, in rising order.
inline std::vector<Picture::Key> numbered_legend(std::string const& prefix, std::vector<int> const& numbers) {
  std::vector<Picture::Key> legend;
  for (int colour = 0; colour < 8; ++colour) {
    std::string meaning;
    int count = 0;
    for (int const number : numbers) {
      if (number % 8 != colour || ++count > 3) continue;
      meaning += (count > 1 ? ", " : "") + (count == 3 ? "..." : prefix + to_string(number));
    }
    if (count > 0) legend.push_back({Colour::category(colour), meaning});
  }
  return legend;
}

/// The groups that a picture's cells light, in rising order.
inline std::vector<int> lit_groups(Picture const& picture) {
  std::vector<int> groups;
  for (Picture::Panel const& panel : picture.panels) {
    for (Picture::Cell const& cell : panel.cells) {
      if (!cell.groups.empty()) groups.push_back(cell.groups.front());
    }
  }
  std::sort(groups.begin(), groups.end());
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  return groups;
}

}  // namespace tilework::detail::pictures
