// A main loop for scaled fp8 on a `SizedRing`. The tensor cores keep only about 14 bits of a sum of fp8 products, so
// each step's sums start at zero and are then added to the totals by ordinary arithmetic. Meanwhile another warpgroup
// has the tensor cores.
#pragma once

#include <cmath>

#include "any_width_loop.hpp"
#include "scale_slots.hpp"

namespace tilework::detail {

/// A warpgroup's way through the ring, for `Blocks` times 64 rows of A and a width that is chosen at run time. Unless
/// the promotion is plain, each stage has a `ScaleSlot`.
template <class InputA, class InputB, Promotion Kind, int Blocks, int Narrowest, int Widest, int Step>
class PromotingLoop {
  static constexpr int block_sums = Widest / 2;
  /// The registers that sums and factors may take together.
  static constexpr int held_registers = 208;

 public:
  using Accumulator = AnyWidthAccumulator<Blocks * block_sums>;

  /// The arguments are those of `AnyWidthLoop`.
  TILEWORK_DEVICE PromotingLoop(SizedRing const& ring, int first_row, int rows, int first_column)
      : ring_(ring),
        first_row_(first_row),
        b_offset_((rows + first_column) * sized_row_bytes),
        told_(ring.told_by(int(threadIdx.x % warp_size))) {}

  /// The stages' slots start `offset` bytes into the ring's memory.
  TILEWORK_DEVICE void use_slots(int offset, int bytes_each) { slots_ = offset, slot_bytes_ = bytes_each; }

  /// Overwrites the accumulator with the product of the next steps, of which there is at least one.
  TILEWORK_DEVICE void run(Accumulator& sums, int steps, int width) {
    sums.clear();
    ring_.wait(next_);
    with_width<Narrowest, Widest, Step>(width, [&]<int Width>(Int<Width>) TILEWORK_DETAIL_INLINED {
      float fresh[Width / 2] = {};  // one block's sums of one step
      TILEWORK_NO_UNROLL
      do {
        more_ = steps > 1;
        if constexpr (Kind == Promotion::plain) step_plain<Width>(sums, fresh);
        if constexpr (Kind == Promotion::by_rows) step_by_rows<Width>(sums, fresh);
        if constexpr (Kind == Promotion::by_columns) step_by_columns<Width>(sums, fresh);
      } while (--steps > 0);
    });
  }

  /// The same for a plain promotion, times `of_row(row)` and `of_column(column)`, which count from the warpgroup's
  /// corner. Those are called first, so that their loads take no time.
  template <std::invocable<int> OfRow, std::invocable<int> OfColumn>
  TILEWORK_DEVICE void run(Accumulator& sums, int steps, int width, OfRow const& of_row, OfColumn const& of_column) {
    int const lane = int(threadIdx.x % warp_size);
    float rows[2 * Blocks];
    float held[Widest / warp_size];  // each warp has those of all columns
    TILEWORK_UNROLL
    for (int i = 0; i < 2 * Blocks; ++i) rows[i] = of_row(upper_row() + i / 2 * 64 + i % 2 * 8);
    TILEWORK_UNROLL
    for (int i = 0; i < Widest / warp_size; ++i) held[i] = of_column(i * warp_size + lane);
    run(sums, steps, width);
    for_each<Widest / warp_size>([&]<int Part>(Int<Part>) TILEWORK_DETAIL_INLINED {
      if (Part * warp_size >= width) return;
      float columns[8];
      TILEWORK_UNROLL
      for (int i = 0; i < 8; ++i) columns[i] = __shfl_sync(~0U, held[Part], i / 2 * 8 + lane % 4 * 2 + i % 2);
      for_each<Blocks>([&]<int Block>(Int<Block>) TILEWORK_DETAIL_INLINED {
        sums.template update<Block * block_sums + 16 * Part, 16>(
            [&](int i, float total) { return total * columns[column_of(i)] * rows[2 * Block + row_of(i)]; });
      });
    });
  }

 private:
  template <int Count, class Use>
  TILEWORK_DEVICE static void for_each(Use const& use) {
    [&]<int... I>(Indices<I...>) TILEWORK_DETAIL_INLINED { (use(Int<I>{}), ...); }(IndicesTo<Count>{});
  }

  /// The thread's upper row in its first block. The lower one is 8 further on.
  TILEWORK_DEVICE static int upper_row() {
    return int(threadIdx.x % warpgroup_size / warp_size * 16 + threadIdx.x % warp_size / 4);
  }

  /// Which of the thread's rows and columns a float of a block is in.
  TILEWORK_DEVICE static int row_of(int i) { return i / 2 % 2; }
  TILEWORK_DEVICE static int column_of(int i) { return i / 4 * 2 + i % 2; }

  TILEWORK_DEVICE float const* slot() const {
    return reinterpret_cast<float const*>(ring_.memory() + slots_ + next_.index * slot_bytes_);
  }
  TILEWORK_DEVICE static void load_vector(float* to, float const* from) {
    float4 const four = *reinterpret_cast<float4 const*>(from);
    to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
  }
  /// The scales of the thread's columns from `first` to `end`, in whole vectors.
  TILEWORK_DEVICE void load_columns(float* to, int first, int end) const {
    TILEWORK_UNROLL
    for (int i = first; i < end; i += 4)
      load_vector(to + i, slot() + ScaleSlot::place_of(0) + threadIdx.x % 4 * 4 + 4 * i);
  }

  TILEWORK_DEVICE void leave_stage() {
    has_slots(Kind) ? ring_.release_after_loads(next_, told_) : ring_.release(next_, told_);
    ring_.advance(next_);
  }

  /// Leaves a block's sums of this step in `fresh`, and calls `meanwhile()` while they are in flight.
  template <int Width, std::invocable Meanwhile>
  TILEWORK_DEVICE void multiply(float (&fresh)[Width / 2], int block, Meanwhile const& meanwhile) const {
    constexpr std::uint64_t fields = SizedSource<true, 1>::fields<64>;
    // If ptxas knew that this is false, it would give each block's sums registers of their own, and spill.
    bool const never = Blocks > 1 && b_offset_ == 0;
    int const stage = ring_.offset(next_);
    warpgroup_arrive();
    TILEWORK_UNROLL
    for (int k = 0; k < sized_row_bytes; k += 32) {
      start_wgmma<Width, float, InputA, InputB, false, false, 0>(
          fresh,
          descriptor_at(fields, ring_.memory(), stage + first_row_ * sized_row_bytes, block * 64 * sized_row_bytes + k),
          descriptor_at(fields, ring_.memory(), stage + b_offset_, k), k > 0 || never);
    }
    warpgroup_commit_batch();
    meanwhile();
    if (block + 1 == Blocks && more_) {  // so that nothing comes between the promotion and the next products
      SizedStage following = next_;
      ring_.advance(following);
      ring_.wait(following);
    }
    warpgroup_wait<0>();
    Tensor landed = make_tensor(make_rmem_ptr(fresh), Int<Width / 2>{});
    warpgroup_fence_operand(landed);
  }

  template <int Width>
  TILEWORK_DEVICE void step_plain(Accumulator& sums, float (&fresh)[Width / 2]) {
    for_each<Blocks>([&]<int Block>(Int<Block>) TILEWORK_DETAIL_INLINED {
      multiply<Width>(fresh, Block, [] {});
      if (Block + 1 == Blocks) leave_stage();
      sums.template update<Block * block_sums, Width / 2>([&](int i, float total) { return total + fresh[i]; });
    });
  }

  template <int Width>
  TILEWORK_DEVICE void step_by_rows(Accumulator& sums, float (&fresh)[Width / 2]) {
    constexpr int pieces = Width / ScaleSlot::piece_of(Width);
    float of_pieces[round_up(pieces, 4)];
    TILEWORK_UNROLL
    for (int i = 0; i < pieces; i += 4) load_vector(of_pieces + i, slot() + i);
    for_each<Blocks>([&]<int Block>(Int<Block>) TILEWORK_DETAIL_INLINED {
      float const* const upper = slot() + ScaleSlot::place_of(upper_row()) + first_row_ + 64 * Block;
      float const of_rows[] = {upper[0], upper[ScaleSlot::place_of(8) - ScaleSlot::place_of(0)]};
      float factors[pieces][2];
      multiply<Width>(fresh, Block, [&] {
        TILEWORK_UNROLL
        for (int i = 0; i < 2 * pieces; ++i) factors[i / 2][i % 2] = of_pieces[i / 2] * of_rows[i % 2];
      });
      if (Block + 1 == Blocks) leave_stage();
      sums.template update<Block * block_sums, Width / 2>(
          [&](int i, float total) { return fmaf(fresh[i], factors[i / (Width / 2 / pieces)][row_of(i)], total); });
    });
  }

  /// As many factors as there are registers for are made early, and serve every block.
  template <int Width>
  TILEWORK_DEVICE void step_by_columns(Accumulator& sums, float (&fresh)[Width / 2]) {
    constexpr int columns = Width / 4;  // of a thread
    constexpr int early = min(columns, (held_registers - Blocks * block_sums - Width / 2) & -4);
    float factors[round_up(columns, 4)];
    float const of_rows = slot()[unsigned(first_row_) / scale_block];
    auto const scale = [&](int first, int end) {
      TILEWORK_UNROLL
      for (int i = first; i < end; ++i) factors[i] *= of_rows;
    };
    for_each<Blocks>([&]<int Block>(Int<Block>) TILEWORK_DETAIL_INLINED {
      multiply<Width>(fresh, Block, [&] {
        if (Block == 0) load_columns(factors, 0, early);
        if (Block == 0) scale(0, early);
      });
      if (Block + 1 == Blocks && early == columns) leave_stage();
      if constexpr (early < columns) load_columns(factors, early, columns), scale(early, columns);
      sums.template update<Block * block_sums, Width / 2>(
          [&](int i, float total) { return fmaf(fresh[i], factors[column_of(i)], total); });
    });
    if (early < columns) leave_stage();
  }

  SizedRing ring_;
  int first_row_, b_offset_;
  int slots_ = 0, slot_bytes_ = 0;
  int told_;
  bool more_ = false;  // whether a step follows this one
  SizedStage next_;
};

}  // namespace tilework::detail
