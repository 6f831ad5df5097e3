// Split-K: several blocks share a tile of C, each with a part of K. The parts are always added in the order of K, so
// the result has the same bits on every run.
#pragma once

#include "../../atom/builtins.hpp"
#include "../../tilework.hpp"
#include "reduction.hpp"

namespace tilework {

/// The kernels' view of a split. `blockIdx.x` is the tile, and `blockIdx.y` the part.
struct SplitK {
  int parts = 1;
  Reduction reduction = Reduction::parallel;
  void* sums = nullptr;  ///< compact tiles in C's order: one for each tile, and if parallel, for each part too
  int* turns = nullptr;  ///< if serial, the part whose turn it is at each tile; all 0 at the start

  /// Where this block's part of K starts, and its depth. Parts are whole tiles of `block_k`, as even as can be.
  TILEWORK_DEVICE Coord<int, int> share(int k, int block_k) const {
    if (parts == 1) return {0, k};
    int const tiles = ceil_div(k, block_k);
    auto const start = [&](int part) {
      return (tiles / parts * part + (part < tiles % parts ? part : tiles % parts)) * block_k;
    };
    int const part = int(blockIdx.y);
    return {start(part), (part + 1 == parts ? k : start(part + 1)) - start(part)};
  }

  /// Passes a block's sums on. Returns whether they are now the tile's total, which this block is then to finish.
  template <class T, TensorLike Sums>
  TILEWORK_DEVICE bool gather(Sums& mine) const {
    if (parts == 1) [[likely]]
      return true;
    int const part = int(blockIdx.y);
    bool const serial = reduction == Reduction::serial;
    int64_t const slot = serial ? blockIdx.x : int64_t(blockIdx.x) * parts + part;
    Tensor stored = T::mine(make_tensor(
        make_gmem_ptr(static_cast<typename T::Sum*>(sums) + slot * size_v<typename T::TileC>), typename T::CompactC{}));
    bool const adds = serial && part > 0;
    bool const finishes = serial && part + 1 == parts;
    if (adds) {
      // The earlier parts have lower block numbers, so they have been started and cannot be waiting for this one.
      if (threadIdx.x == 0) {
        while (atomicAdd(turns + blockIdx.x, 0) != part) continue;
        __threadfence();
      }
      T::synchronize();
    }
    // A line at a time, or the loads would take as many registers as the sums.
    TILEWORK_UNROLL
    for (int m = 0; m < size<1>(mine); ++m) {
      Tensor line = make_tensor_like(stored(_, m, _));
      if (adds) {
        copy(AutoVectorizingCopy{}, stored(_, m, _), line);
        axpby(_1{}, line, _1{}, mine(_, m, _));
      }
      copy(mine(_, m, _), line);
      copy(AutoVectorizingCopy{}, line, stored(_, m, _));
    }
    if (finishes) return true;
    if (serial) {
      __threadfence();
      T::synchronize();
      if (threadIdx.x == 0) atomicAdd(turns + blockIdx.x, 1);
    }
    return false;
  }

  /// After a parallel split, the totals of `Count` adjacent elements of this block's tile. Integers stay exact.
  template <class Sum, class Scalar, int Count>
  TILEWORK_DEVICE auto total(int tile_size, int first) const {
    Tensor result = make_tensor<std::conditional_t<std::is_integral_v<Sum>, Sum, Scalar>>(Int<Count>{});
    clear(result);
    Sum const* const start = static_cast<Sum const*>(sums) + int64_t(blockIdx.x) * parts * tile_size + first;
    constexpr int in_flight = 8;
    for (int part = 0; part < parts; part += in_flight) {
      Tensor loaded = make_tensor<Sum>(Shape<Int<Count>, Int<in_flight>>{});
      clear(loaded);
      TILEWORK_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (part + i < parts)
          copy(AutoVectorizingCopy{}, make_tensor(start + int64_t(part + i) * tile_size, Int<Count>{}), loaded(_, i));
      }
      TILEWORK_UNROLL
      for (int i = 0; i < Count * in_flight; ++i) result(i % Count) += typename decltype(result)::value_type(loaded(i));
    }
    return result;
  }
};

inline namespace TILEWORK_TARGET {

/// Gives the first turn at each tile to part 0. It is a template only so that a header may define it.
template <class Tag>
__global__ void clear_turns_kernel(int* turns, unsigned tiles) {
  if (unsigned const i = blockIdx.x * blockDim.x + threadIdx.x; i < tiles) turns[i] = 0;
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
