// What a picture is, whatever it shows and however it is written: panels of labelled, coloured cells, and a legend.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

// A program that defines TILEWORK_PICTURES_LINKED sees declarations alone, and links `compiled.cpp` for the rest.
#if defined(TILEWORK_PICTURES_LINKED)
#define TILEWORK_DETAIL_LINKABLE
#else
#define TILEWORK_DETAIL_LINKABLE inline
#endif

namespace tilework {

/// The most that a picture holds. A larger one is refused with `std::invalid_argument`.
struct PictureLimits {
  static constexpr int cells = 32768;  ///< in all its panels
  static constexpr int side = 512;     ///< rows, or columns, of one panel
  static constexpr int panels = 64;
};

/// A fill under black text, as 0xRRGGBB.
struct Colour {
  int rgb = 0xffffff;

  /// One of eight that colour-blind readers can tell apart, from Paul Tol's light scheme. They repeat.
  static constexpr Colour category(std::int64_t number) {
    constexpr int scheme[] = {0x77aadd, 0xee8866, 0xeedd88, 0xffaabb, 0x99ddff, 0x44bb99, 0xbbcc33, 0xdddddd};
    return {scheme[number & 7]};
  }
  /// One of eight blues, from the lightest at 0 to the darkest at 7.
  static constexpr Colour shade(int step) { return {0xf4f8fd - step * 0x160e05}; }

  friend bool operator==(Colour, Colour) = default;
};

/// Panels in a grid, under a title and over a legend. Any text may have several lines.
struct Picture {
  /// One element. Pointing at it shows its note, and lights every cell that is in its first group.
  struct Cell {
    std::string label;
    Colour colour{};
    std::vector<int> groups{};  ///< numbers from 0 up
    std::string note{};
  };

  /// The head of a row or a column.
  struct Tick {
    std::string label;
    int rule = 0;  ///< the weight of the line before it: 0, 1 or 2
  };

  /// A table of cells. Panels in one row or column of the grid line up.
  struct Panel {
    std::string heading;
    std::vector<Tick> rows;
    std::vector<Tick> columns;
    std::vector<Cell> cells{};  ///< row after row
    int grid_row = 0;
    int grid_column = 0;

    Cell& at(std::size_t row, std::size_t column) { return cells.at(row * columns.size() + column); }
    Cell const& at(std::size_t row, std::size_t column) const { return cells.at(row * columns.size() + column); }
  };

  /// What a colour means.
  struct Key {
    Colour colour;
    std::string meaning;
  };

  std::string title;
  std::vector<Panel> panels{};
  std::vector<Key> legend{};
  std::vector<std::string> notes{};  ///< paragraphs under the legend

  /// The same picture under another title; under its own, if `text` is empty.
  Picture titled(std::string const& text) const {
    Picture result = *this;
    if (!text.empty()) result.title = text;
    return result;
  }
};

/// A self-contained SVG document, without scripts.
std::string to_svg(Picture const& picture);

/// A LaTeX document that holds one TikZ picture.
std::string to_tikz(Picture const& picture);

/// Tables for a terminal, with ANSI colours and their legend if `coloured`.
std::string to_table(Picture const& picture, bool coloured = false);

/// Writes a file in the form that its ending names: `.svg`, `.tex` or `.txt`. If that fails, an existing file is kept.
void save(Picture const& picture, std::string const& path);

}  // namespace tilework
