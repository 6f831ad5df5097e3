// The operands of a GEMM.
#pragma once

#include "../../../atom/machine.hpp"
#include "../../../atom/numbers.hpp"

namespace tilework {

/// How a matrix lies in memory, by BLAS's letters: `n` is column-major and `t` is row-major.
enum class Order : char { n = 'n', t = 't' };

/// The order in which the same memory holds the transpose.
TILEWORK_HOST_DEVICE constexpr Order transposed(Order order) { return order == Order::n ? Order::t : Order::n; }

/// A matrix in device memory, or the first of a batch. Strides count elements.
template <class T>
struct Matrix {
  T* data = nullptr;
  Order order = Order::n;
  int64_t leading = 0;       ///< from one column to the next for `n`, from one row to the next for `t`
  int64_t batch_stride = 0;  ///< from one matrix of a batch to the next; an input's may be 0
};

/// The type of alpha and beta, in which the sums are scaled: exact for integers in and 32-bit integers out.
template <class Input, class Output>
using GemmScalar =
    std::conditional_t<std::is_same_v<Input, double>, double,
                       std::conditional_t<std::is_integral_v<Input> && std::is_same_v<Output, int>, int, float>>;

/// C = alpha * A * B + beta * C, where A is M×K, B is K×N and C is M×N. Only scaled products take an `InputB` that is
/// not `Input`.
template <class Input, class Output = Input, class InputB = Input>
struct GemmArguments {
  int m = 0, n = 0, k = 0;
  Matrix<Input const> a;
  Matrix<InputB const> b;
  Matrix<Output> c;
  GemmScalar<Input, Output> alpha = 1;  ///< with 0, A and B are not read
  GemmScalar<Input, Output> beta = 0;   ///< with 0, C is not read
  int batches = 1;
};

#if !defined(__CUDACC_RTC__)
/// The same product as Cᵀ = Bᵀ * Aᵀ, on the same memory.
template <class Input, class Output>
GemmArguments<Input, Output> transposed(GemmArguments<Input, Output> p) {
  std::swap(p.m, p.n);
  std::swap(p.a, p.b);
  for (Order* order : {&p.a.order, &p.b.order, &p.c.order}) *order = transposed(*order);
  return p;
}
#endif

}  // namespace tilework
