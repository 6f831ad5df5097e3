// A picture as a LaTeX document. It uses TikZ's basic layer, which sets thousands of cells in seconds.
#pragma once

#include <set>
#include <sstream>

#include "drawing.hpp"

namespace tilework {
namespace detail::pictures {

/// A typewriter font has all of ASCII at its own codes, so whatever TeX might obey is asked for by number.
inline std::string as_tex(std::string_view line) {
  std::string result;
  for (char const c : line) {
    bool const obeyed = std::string_view("\\{}$&#^_%~`\"").find(c) != std::string_view::npos;
    result += obeyed ? "{\\char" + std::to_string(c) + "}" : c == ' ' ? "\\ " : std::string(1, c);
  }
  return result;
}

inline void write_tikz(std::ostream& out, Text const& text) {
  constexpr char const* anchors[] = {"left", "", "right"};
  out << "\\Text{" << text.x << "}{" << text.baseline << "}{" << anchors[int(text.anchor)] << "}{"
      << (text.size == body_font.size ? "" : "\\Title ") << as_tex(text.line) << "}";
}

constexpr char const* tikz_preamble = R"(\RequirePackage{fix-cm}
\documentclass[tikz]{standalone}
% pdflatex shows a character that it does not know as a question mark, and goes on.
\expandafter\def\csname UTFviii@undefined@err\endcsname#1{?}
\newcommand\Cell[5]{\pgfsetfillcolor{#5}\pgfpathrectangle{\pgfpointxy{#1}{#2}}{\pgfpointxy{#3}{#4}}\pgfusepathqfillstroke}
\newcommand\Text[4]{\pgftext[base,#3,at=\pgfpointxy{#1}{#2}]{#4}}
\newdimen\pixel
)";

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE std::string to_tikz(Picture const& picture) {
  using namespace detail::pictures;
  Drawing const drawing(picture);
  std::ostringstream out;
  out.imbue(std::locale::classic());
  constexpr double most_points = 14000;  // of a PDF page
  out << tikz_preamble << "\\pixel=" << std::min(0.75, most_points / std::max(drawing.width, drawing.height)) << "pt\n"
      << "\\newcommand\\Title{\\fontsize{" << title_font.size << "\\pixel}{0}\\selectfont}\n";
  std::set<std::string> colours;
  for (Box const& box : drawing.boxes) colours.insert(hexadecimal(box.colour));
  for (std::string const& colour : colours) out << "\\definecolor{c" << colour << "}{HTML}{" << colour << "}\n";
  out << "\\begin{document}\n\\ttfamily\\fontsize{" << body_font.size + 1 << "\\pixel}{0}\\selectfont\n"
      << "\\begin{tikzpicture}[x=\\pixel,y=-\\pixel]\n\\useasboundingbox (0,0) rectangle (" << drawing.width << ','
      << drawing.height << ");\n\\pgfsetstrokecolor{gray}\\pgfsetlinewidth{0.5\\pixel}\n";
  for (Box const& box : drawing.boxes) {
    out << "\\Cell{" << box.x << "}{" << box.y << "}{" << box.width << "}{" << box.height << "}{c"
        << hexadecimal(box.colour) << "}\n";
  }
  out << "\\pgfsetcolor{black}\n";
  for (Box const& box : drawing.boxes) {
    for (Text const& text : box.texts) write_tikz(out, text), out << '\n';
  }
  for (Text const& text : drawing.texts) write_tikz(out, text), out << '\n';
  for (Rule const& rule : drawing.rules) {
    out << "\\draw[line width=" << rule.weight << "\\pixel] (" << rule.x << ',' << rule.y << ") -- (" << rule.to_x
        << ',' << rule.to_y << ");\n";
  }
  out << "\\end{tikzpicture}\n\\end{document}\n";
  return out.str();
}

}  // namespace tilework
