// Matrices of small integers, whose product is exact, inside memory that shows stray reads and writes.
#pragma once

#include <numeric>
#include <random>

#include "support/product.hpp"
#include "support/target.hpp"

/// A batch of matrices, `offset` elements into its allocation, with guard bands on both sides. Whatever is no element
/// has all bits set: a NaN, which would show in C, or -1.
struct GuardedMatrix {
  static constexpr int guard = 64;
  tools::Type type;
  int rows, columns, batches;
  tools::Matrix<void> place;
  int offset;
  std::vector<tilework::uint128_t> host;

  GuardedMatrix(tools::Type type, int rows, int columns, int batches, tools::Order order, int padding, int offset)
      : type(type), rows(rows), columns(columns), batches(batches), place{nullptr, order}, offset(guard + offset) {
    place.leading = (order == tools::Order::n ? rows : columns) + padding;
    place.batch_stride = place.leading * (order == tools::Order::n ? columns : rows) + padding;
    host.resize((this->offset + place.batch_stride * batches + guard) * bytes_of(type) / 16 + 1, {~0U, ~0U, ~0U, ~0U});
  }

  int64_t index(int row, int column, int batch) const {
    return offset + batch * place.batch_stride + tools::offset_of(place, row, column);
  }
  double get(int row, int column, int batch) const { return load(type, host.data(), index(row, column, batch)); }

  template <class Function>
  void generate(Function value) {
    for (int batch = 0; batch < batches; ++batch) {
      for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column)
          store(type, host.data(), index(row, column, batch), value(row, column, batch));
      }
    }
  }

  /// The matrix within a copy of `host`, and the bytes from its first element to its last.
  template <class Void>
  tools::Matrix<Void> in(void* copy) const {
    return {static_cast<char*>(copy) + offset * bytes_of(type), place.order, place.leading, place.batch_stride};
  }
  std::size_t span() const {
    return rows == 0 || columns == 0 ? 0 : (index(rows - 1, columns - 1, batches - 1) + 1 - offset) * bytes_of(type);
  }
};

/// Random operands for `product`, their copies on the target, and what C must become.
struct Operands {
  GuardedMatrix a, b, c;
  tools::Product product;
  Buffer<tilework::uint128_t> on_a, on_b, on_c;

  /// With a beta of 0, C is left as NaNs.
  Operands(GuardedMatrix a_shape, GuardedMatrix b_shape, GuardedMatrix c_shape, double alpha, double beta,
           std::mt19937& random)
      : a(filled(std::move(a_shape), random)),
        b(filled(std::move(b_shape), random)),
        c(beta == 0 ? std::move(c_shape) : filled(std::move(c_shape), random)),
        on_a(a.host),
        on_b(b.host),
        on_c(c.host) {
    product = {a.type,
               c.type,
               c.rows,
               c.columns,
               a.columns,
               a.in<void const>(on_a.get()),
               b.in<void const>(on_b.get()),
               c.in<void>(on_c.get()),
               alpha,
               beta,
               c.batches};
  }

  /// Compares all of C's memory, the gaps and guards too, with a plain loop followed by `functor`.
  template <class Functor>
  testing::AssertionResult is_right(Functor functor, double tolerance = 0) const {
    GuardedMatrix expected = c;
    std::vector<float> const left = dense(a, false);
    std::vector<float> const right = dense(b, true);
    int const k = a.columns;
    expected.generate([&](int row, int column, int batch) {
      double const sum = std::inner_product(&left[(batch * c.rows + row) * k], &left[(batch * c.rows + row + 1) * k],
                                            &right[(batch * c.columns + column) * k], 0.0F);
      return functor(product.alpha * sum + (product.beta == 0 ? 0 : product.beta * c.get(row, column, batch)), row,
                     column, batch);
    });
    std::vector<tilework::uint128_t> const got = on_c.to_host();
    for (int64_t i = 0; i < int64_t(got.size()) * 16 / bytes_of(c.type); ++i) {
      double const value = load(c.type, got.data(), i);
      double const wanted = load(c.type, expected.host.data(), i);
      if (std::abs(value - wanted) <= tolerance || (std::isnan(value) && std::isnan(wanted))) continue;
      return testing::AssertionFailure() << "C has " << value << " for " << wanted << " at offset " << i - c.offset;
    }
    return testing::AssertionSuccess();
  }
  testing::AssertionResult is_right() const {
    return is_right([](double value, int, int, int) { return value; });
  }

 private:
  static GuardedMatrix filled(GuardedMatrix matrix, std::mt19937& random) {
    matrix.generate([&](int, int, int) { return int(random() % 7) - 3; });
    return matrix;
  }

  /// With K fastest.
  static std::vector<float> dense(GuardedMatrix const& matrix, bool transpose) {
    std::vector<float> values;
    for (int batch = 0; batch < matrix.batches; ++batch) {
      for (int line = 0; line < (transpose ? matrix.columns : matrix.rows); ++line) {
        for (int k = 0; k < (transpose ? matrix.rows : matrix.columns); ++k)
          values.push_back(float(transpose ? matrix.get(k, line, batch) : matrix.get(line, k, batch)));
      }
    }
    values.push_back(0);  // so that the end has an address
    return values;
  }
};
