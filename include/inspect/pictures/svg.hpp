// A picture as SVG. Hovering is done by style rules alone, so it also works where scripts are forbidden.
#pragma once

#include <set>
#include <sstream>

#include "drawing.hpp"

namespace tilework {
namespace detail::pictures {

inline std::string as_xml(std::string_view text) {
  std::string result;
  for (std::string const& line : lines_of(text)) {
    if (!result.empty()) result += "&#10;";
    for (char const c : line) result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return result;
}

/// The document's own anchor and size are those of a cell's label.
inline void write_svg(std::ostream& out, Text const& text) {
  out << "<text x='" << text.x << "' y='" << text.baseline << "'";
  if (text.anchor != Text::Anchor::middle)
    out << " text-anchor='" << (text.anchor == Text::Anchor::start ? "start" : "end") << "'";
  if (text.size != body_font.size) out << " font-size='" << text.size << "'";
  out << '>' << as_xml(text.line) << "</text>";
}

/// A cell has the class `gN` for each of its groups, and `hN` for the one that it lights.
inline void write_svg(std::ostream& out, Box const& box) {
  if (box.cell != nullptr) {
    out << "<g class='cell";
    if (!box.cell->groups.empty()) out << " h h" << box.cell->groups.front();
    for (int const group : box.cell->groups) out << " g" << group;
    out << "'>";
    if (!box.cell->note.empty()) out << "<title>" << as_xml(box.cell->note) << "</title>";
  }
  out << "<rect x='" << box.x << "' y='" << box.y << "' width='" << box.width << "' height='" << box.height
      << "' fill='#" << hexadecimal(box.colour) << "'/>";
  for (Text const& text : box.texts) write_svg(out, text);
  out << (box.cell != nullptr ? "</g>\n" : "\n");
}

/// Several pictures in one page share their rules, so each rule holds for any picture, and in any order.
inline void write_style(std::ostream& out, Drawing const& drawing) {
  std::set<int> lighting;
  for (Box const& box : drawing.boxes) {
    if (box.cell != nullptr && !box.cell->groups.empty()) lighting.insert(box.cell->groups.front());
  }
  out << "<style>\n.tilework rect{stroke:#888;stroke-width:.5}.tilework text{white-space:pre}"
         ".tilework path{pointer-events:none}.tilework .cell{cursor:default}\n"
         ".tilework:has(.h:hover) .cell{fill-opacity:.2}\n";
  for (int const group : lighting)
    out << ".tilework:has(.h" << group << ":hover) .cell.g" << group << "{fill-opacity:1;font-weight:700}\n";
  out << "</style>\n";
}

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE std::string to_svg(Picture const& picture) {
  using namespace detail::pictures;
  Drawing const drawing(picture);
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "<svg xmlns='http://www.w3.org/2000/svg' class='tilework' width='" << drawing.width << "' height='"
      << drawing.height << "' viewBox='0 0 " << drawing.width << ' ' << drawing.height
      << "' font-family='DejaVu Sans Mono,Menlo,Consolas,monospace' font-size='" << body_font.size
      << "' text-anchor='middle' fill='#000'>\n<title>" << as_xml(picture.title) << "</title>\n";
  write_style(out, drawing);
  out << "<path d='M0 0H" << drawing.width << 'V' << drawing.height << "H0z' fill='#FFF'/>\n";
  for (Box const& box : drawing.boxes) write_svg(out, box);
  for (Rule const& rule : drawing.rules) {
    out << "<path d='M" << rule.x << ' ' << rule.y << 'L' << rule.to_x << ' ' << rule.to_y
        << "' stroke='#000' stroke-width='" << rule.weight << "'/>\n";
  }
  for (Text const& text : drawing.texts) write_svg(out, text), out << '\n';
  out << "</svg>\n";
  return out.str();
}

}  // namespace tilework
