// The Hopper GEMM's way out for 16-bit results: stmatrix into shared memory, and TMA from there.
#pragma once

#include "policy.hpp"

namespace tilework {
namespace detail {

/// Takes finished lines into registers, in place of storing them.
template <TensorLike Lines>
struct KeepLines {
  Lines& lines;
  int& next;

  template <TensorLike Held, TensorLike To, TensorLike Where>
  TILEWORK_DEVICE void operator()(Held const& held, To const& /*to*/, Where const& /*where*/) const {
    copy(held, lines(_, next++));
  }
};

}  // namespace detail

/// A finished tile waits in registers, and leaves a line at a time while the next is being multiplied. Each warp stores
/// its own lines through its own buffers, so none waits for another.
template <class T, class Output>
class TmaEpilogue {
  using Line = Shape<_16, Int<T::line_columns>>;
  static constexpr int buffers = 2;

 public:
  static constexpr bool applies = sizeof(Output) == 2 && T::line_columns >= 16 && T::lines < 31 &&
                                  2 * size_v<typename T::TileC> <= T::Policy::stages * T::stage_bytes &&
                                  std::is_same_v<typename T::Policy::Epilogue, AutomaticEpilogue>;
  using Staged = decltype(tile_to_shape(GMMA::Layout_Atom<half_t, GMMA::Major::K, 2 * T::line_columns>{}, Line{}));
  static constexpr int shared_bytes = T::threads / warp_size * buffers * 2 * size_v<Line>;

  /// TMA writes 16 bytes at a time, so each row of C must start and end at such a boundary.
  template <class Work>
  TILEWORK_HOST_DEVICE static bool can_store(Work const& work) {
    return work.aligned && work.product.n % 8 == 0;
  }

  /// Takes a tile's sums, once the tile before has left.
  template <TensorLike Sums, TensorLike Tile, class Out>
  TILEWORK_DEVICE void take(Sums const& sums, Tile const& c, Out const& out) {
    int line = 0;
    detail::KeepLines<decltype(waiting_)> const keep{waiting_, line};
    // The usual case is straight code, which matters to a block that runs it once, from a cold instruction cache.
    if (out.beta == 0 && out.alpha == 1) [[likely]] {
      Out const plain{1, 0, out.functor, out.corner, out.left, out.transposed, out.aligned};
      finish_sums<T>(sums, T::mine(c), plain, DirectEpilogue::mover<T>(out), keep);
    } else {
      finish_sums<T>(sums, T::mine(c), out, DirectEpilogue::mover<T>(out), keep);
    }
    auto const [row, column] = T::mine(make_identity_tensor(typename T::TileC{}))(0);
    first_ = {out.corner.row + row, out.corner.column + column, out.corner.batch};
    turn_ = 1;
  }

  TILEWORK_DEVICE bool pending() const { return applies && turn_ < 1 << T::lines; }

  /// Sends the next line on its way, if there is one. `store` is a map of C over (m, n, batch).
  template <class Store>
  TILEWORK_DEVICE void send_line(Store const& store, void* shared) {
    if constexpr (applies) {
      if (!pending()) return;
      buffer_ = (buffer_ + 1) % buffers;
      if (lane() == 0) tma_store_wait<buffers - 1>();
      __syncwarp();
      TILEWORK_UNROLL
      for (int line = 0; line < T::lines; ++line) {
        if ((turn_ >> line & 1) != 0) send(store, line, shared, warp() * buffers + buffer_);
      }
      turn_ *= 2;
    }
  }

  /// Sends a block's last tile without waiting for buffers: the `stages` are free by then, and have room for all of it.
  template <class Store>
  TILEWORK_DEVICE void send_all(Store const& store, void* stages) {
    if constexpr (applies) {
      if (!pending()) return;
      T::synchronize();
      TILEWORK_UNROLL
      for (int line = 0; line < T::lines; ++line) send(store, line, stages, warp() * T::lines + line);
    }
  }

 private:
  TILEWORK_DEVICE static int lane() { return int(threadIdx.x % warp_size); }
  TILEWORK_DEVICE static int warp() { return int(threadIdx.x / warp_size); }

  template <class Store>
  TILEWORK_DEVICE void send(Store const& store, int line, void* shared, int buffer) const {
    Tensor staged = make_tensor(make_smem_ptr(static_cast<Output*>(shared) + buffer * size_v<Line>), Staged{});
    // A warp holds a line as it would the sums of mma.sync.
    auto const like = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_1, _1>>{}, Shape<_16, _16, _16>{});
    auto const write = make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, Output>{}, like);
    copy(write, waiting_(_, line), write.get_slice(lane()).partition_D(staged));
    tma_store_fence();
    __syncwarp();
    if (lane() != 0) return;
    auto const [down, right] = T::in_lines(
        typename T::Mma{}.get_slice(_0{}).partition_C(make_identity_tensor(typename T::TileC{})))(0, line, 0);
    auto const corner = make_coord(first_.row + down, first_.column + right, first_.batch);
    copy(store, staged, domain_offset(corner, store.get_tma_tensor(append(Line{}, 1)))(_, _, _0{}));
    tma_store_arrive();
  }

  decltype(make_tensor<Output>(Shape<Int<T::line_columns / 2>, Int<T::lines>>{})) waiting_;
  Position first_{};          // of this thread's elements; lane 0 has the corner of each line
  int turn_ = 1 << T::lines;  // a bit for the next line: a number would become an index, which registers cannot have
  unsigned buffer_ = 0;
};

}  // namespace tilework
