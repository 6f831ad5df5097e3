// Main loops of the kernel before Hopper's: each adds the product of a block's tiles of A and B to its accumulator.
//
// `run` gets two `OperandPipe`s and the depth of K, which is at least 1. When it returns, no copy is in flight.
#pragma once

#include "../../gemm.hpp"
#include "operand.hpp"

namespace tilework {

/// cp.async fills `stages - 1` tiles ahead, while fragments are read one step ahead. Needs sm_80.
struct MultistageLoop {
  static constexpr bool asynchronous = true;
  static constexpr int architecture = 80;

  /// Issues one of `Parts` shares of a tile's copies. Past the last tile they write zeros and read nothing.
  template <int Parts, class PipeA, class PipeB>
  TILEWORK_DEVICE static void fetch(PipeA& a, PipeB& b, int depth, int stage, int part) {
    constexpr int pieces = PipeA::pieces + PipeB::pieces;
    constexpr int share = ceil_div(pieces, Parts);
    TILEWORK_UNROLL
    for (int j = 0; j < share; ++j) {
      if (int const i = part * share + j; i < PipeA::pieces) {
        a.fetch(i, depth, stage);
      } else if (i < pieces) {
        b.fetch(i - PipeA::pieces, depth, stage);
      }
    }
    if (part != Parts - 1) return;
    cp_async_fence();
    a.advance();
    b.advance();
  }

  /// Every tile tests its bounds. A body without the tests is slower, since its copies are then issued in bunches.
  template <class T, class PipeA, class PipeB, TensorLike Accumulator>
  TILEWORK_DEVICE static void run(PipeA& a, PipeB& b, Accumulator& accumulator, int depth) {
    for_each_step<T>(a, b, depth, [&](int step) { gemm(typename T::Mma{}, a[step], b[step], accumulator); });
  }

  /// The loop without its products. It calls `multiply(step)` for each step of each tile, once `a[step]` and `b[step]`
  /// are read.
  template <class T, class PipeA, class PipeB, detail::Callable<int> Multiply>
  TILEWORK_DEVICE static void for_each_step(PipeA& a, PipeB& b, int depth, Multiply const& multiply) {
    using P = typename T::Policy;
    static_assert(P::stages >= 2, "GEMM policy: MultistageLoop needs at least 2 stages");
    TILEWORK_NO_UNROLL
    for (int i = 0; i < P::stages - 1; ++i) fetch<1>(a, b, depth - i * P::block_k, i * T::stage_bytes, 0);
    cp_async_wait<P::stages - 2>();
    T::synchronize();
    a.read(0, 0);
    b.read(0, 0);

    constexpr int last_stage = (P::stages - 1) * T::stage_bytes;
    int reading = 0;
    int writing = last_stage;
    TILEWORK_NO_UNROLL
    for (; depth > 0; depth -= P::block_k) {
      TILEWORK_UNROLL
      for (int step = 0; step < T::steps; ++step) {
        if (step == T::steps - 1) {
          // Everyone has read this stage, and the next has landed.
          cp_async_wait<P::stages - 2>();
          T::synchronize();
          writing = reading;
          reading = reading == last_stage ? 0 : reading + T::stage_bytes;
        }
        a.read((step + 1) % T::steps, reading);
        b.read((step + 1) % T::steps, reading);
        fetch<T::steps - 1>(a, b, depth - (P::stages - 1) * P::block_k, writing, step);
        multiply(step);
      }
    }
    cp_async_wait<0>();
  }
};

/// The next tile waits in registers while this one is used, and fragments are read one step ahead. With two pages of
/// shared memory a tile takes one barrier, and with one page it takes two. Runs on any target.
struct PagedLoop {
  static constexpr bool asynchronous = false;
  static constexpr int architecture = 0;

  template <bool Whole, class PipeA, class PipeB>
  TILEWORK_DEVICE static void load(PipeA& a, PipeB& b, int depth) {
    a.template load<Whole>(depth);
    b.template load<Whole>(depth);
  }

  template <class PipeA, class PipeB>
  TILEWORK_DEVICE static void store(PipeA& a, PipeB& b, int page) {
    a.store(page);
    b.store(page);
    a.advance();
    b.advance();
  }

  /// A compiler saves registers by putting a load off until its value is wanted, but not past a barrier. So whole
  /// tiles, which test no bound, are loaded before the barrier of the trip before. For the others, the bounds need
  /// those registers.
  template <class T, bool Whole, class PipeA, class PipeB, TensorLike Accumulator>
  TILEWORK_DEVICE static void multiply_tile(PipeA& a, PipeB& b, Accumulator& accumulator, int& depth, int& page) {
    using P = typename T::Policy;
    depth -= P::block_k;
    if constexpr (!Whole) load<false>(a, b, depth);
    TILEWORK_UNROLL
    for (int step = 0; step < T::steps; ++step) {
      if (step == T::steps - 1) {
        if constexpr (P::stages == 1) T::synchronize();
        if constexpr (P::stages == 2) page ^= T::stage_bytes;
        store(a, b, page);
        if constexpr (Whole) load<true>(a, b, depth);
        T::synchronize();
      }
      a.read((step + 1) % T::steps, page);
      b.read((step + 1) % T::steps, page);
      gemm(typename T::Mma{}, a[step], b[step], accumulator);
    }
  }

  template <class T, class PipeA, class PipeB, TensorLike Accumulator>
  TILEWORK_DEVICE static void run(PipeA& a, PipeB& b, Accumulator& accumulator, int depth) {
    using P = typename T::Policy;
    static_assert(P::stages <= 2, "GEMM policy: PagedLoop has 1 or 2 pages");
    int page = 0;
    load<false>(a, b, depth);
    store(a, b, page);
    T::synchronize();
    a.read(0, 0);
    b.read(0, 0);
    // NOLINTBEGIN(bugprone-infinite-loop): `multiply_tile` counts down. Counted here, nvcc puts the pipes in local
    // memory.
    if (a.whole() && b.whole() && depth >= 3 * P::block_k) {
      load<true>(a, b, depth);
      TILEWORK_NO_UNROLL
      while (depth >= 3 * P::block_k) multiply_tile<T, true>(a, b, accumulator, depth, page);
    }
    TILEWORK_NO_UNROLL
    while (depth > 0) multiply_tile<T, false>(a, b, accumulator, depth, page);
    // NOLINTEND(bugprone-infinite-loop)
  }
};

}  // namespace tilework
