// A main loop on a `SizedRing` whose wgmma has a width that is chosen at run time. It is one loop for each width, all
// on the same accumulator, so a kernel has every width for the registers and the epilogue of one.
#pragma once

#include "../../atom/hopper/any_width_accumulator.hpp"
#include "sized_ring.hpp"

namespace tilework::detail {

/// Calls `use(Int<width>{})` for a width that is a multiple of `Step`, from `Least` to `Most`.
template <int Least, int Most, int Step, class Use>
TILEWORK_DEVICE void with_width(int width, Use const& use) {
  if constexpr (Least == Most) {
    use(Int<Least>{});
  } else {
    constexpr int middle = (Least + Most) / (2 * Step) * Step;
    if (width <= middle) return with_width<Least, middle, Step>(width, use);
    with_width<middle + Step, Most, Step>(width, use);
  }
}

/// A warpgroup's way through the ring. It multiplies a few blocks of 64 rows of A by B's tile or a part of it. Their
/// number is fixed, because ptxas serialises the wgmmas if some loops cut the accumulator in two and others do not.
template <class Input, bool AAlongK, bool BAlongK, int Blocks, int Narrowest, int Widest, int Step>
class AnyWidthLoop {
 public:
  /// Each block has `Widest / 2` of it.
  using Accumulator = AnyWidthAccumulator<Blocks * Widest / 2>;

  /// The warpgroup's first row is `first_row` of A's tile, which has `rows`, and its first column `first_column` of
  /// B's.
  TILEWORK_DEVICE AnyWidthLoop(SizedRing const& ring, int first_row, int rows, int first_column)
      : ring_(ring),
        a_offset_(first_row * sized_row_bytes),
        b_offset_((rows + first_column) * sized_row_bytes),
        told_(ring.told_by(int(threadIdx.x % warp_size))) {}

  /// Overwrites the accumulator with the product of the next steps, of which there is at least one. Once it has seen
  /// the last stage it arrives at the named barrier `hand_over` of two warpgroups, unless that is 0.
  TILEWORK_DEVICE void run(Accumulator& sums, int steps, int width, int hand_over) {
    with_width<Narrowest, Widest, Step>(
        width, [&]<int Width>(Int<Width>) TILEWORK_DETAIL_INLINED { multiply<Width>(sums, steps, hand_over); });
  }

  /// Passes over stages that another warpgroup reads.
  TILEWORK_DEVICE void skip(int steps) { ring_.skip(next_, steps); }

 private:
  /// One step's products stay in flight while the next step's are issued.
  template <int Width>
  TILEWORK_DEVICE void multiply(Accumulator& sums, int steps, int hand_over) {
    using A = SizedSource<AAlongK>;
    using B = SizedSource<BAlongK>;
    constexpr int piece = Width % 64 == 0 ? 64 : 32;
    SizedStage previous;
    int step = 0;
    TILEWORK_NO_UNROLL
    do {
      ring_.wait(next_);
      int const stage = ring_.offset(next_);
      warpgroup_arrive();
      TILEWORK_UNROLL
      for (int k = 0; k < sized_depth / 16; ++k) {
        auto const a = [&](int block) {
          return descriptor_at(A::template fields<64>, ring_.memory(), stage + a_offset_,
                               block * 64 * sized_row_bytes + k * A::template next_k<64>);
        };
        auto const b =
            descriptor_at(B::template fields<piece>, ring_.memory(), stage + b_offset_, k * B::template next_k<piece>);
        bool const adds = k > 0 || step > 0;
        sums.template multiply<0, Width, Input, !AAlongK, !BAlongK>(a(0), b, adds);
        if constexpr (Blocks > 1) sums.template multiply<Widest / 2, Width, Input, !AAlongK, !BAlongK>(a(1), b, adds);
        if constexpr (Blocks > 2) sums.template multiply<Widest, Width, Input, !AAlongK, !BAlongK>(a(2), b, adds);
      }
      warpgroup_commit_batch();
      warpgroup_wait<1>();
      if (step > 0) ring_.release(previous, told_);
      previous = next_;
      ring_.advance(next_);
    } while (++step < steps);
    if (hand_over != 0) named_barrier_arrive(hand_over, 2 * warpgroup_size);
    warpgroup_wait<0>();
    ring_.release(previous, told_);
  }

  SizedRing ring_;
  int a_offset_, b_offset_;
  int told_;
  SizedStage next_;
};

}  // namespace tilework::detail
