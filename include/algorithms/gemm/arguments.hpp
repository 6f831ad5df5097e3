// The operands of a GEMM.
#pragma once

#include "../../atom/numbers.hpp"

namespace tilework {

/// C = A * B in half precision, summed in float: BLAS's `tn`. A is (M,K), B is (N,K) and C is (M,N), each with its
/// second mode contiguous and its rows the given leading dimension apart.
struct GemmArguments {
  int m, n, k;
  half_t const* a;
  int64_t lda;
  half_t const* b;
  int64_t ldb;
  half_t* c;
  int64_t ldc;
};

}  // namespace tilework
