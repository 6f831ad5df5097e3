// A layout as panels of its values, for a picture to colour.
#pragma once

#include "panels.hpp"

namespace tilework::detail::pictures {

/// A layout's panels, with each cell labelled by its value.
class LayoutPanels {
 public:
  std::vector<Picture::Panel> panels;
  std::vector<Term> values;  ///< by index

  /// The modes from 2 on give further panels; or, if `flat`, further columns.
  LayoutPanels(Term const& layout, Budget& budget, bool flat = false) {
    require_layout(layout);
    std::vector<Term> modes = perform<op::shape>(layout).modes();
    while (modes.size() < 2) modes.insert(modes.begin(), 1);
    if (flat && modes.size() > 2) modes = {modes[0], Term::tuple({modes.begin() + 1, modes.end()})};
    Term const rest = Term::tuple({modes.begin() + 2, modes.end()});
    rows_ = count_of(modes[0]);
    columns_ = count_of(modes[1]);
    int64_t const slices = count_of(rest);
    budget.spend(rows_, columns_, slices);

    Picture::Panel panel = blank_panel("", ticks_of(modes[0]), ticks_of(modes[1]));
    int64_t const abreast = std::max<int64_t>(32 / (columns_ + 2), 1);
    for (int64_t slice = 0; slice < slices; ++slice) {
      if (modes.size() > 2) panel.heading = "(_,_," + perform<op::idx2crd>(Term(slice), rest).to_string().substr(1);
      panel.grid_row = int(slice / abreast);
      panel.grid_column = int(slice % abreast);
      panels.push_back(panel);
    }
    for (int64_t index = 0; index < rows_ * columns_ * slices; ++index) {
      values.push_back(layout(index));
      cell(index).label = values.back().to_string();
      cell(index).note = "index " + to_string(index);
    }
  }

  Picture::Cell& cell(int64_t index) {
    return panels[index / rows_ / columns_].at(index % rows_, index / rows_ % columns_);
  }
  int64_t column(int64_t index) const { return index / rows_; }
  bool has_offsets() const {
    return std::all_of(values.begin(), values.end(), [](Term const& value) { return value.is_integer(); });
  }

 private:
  int64_t rows_, columns_;
};

}  // namespace tilework::detail::pictures
