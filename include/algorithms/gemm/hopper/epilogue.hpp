// The Hopper GEMM's way out for 16-bit results: stmatrix into shared memory, and TMA from there.
#pragma once

#include "policy.hpp"

namespace tilework {

/// Each warp stores its own lines, through its own buffers. So no warp waits for another, and the last lines leave
/// while the next tile is being multiplied.
template <class T, class Output>
struct TmaEpilogue {
  static constexpr bool applies =
      sizeof(Output) == 2 && T::line_columns >= 16 && std::is_same_v<typename T::Policy::Epilogue, AutomaticEpilogue>;

  using Line = Shape<_16, Int<T::line_columns>>;
  using Staged = decltype(tile_to_shape(GMMA::Layout_Atom<half_t, GMMA::Major::K, 2 * T::line_columns>{}, Line{}));
  static constexpr int warps = T::threads / warp_size;
  static constexpr int buffer_bytes = 2 * size_v<Line>;

  /// As many as fit beside the stages, and divide the lines so that each tile starts at the first.
  static constexpr int buffers = [] {
    constexpr int room = (226 << 10) / T::Policy::blocks_per_multiprocessor - T::Policy::stages * T::stage_bytes;
    int count = T::lines;
    while (count > 1 && (T::lines % count != 0 || count * warps * buffer_bytes > room)) --count;
    return count;
  }();
  static constexpr int shared_bytes = buffers * warps * buffer_bytes;

  /// `corners` is the tile's coordinates in the tensor of `store`.
  template <TensorLike Sums, TensorLike Tile, TensorLike Corners, class Store, class Out>
  TILEWORK_DEVICE static void run(Sums const& sums, Tile const& c, Corners const& corners, Store const& store,
                                  Out const& out, void* shared) {
    // A warp holds a line as it would the sums of mma.sync.
    auto const write =
        make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, Output>{},
                          make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_1, _1>>{}, Tile16{}));
    int const lane = int(threadIdx.x) % warp_size;
    Output* const first_buffer = static_cast<Output*>(shared) + threadIdx.x / warp_size * buffers * size_v<Line>;
    int line = 0;
    finish_sums<T>(sums, T::mine(c), out, DirectEpilogue::mover<T>(out),
                   [&](auto const& held, auto const& /*to*/, auto const& where) {
                     Tensor staged =
                         make_tensor(make_smem_ptr(first_buffer + line++ % buffers * size_v<Line>), Staged{});
                     if (lane == 0) tma_store_wait<buffers - 1>();
                     __syncwarp();
                     copy(write, held, write.get_slice(lane).partition_D(staged));
                     tma_store_fence();
                     __syncwarp();
                     if (lane != 0) return;
                     copy(store, staged, local_tile(domain_offset(where(0), corners), Line{}, make_coord(_0{}, _0{})));
                     tma_store_arrive();
                   });
  }

 private:
  using Tile16 = tilework::Tile<_16, _16, _16>;
};

}  // namespace tilework
