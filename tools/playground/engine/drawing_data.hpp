// A picture as data for the page's canvas, placed as its SVG is. A browser lays out thousands of SVG labels too slowly.
#pragma once

#include <nlohmann/json.hpp>

#include "inspect/pictures/drawing.hpp"

namespace playground {

/// Each part is an array, in the order that page/types.d.ts gives.
inline nlohmann::json drawing_data(tilework::Picture const& picture) {
  using namespace tilework::detail::pictures;
  using nlohmann::json;
  auto const labels = [](std::vector<Text> const& texts) {
    json all = json::array();
    for (Text const& text : texts)
      all.push_back(json::array({text.x, text.baseline, text.line, text.anchor, text.size}));
    return all;
  };
  auto const number = [](tilework::Picture::Tick const& tick) { return tick.label.substr(0, tick.label.find('\n')); };

  Drawing const drawing(picture);
  json boxes = json::array();
  auto box = drawing.boxes.begin();
  auto const add = [&](json cell) {
    boxes.push_back(json::array({box->x, box->y, box->width, box->height, "#" + hexadecimal(box->colour),
                                 labels(box->texts), std::move(cell)}));
    ++box;
  };
  // The cells come first, panel after panel and row after row, and then the legend.
  for (tilework::Picture::Panel const& panel : picture.panels) {
    for (tilework::Picture::Tick const& row : panel.rows) {
      for (tilework::Picture::Tick const& column : panel.columns)
        add(json::array({number(row), number(column), box->cell->note, box->cell->groups}));
    }
  }
  while (box != drawing.boxes.end()) add(nullptr);

  json rules = json::array();
  for (Rule const& rule : drawing.rules)
    rules.push_back(json::array({rule.x, rule.y, rule.to_x, rule.to_y, rule.weight}));
  json data = {{"title", on_one_line(picture.title)}, {"width", drawing.width}, {"height", drawing.height}};
  data["boxes"] = std::move(boxes);
  data["rules"] = std::move(rules);
  data["labels"] = labels(drawing.texts);
  return data;
}

}  // namespace playground
