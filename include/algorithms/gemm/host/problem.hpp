// The operands of a GEMM without their types, and their test.
#pragma once

#include <string>

#include "../../runtime/footprint.hpp"
#include "../common/steps.hpp"

namespace tilework::detail {

[[noreturn]] inline void refuse_gemm(std::string const& cause) { throw std::invalid_argument("gemm: " + cause); }

/// A matrix of a call, without its element type.
struct MatrixUse {
  char const* name;
  void const* data;
  Order order;
  int64_t leading, batch_stride;
  int rows, columns, batches, element_bytes;

  template <class T>
  MatrixUse(char const* name, Matrix<T> const& matrix, int rows, int columns, int batches)
      : name(name),
        data(matrix.data),
        order(matrix.order),
        leading(matrix.leading),
        batch_stride(batches > 1 ? matrix.batch_stride : 0),
        rows(rows),
        columns(columns),
        batches(batches),
        element_bytes(sizeof(T)) {}

  /// The adjacent elements of a row or column, and the number of such runs.
  int run() const { return order == Order::n ? rows : columns; }
  int runs() const { return order == Order::n ? columns : rows; }
  bool empty() const { return rows == 0 || columns == 0 || batches == 0; }

  /// Whether every run starts at a multiple of `elements`.
  bool starts_aligned(int elements) const {
    return is_aligned(data, elements * element_bytes) && leading % elements == 0 && batch_stride % elements == 0;
  }

  Footprint footprint() const {
    int64_t const bytes = element_bytes;
    return {int64_t(reinterpret_cast<std::uintptr_t>(data)),
            run() * bytes,
            runs(),
            leading * bytes,
            batch_stride == 0 ? 1 : batches,
            batch_stride * bytes};
  }

  [[noreturn]] void refuse(std::string const& cause) const {
    refuse_gemm(std::string(name) + ", " + std::to_string(rows) + "x" + std::to_string(columns) +
                (order == Order::n ? " column-major" : " row-major") + " with leading dimension " +
                std::to_string(leading) + ", " + cause);
  }

  void require_valid(bool touched) const {
    if (order != Order::n && order != Order::t)
      refuse_gemm(std::string("the order of ") + name + " is neither n nor t");
    if (leading < run()) refuse("needs a leading dimension of at least " + std::to_string(run()));
    if (batch_stride < 0) refuse("has a negative batch stride");
    if (empty() || !touched) return;
    if (data == nullptr) refuse("is a null pointer");
    if (!is_aligned(data, element_bytes)) refuse("is not aligned to its elements");
    if ((double(leading) * runs() + double(batch_stride) * batches) * element_bytes > 2e18)
      refuse("reaches past any address");
  }

  void require_apart_from(MatrixUse const& other) const {
    if (!empty() && !other.empty() && OverlapSearch().finds(footprint(), other.footprint()))
      refuse(std::string("shares elements with ") + other.name + "; give each its own memory");
  }

  /// Matrices that are written lie one after another, or side by side within the leading dimension.
  void require_distinct() const {
    if (batches == 1 || empty() || batch_stride >= leading * (runs() - 1) + run()) return;
    if (batch_stride >= run() && (runs() == 1 || batch_stride * (batches - 1) + run() <= leading)) return;
    refuse("has the batch stride " + std::to_string(batch_stride) + ", so its matrices may overlap");
  }
};

/// What a functor adds to the epilogue: nothing, some arithmetic, or a matrix to be loaded. That is C itself for a
/// `beta`, which unlike a `residual` is not fetched ahead.
enum class EpilogueCost { plain, functor, beta, residual };

/// What a plan depends on. With an alpha of 0, K is 0.
struct GemmProblem {
  MatrixUse a, b, c;
  MatrixUse stored;  ///< C as it is in memory, which behind a gate has half the columns
  bool gated;
  EpilogueCost epilogue;
  bool scatters = false;  ///< whether the rows of C are in another order than those of the product

  template <class Input, class Output, class Functor = Identity>
  explicit GemmProblem(GemmArguments<Input, Output> const& p, Functor const& /*functor*/ = {})
      : a("A", p.a, p.m, p.k, p.batches),
        b("B", p.b, p.k, p.n, p.batches),
        c("C", p.c, p.m, p.n, p.batches),
        stored("C", p.c, p.m, is_gated<Functor> ? p.n / 2 : p.n, p.batches),
        gated(is_gated<Functor>),
        epilogue(p.beta != 0                         ? EpilogueCost::beta
                 : has_residual<Functor>             ? EpilogueCost::residual
                 : std::is_same_v<Functor, Identity> ? EpilogueCost::plain
                                                     : EpilogueCost::functor) {
    if (p.m < 0 || p.n < 0 || p.k < 0) {
      refuse_gemm("MxNxK is " + std::to_string(p.m) + "x" + std::to_string(p.n) + "x" + std::to_string(p.k) +
                  ", but no size may be negative");
    }
    if (p.batches < 0) refuse_gemm("the number of batches, " + std::to_string(p.batches) + ", is negative");
    a.require_valid(p.alpha != 0 && !c.empty());
    b.require_valid(p.alpha != 0 && !c.empty());
    if (gated && p.n % 2 != 0) refuse_gemm("a gate pairs the columns, but N is " + std::to_string(p.n));
    if (gated && p.beta != 0) refuse_gemm("behind a gate C has another shape than the product, so beta must be 0");
    stored.require_valid(true);
    stored.require_distinct();
    if (p.alpha == 0) a.columns = b.rows = 0;
  }

  /// Blocks write C while others still read A and B. A plan does not depend on this, and may be made with any pointers.
  void require_separate_c() const {
    stored.require_apart_from(a);
    stored.require_apart_from(b);
  }

  void transpose() {
    std::swap(a, b);
    for (MatrixUse* matrix : {&a, &b, &c}) {
      std::swap(matrix->rows, matrix->columns);
      matrix->order = transposed(matrix->order);
    }
  }
};

}  // namespace tilework::detail
