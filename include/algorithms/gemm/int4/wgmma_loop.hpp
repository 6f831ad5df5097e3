// The int4 main loop on wgmma. The weights are the operand in registers, and the activations are the one in shared
// memory, whose width is chosen at run time.
#pragma once

#include "../../../atom/hopper/any_width_accumulator.hpp"
#include "source.hpp"

namespace tilework::detail {

/// A warpgroup's way through the ring, with the calls of `AnyWidthLoop`.
template <Int4Input Input, Int4Build Kind>
class Int4Loop {
  static constexpr int blocks = int4_blocks(Kind), widest = int4_widths(Kind, false).widest;

 public:
  using Accumulator = AnyWidthAccumulator<blocks * widest / 2>;

  TILEWORK_DEVICE Int4Loop(Int4Ring const& ring, int first_row, int /*rows*/, int /*first_column*/)
      : ring_(ring), first_row_(first_row) {}

  TILEWORK_DEVICE void run(Accumulator& sums, int steps, int width, int hand_over) {
    Reader reader(ring_.weights, ring_.weights_offset,
                  first_row_ / strip_rows + int(opaque(threadIdx.x) % warpgroup_size / warp_size));
    hand_over_ = hand_over;
    ring_.weights.groups == 1 ? pick<false>(sums, reader, steps, width) : pick<true>(sums, reader, steps, width);
    ring_.advance(next_);
  }
  TILEWORK_DEVICE void skip(int steps) { ring_.skip(next_, steps); }

 private:
  using Reader = Int4Reader<Input, blocks, warpgroup_size / warp_size, int4_wgmma_depth>;
  /// A batch is so many instructions along K for each block of 64 rows. These are its registers.
  static constexpr int batch_depth = Kind == Int4Build::light ? 1 : 2;
  static constexpr int batches = 4 * int4_wgmma_depth / batch_depth;
  /// Whether a step ends with nothing in flight. That takes fewer registers, but needs other warps to fill the pause.
  static constexpr bool drains = Kind == Int4Build::light;
  using Fragment = std::uint32_t[4];
  using Fragments = Fragment[batch_depth][blocks];

  /// `Fine` says that a step has several groups. A test of that in the loop would slow the others down.
  template <bool Fine, int Least = int4_widths(Kind, Fine).narrowest, int Most = int4_widths(Kind, Fine).widest>
  TILEWORK_DEVICE void pick(Accumulator& sums, Reader& reader, int steps, int width) {
    constexpr int step = int4_widths(Kind, Fine).step;
    if constexpr (Least == Most) {
      if constexpr (scales_sums(Kind, Fine, Least)) {
        multiply_and_scale<Least>(sums, reader, steps);
      } else {
        multiply<Fine, Least>(sums, reader, steps);
      }
    } else if (constexpr int middle = (Least + Most) / (2 * step) * step; width <= middle) {
      pick<Fine, Least, middle>(sums, reader, steps, width);
    } else {
      pick<Fine, middle + step, Most>(sums, reader, steps, width);
    }
  }

  template <bool Fine, int Width>
  TILEWORK_DEVICE void multiply(Accumulator& sums, Reader& reader, int steps) {
    auto const product = [&](int block, Fragment const& a, auto const& b, int step, int k) TILEWORK_DETAIL_INLINED {
      if (block == 0) sums.template multiply_registers<0, Width, Input>(a, b, step > 0 || k > 0);
      if constexpr (blocks > 1) {
        if (block == 1) sums.template multiply_registers<widest / 2, Width, Input>(a, b, step > 0 || k > 0);
      }
    };
    for_each_product<Fine, true, Width>(reader, steps, product, [](Reader const& /*as the step had it*/) {});
  }

  /// Each step multiplies the unscaled weights into sums of its own, which are then scaled and added up.
  template <int Width>
  TILEWORK_DEVICE void multiply_and_scale(Accumulator& sums, Reader& reader, int steps) {
    float of_step[blocks][Width / 2] = {};
    Tensor total = make_tensor<float>(Shape<Int<widest / 2>, Int<blocks>>{});
    clear(total);
    auto const product = [&](int block, Fragment const& a, auto const& b, int /*step*/, int k) {
      start_wgmma<Width, float, Input, Input, false, false, 0>(of_step[block], a, b, k > 0);
    };
    for_each_product<false, false, Width>(reader, steps, product, [&](Reader const& read) {
      Tensor all = make_tensor(&of_step[0][0], Shape<Int<Width / 2>, Int<blocks>>{});
      warpgroup_fence_operand(all);
      TILEWORK_UNROLL
      for (int i = 0; i < size(all); ++i)
        total(i % (Width / 2), i / (Width / 2)) += all(i) * read.dequantizer(i / (Width / 2)).scale(i / 2 % 2);
      warpgroup_fence_operand(all);
    });
    sums.template write<0, blocks * widest / 2>(total);
  }

  template <bool Scaled>
  TILEWORK_DEVICE static void convert(Reader const& reader, int batch, Fragments& fragments) {
    TILEWORK_UNROLL
    for (int i = 0; i < batch_depth * blocks; ++i)
      reader.template convert<Scaled>(i % blocks, batch_depth * batch + i / blocks, fragments[i / blocks][i % blocks]);
    Tensor all = make_tensor(&fragments[0][0][0], Int<4 * batch_depth * blocks>{});
    warpgroup_fence_operand(all);
  }

  /// Where no instruction reads the registers of a batch that is in flight from one step to the next, ptxas reserves
  /// them from the kernel's start on, for each width apart, and runs out.
  TILEWORK_DEVICE void pretend_to_read(Fragments const& fragments) const {
    if (ring_.weights_offset >= 0) return;
    TILEWORK_UNROLL
    for (int i = 0; i < batch_depth * blocks; ++i)
      move_word<uint128_t>(ring_.memory() + 16 * i, fragments[i / blocks][i % blocks]);
  }

  /// Calls `product(block, a, b, step, k)` to start each wgmma, and if it `drains`, `complete(reader)` after each step.
  ///
  /// While a batch is multiplied, the next one is converted. Its words were asked for before the batch was started. The
  /// last step reads its own stage once more, which saves a branch. Each wait comes right after its batch, since ptxas
  /// serialises the wgmmas if a branch lies between the two.
  template <bool Fine, bool Scaled, int Width, class Product, class Complete>
  TILEWORK_DEVICE void for_each_product(Reader& reader, int steps, Product const& product, Complete const& complete) {
    using Tokens = SizedSource<true>;
    alignas(16) Fragments fragments[2] = {};
    ring_.wait(next_);
    reader.template read<Fine>(ring_.memory() + ring_.offset(next_), 0);
    convert<Scaled>(reader, 0, fragments[0]);
    SizedStage previous;
    int step = 0;
    TILEWORK_NO_UNROLL
    do {
      SizedStage const current = next_;
      Reader const read = reader;
      TILEWORK_UNROLL
      for (int batch = 0; batch < batches; ++batch) {
        int const following = (batch + 1) % batches;
        if (following == 0) {
          if (step + 1 < steps) ring_.advance(next_);
          ring_.wait(next_);
        }
        reader.template read<Fine>(ring_.memory() + ring_.offset(next_), batch_depth * following);
        warpgroup_arrive();
        TILEWORK_UNROLL
        for (int i = 0; i < batch_depth * blocks; ++i) {
          int const k = batch * batch_depth + i / blocks;
          product(i % blocks, fragments[batch % 2][i / blocks][i % blocks],
                  descriptor_at(Tokens::fields<64>, ring_.memory(), ring_.offset(current),
                                k / 4 * Width * sized_row_bytes + k % 4 * Tokens::next_k<64>),
                  step, k);
        }
        warpgroup_commit_batch();
        if (batch > 0 || !drains) warpgroup_wait<1>();
        if (batch == 0 && !drains) {
          pretend_to_read(fragments[1]);
          if (step > 0) ring_.release_after_loads(previous, -1);
          if (step + 1 == steps && Kind == Int4Build::tall && hand_over_ != 0)
            named_barrier_arrive(hand_over_, 2 * warpgroup_size);
        }
        convert<Scaled>(reader, following, fragments[following % 2]);
      }
      previous = current;
      if constexpr (drains) {
        warpgroup_wait<0>();
        ring_.release_after_loads(current, -1);
        complete(read);
      }
    } while (++step < steps);
    if constexpr (!drains) {
      warpgroup_wait<0>();
      ring_.release_after_loads(previous, -1);
    }
  }

  Int4Ring const& ring_;
  int first_row_;
  int hand_over_ = 0;
  SizedStage next_;
};

}  // namespace tilework::detail
