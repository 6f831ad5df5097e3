// Layouts and tensors as plain tables, which kernels can print too. `inspect/pictures.hpp` has the pictures.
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

template <class T>
concept TypedLayout = Is<T, Sort::layout> || Is<T, Sort::composed>;

/// A parameter that any other overload beats.
struct Anything {
  template <class T>
  TILEWORK_HOST_DEVICE Anything(T const& /*value*/) {}
};

template <bool Included>
struct Pictures {
  static_assert(Included, "include <inspect/pictures.hpp>, which draws layouts, swizzles, atoms and their tilings");
};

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
template <detail::TypedLayout L>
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

/// Any other table needs `inspect/pictures.hpp`; this says so.
template <bool Included = false>
TILEWORK_COLD void print_layout(detail::Anything /*subject*/, detail::Anything /*title*/ = 0) {
  detail::Pictures<Included>{};
}

/// SVG needs `inspect/pictures.hpp`; this says so.
template <bool Included = false>
TILEWORK_COLD void print_svg(detail::Anything /*subject*/, detail::Anything /*title*/ = 0) {
  detail::Pictures<Included>{};
}

/// TikZ needs `inspect/pictures.hpp`; this says so.
template <bool Included = false>
TILEWORK_COLD void print_latex(detail::Anything /*subject*/, detail::Anything /*title*/ = 0) {
  detail::Pictures<Included>{};
}

}  // namespace tilework
