// Layouts and tensors as tables: plain text, SVG and TikZ.
#pragma once

#include "print.hpp"

namespace tilework {
namespace detail {

TILEWORK_COLD int digits_of(int64_t value) {
  Writer counter{nullptr, 0};
  counter.put_number(value);
  return counter.length;
}

/// The cells that a layout fills, and the length of its longest offset.
struct Grid {
  long long rows, columns;
  int digits = 1;

  template <LayoutLike L>
  TILEWORK_COLD explicit Grid(L const& layout) : rows(size<0>(layout)), columns(rows == 0 ? 0 : size(layout) / rows) {
    static_assert(rank_v<L> <= 2, "a table has rows and columns; slice the layout, or group its modes into two");
    for (int64_t i = 0; i < rows * columns; ++i) digits = digits_of(layout(i)) > digits ? digits_of(layout(i)) : digits;
  }
};

/// A grey for each offset modulo 8, in percent of white.
TILEWORK_COLD int shade(int64_t offset) { return 100 - 6 * int(offset & 7); }

}  // namespace detail

/// Prints a tensor's elements: a row for each index of mode 0, a column for each of mode 1, a block for each of the
/// rest.
template <TensorLike T>
TILEWORK_COLD void print_tensor(T const& tensor) {
  print(tensor);
  print(":\n");
  int64_t const rows = size<0>(tensor);
  int64_t const columns = size<1>(append(shape(tensor), _1{}));
  for (int64_t first = 0; first < size(tensor); first += rows * columns) {
    if (first > 0) print("\n");
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        using Value = typename T::value_type;
        auto const value = tensor(first + row + column * rows);
        if constexpr (std::is_integral_v<Value> || Subbyte<Value>) {
          printf("%6lld", static_cast<long long>(Value(value)));
        } else if constexpr (IntTuple<Value>) {
          print("  ");
          print(value);
        } else {
          printf("%10.2e", std::is_same_v<Value, double> ? double(value) : double(float(value)));
        }
      }
      print("\n");
    }
  }
}

/// Prints a layout of rank 1 or 2 as a table of its offsets.
template <LayoutLike L>
TILEWORK_COLD void print_layout(L const& layout) {
  detail::Grid const grid(layout);
  int64_t const rows = grid.rows;
  int64_t const columns = grid.columns;
  int const width = grid.digits;
  auto const cell = [width](char const* before, int64_t value, char const* after) {
    print(before);
    for (int i = detail::digits_of(value); i < width; ++i) print(" ");
    printf("%lld%s", static_cast<long long>(value), after);
  };
  auto const rule = [width, columns] {
    print("    ");
    for (int64_t i = 0; i < columns * (width + 3); ++i) print(i % (width + 3) == 0 ? "+" : "-");
    print("+\n");
  };
  print(layout);
  print("\n    ");
  for (int64_t column = 0; column < columns; ++column) cell("  ", column, " ");
  print("\n");
  for (int64_t row = 0; row < rows; ++row) {
    rule();
    printf("%2lld  ", static_cast<long long>(row));
    for (int64_t column = 0; column < columns; ++column) cell("| ", layout(row + column * rows), " ");
    print("|\n");
  }
  rule();
}

/// Prints the same table as an SVG picture, shaded by offset modulo 8.
template <LayoutLike L>
TILEWORK_COLD void print_svg(L const& layout) {
  detail::Grid const grid(layout);
  long long const width = 16 + 9 * grid.digits;
  long long const height = 26;
  printf(
      "<svg xmlns='http://www.w3.org/2000/svg' width='%lld' height='%lld' font-family='monospace' font-size='14' "
      "text-anchor='middle'>\n",
      grid.columns * width + 2, grid.rows * height + 2);
  for (int64_t i = 0; i < grid.rows * grid.columns; ++i) {
    long long const offset = layout(i);
    long long const x = 1 + i / grid.rows * width;
    long long const y = 1 + i % grid.rows * height;
    int const grey = detail::shade(offset) * 255 / 100;
    printf("<rect x='%lld' y='%lld' width='%lld' height='%lld' fill='rgb(%d,%d,%d)' stroke='black'/>", x, y, width,
           height, grey, grey, grey);
    printf("<text x='%lld' y='%lld'>%lld</text>\n", x + width / 2, y + 18, offset);
  }
  printf("</svg>\n");
}

/// Prints the same table as a LaTeX document with a TikZ picture.
template <LayoutLike L>
TILEWORK_COLD void print_latex(L const& layout) {
  detail::Grid const grid(layout);
  printf("\\documentclass[tikz]{standalone}\n\\begin{document}\n\\begin{tikzpicture}[x=%dmm,y=-7mm]\n",
         5 + 2 * grid.digits);
  for (int64_t i = 0; i < grid.rows * grid.columns; ++i) {
    long long const offset = layout(i);
    printf("\\draw[fill=white!%d!black] (%lld,%lld) rectangle node {$%lld$} ++(1,1);\n", detail::shade(offset),
           i / grid.rows, i % grid.rows, offset);
  }
  printf("\\end{tikzpicture}\n\\end{document}\n");
}

}  // namespace tilework
