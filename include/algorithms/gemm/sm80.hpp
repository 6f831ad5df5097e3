// The host's side of the SM80 GEMM. Under a host compiler, also include `simulator/simulator.hpp`.
#pragma once

#include <string>

#include "sm80_kernel.hpp"

namespace tilework {
namespace detail {

/// The kernel moves 16 bytes at a time, so every row must start and end on such a boundary.
inline void require_matrix(char const* name, void const* data, int rows, int columns, int64_t stride) {
  auto const require = [&](bool holds, char const* cause) {
    if (holds) return;
    throw std::invalid_argument(std::string("sm80_gemm: ") + name + ", " + std::to_string(rows) + " rows of " +
                                std::to_string(columns) + " with leading dimension " + std::to_string(stride) + ", " +
                                cause);
  };
  require(rows >= 0 && columns >= 0, "has a negative size");
  require(stride >= columns, "has rows that overlap");
  if (rows == 0 || columns == 0) return;
  require(data != nullptr, "is a null pointer");
  require(columns % 8 == 0 && stride % 8 == 0, "needs a row length and a leading dimension that are multiples of 8");
  require(is_aligned(data, 16), "is not aligned to 16 bytes");
}

}  // namespace detail

inline namespace TILEWORK_TARGET {

/// Launches C = A * B and returns without waiting. M is free; N, K and the leading dimensions are multiples of 8.
/// Bad arguments throw `std::invalid_argument` before anything is launched.
template <Sm80PolicyLike P = Sm80Policy>
void sm80_gemm(GemmArguments const& p, cudaStream_t stream = nullptr) {
  detail::require_matrix("A", p.a, p.m, p.k, p.lda);
  detail::require_matrix("B", p.b, p.n, p.k, p.ldb);
  detail::require_matrix("C", p.c, p.m, p.n, p.ldc);
  int64_t const tiles = int64_t(ceil_div(p.m, P::block_m)) * ceil_div(p.n, P::block_n);
  if (tiles > INT32_MAX) throw std::invalid_argument("sm80_gemm: C has more tiles than a grid has blocks");
  if (tiles == 0) return;
  bool const ragged = p.m % P::block_m != 0 || p.n % P::block_n != 0 || p.k % P::block_k != 0;
  launch(ragged ? sm80_gemm_kernel<P, true> : sm80_gemm_kernel<P, false>, dim3(unsigned(tiles)),
         dim3(Sm80Tiling<P>::threads), LaunchOptions{Sm80Tiling<P>::shared_bytes, stream}, p);
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
