// staged_gemm: a product of tiles in shared memory, read by the copies that staging.hpp derives.
#pragma once

#include "gemm.hpp"
#include "staging.hpp"

namespace tilework {
namespace detail {

/// Reads the step of K that begins with the fragment's index `k`, if one does.
template <TiledCopyLike Reader, Integral Index, TensorLike Tile, TensorLike Fragment>
TILEWORK_HOST_DEVICE void read_step(Reader const& reader, Index thread, Tile const& tile, Fragment& fragment, int k) {
  auto const from = reader.get_slice(thread).partition_S(tile);
  auto const atoms = size<2>(fragment) / size<2>(from);
  if (k % atoms == 0) copy(reader, from(_, _, k / atoms), reader.get_slice(thread).retile_D(fragment)(_, _, k / atoms));
}

/// Calls `read` for each index along K, one ahead of the instructions that need it.
template <TiledMmaLike Mma, TensorLike A, TensorLike B, TensorLike Sums, std::invocable<int> Read>
TILEWORK_HOST_DEVICE void read_and_multiply(Mma const& mma, A const& a, B const& b, Sums& sums, Read const& read) {
  auto const steps = get<2>(perform<op::gemm_counts>(a.layout(), b.layout(), sums.layout(), ValuesInAtom<Mma>{}));
  read(0);
  repeat(steps, [&](int k) {
    if (k + 1 < steps) read(k + 1);
    gemm(mma, a(_, _, k), b(_, _, k), sums);
  });
}

}  // namespace detail

/// This thread's part of `sums += a * b`, where `b` is an (N,K) tile of static layout in shared memory, and `a` is
/// such an (M,K) tile or a fragment. Tiles are read a step at a time, with `make_shared_reader_A` and `_B`. It has no
/// barrier.
template <TiledMmaLike Mma, Integral Index, TensorLike A, TensorLike B, TensorLike Sums>
TILEWORK_HOST_DEVICE void staged_gemm(ThrMMA<Mma, Index> const& mine, A const& a, B const& b, Sums&& sums) {
  static_assert(is_smem_v<B> && B::rank == 2 && is_static_v<typename B::layout_type>,
                "staged_gemm: B must be an (N,K) tile of static layout, tagged with make_smem_ptr");
  auto b_fragment = mine.partition_fragment_B(b);
  static_assert(is_rmem_v<decltype(b_fragment)>, "staged_gemm: wgmma reads shared memory itself; call gemm");
  auto const read_b = [&](int k) {
    detail::read_step(make_shared_reader_B(Mma{}, b.layout()), mine.thread, b, b_fragment, k);
  };
  if constexpr (is_rmem_v<A>) {
    detail::read_and_multiply(Mma{}, a, b_fragment, sums, read_b);
  } else {
    static_assert(is_smem_v<A> && A::rank == 2 && is_static_v<typename A::layout_type>,
                  "staged_gemm: A must be a fragment, or an (M,K) tile of static layout, tagged with make_smem_ptr");
    auto a_fragment = mine.partition_fragment_A(a);
    detail::read_and_multiply(Mma{}, a_fragment, b_fragment, sums, [&](int k) {
      detail::read_step(make_shared_reader_A(Mma{}, a.layout()), mine.thread, a, a_fragment, k);
      read_b(k);
    });
  }
}

}  // namespace tilework
