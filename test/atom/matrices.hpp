// Small matrices on the target, and what plain loops make of them.
#pragma once

#include <functional>

#include "support/target.hpp"
#include "tilework.hpp"

/// A matrix on the host.
struct Values {
  int rows, columns;
  std::vector<double> column_major;
  double operator()(int row, int column) const { return column_major[row + rows * column]; }
};

/// Element (m, n) of the product of (M,K) and (N,K).
inline double product(Values const& a, Values const& b, int m, int n) {
  double sum = 0;
  for (int k = 0; k < a.columns; ++k) sum += a(m, k) * b(n, k);
  return sum;
}

/// At how many places `error` is not 0.
inline int differences(int rows, int columns, std::function<double(int, int)> const& error) {
  int count = 0;
  for (int i = 0; i < rows * columns; ++i) count += int(error(i % rows, i / rows) != 0);
  return count;
}

enum class Order { column_major, row_major, strided };

/// Small integers that differ with the `seed`, which every element type holds exactly.
template <class T>
class Matrix {
 public:
  Values given;

  Matrix(int rows, int columns, Order order, int seed)
      : given{rows, columns, {}},
        row_step_(order == Order::column_major ? 1
                  : order == Order::row_major  ? columns
                                               : 3),
        column_step_(order == Order::column_major ? rows
                     : order == Order::row_major  ? 1
                                                  : 3 * rows + 2),
        memory_(filled(seed)) {}

  T* data() { return memory_.get(); }

  /// A tensor with run-time strides, so that one kernel serves every order.
  template <class Rows, class Columns>
  auto view(Rows rows, Columns columns) {
    using namespace tilework;
    return make_tensor(make_gmem_ptr(data()), make_shape(rows, columns), make_stride(row_step_, column_step_));
  }

  /// What the memory holds now.
  Values fetch() const {
    std::vector<T> elements = memory_.to_host();
    Values now{given.rows, given.columns, {}};
    for (int i = 0; i < given.rows * given.columns; ++i) now.column_major.push_back(double(T(at(elements, i))));
    return now;
  }

 private:
  decltype(auto) at(std::vector<T>& elements, int i) const {
    return tilework::recast_ptr<T>(elements.data())[i % given.rows * row_step_ + i / given.rows * column_step_];
  }

  std::vector<T> filled(int seed) {
    std::vector<T> elements(std::size_t(given.rows) * row_step_ + std::size_t(given.columns) * column_step_);
    for (int i = 0; i < given.rows * given.columns; ++i) {
      T const value(float(int((unsigned(i + 9999 * seed) * 2654435761U) >> 20) % 7 - 3));
      at(elements, i) = value;
      given.column_major.push_back(double(value));
    }
    return elements;
  }

  int row_step_, column_step_;
  Buffer<T> memory_;
};
