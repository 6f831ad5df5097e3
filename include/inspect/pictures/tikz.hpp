// A picture as a LaTeX document with one TikZ picture.
#pragma once

#include <map>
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
  constexpr char const* share_before[] = {"0", ".5", "1"};
  out << "\\Text{" << text.x << "}{" << text.baseline << "}{" << share_before[int(text.anchor)] << "}{"
      << (text.size == body_font.size ? "" : "\\Title ") << as_tex(text.line) << "}\n";
}

constexpr char const* tikz_preamble = R"(\RequirePackage{fix-cm}
\documentclass{article}
\usepackage{geometry,tikz}
\hoffset=-1in \voffset=-1in
% pdflatex shows a character that it does not know as a question mark, and goes on.
\expandafter\def\csname UTFviii@undefined@err\endcsname#1{?}
\def\TextSymbolUnavailable#1{?}
\newdimen\pixel
% TeX's own \shipout. LaTeX's copies the page, for which there may be no room.
\newcommand\Page{\csname tex_shipout:D\endcsname}
% Nodes and paths would fill TeX's memory in a large picture. \Cell takes x, y, width and height; \Text takes x, y, the
% share of its width that lies before x, and the text.
\makeatletter
\newcommand\Cell[4]{\pgfsys@rect{#1\pixel}{-#2\pixel}{#3\pixel}{-#4\pixel}}
\newcommand\Paint{\pgfsys@fillstroke}
\makeatother
\newcommand\Text[4]{%
  {\setbox0\hbox{\let\selectfont\Select\Body#4}\lower#2\pixel\hbox to0pt{\kern\dimexpr#1\pixel-#3\wd0\unhbox0\hss}}}
)";

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE std::string to_tikz(Picture const& picture) {
  using namespace detail::pictures;
  Drawing const drawing(picture);
  std::ostringstream out;
  out.imbue(std::locale::classic());
  constexpr double most_points = 14000;  // of a PDF page
  double const pixel = std::min(0.75, most_points / std::max(drawing.width, drawing.height));
  out << tikz_preamble << "\\pixel=" << std::fixed << pixel << "pt\n\\geometry{paperwidth=" << drawing.width * pixel
      << "pt,paperheight=" << drawing.height * pixel << "pt}\n"
      << "\\begin{document}\n\\ttfamily\\let\\Select\\selectfont\n";
  for (auto const& [name, size] : {std::pair("Title", title_font.size), std::pair("Body", body_font.size + 1)})
    out << "\\fontsize{" << size << R"(\pixel}{0}\selectfont\edef\)" << name << "{\\the\\font}\n";
  std::map<std::string, std::vector<Box const*>> by_colour;
  for (Box const& box : drawing.boxes) by_colour[hexadecimal(box.colour)].push_back(&box);
  out << "\\Page\\hbox{\\begin{tikzpicture}[x=\\pixel,y=-\\pixel]\n\\useasboundingbox (0,0) rectangle ("
      << drawing.width << ',' << drawing.height << ");\n\\pgfsetstrokecolor{gray}\\pgfsetlinewidth{0.5\\pixel}\n";
  for (auto const& [colour, boxes] : by_colour) {
    out << "\\definecolor{cell}{HTML}{" << colour << "}\\pgfsetfillcolor{cell}\n";
    for (Box const* const box : boxes)
      out << "\\Cell{" << box->x << "}{" << box->y << "}{" << box->width << "}{" << box->height << "}\n";
    out << "\\Paint\n";
  }
  out << "\\pgfsetcolor{black}\n";
  for (Box const& box : drawing.boxes) {
    for (Text const& text : box.texts) write_tikz(out, text);
  }
  for (Text const& text : drawing.texts) write_tikz(out, text);
  for (Rule const& rule : drawing.rules) {
    out << "\\draw[line width=" << rule.weight << "\\pixel] (" << rule.x << ',' << rule.y << ") -- (" << rule.to_x
        << ',' << rule.to_y << ");\n";
  }
  out << "\\end{tikzpicture}}\n\\end{document}\n";
  return out.str();
}

}  // namespace tilework
