// The int4 kernel on mma.sync, from sm_80 on. It is the GEMM's multistage loop with another pipe for operand A.
//
// It computes the transpose of the caller's product: its rows are the weights' and its columns are the tokens.
#pragma once

#include "../mma_sync/kernel.hpp"
#include "../mma_sync/policies.hpp"
#include "tiling.hpp"

namespace tilework::detail {

/// The warps lie above one another, so that no two convert the same weights.
template <Int4Input Input, int Tokens, int Stages, int Blocks>
struct Int4SyncPolicy
    : Retiled<Sm80Policy<Input, Order::t, Order::n>, int4_sync_rows, Tokens, strip_depth, 32, Tokens, Stages, Blocks> {
  using Mma = TiledMMA<MMA_Atom<typename Int4SyncPolicy::Operation>, Layout<Shape<_4, _1>>, Tile<_64, _16, _16>>;
  /// That of a caller's C by rows. The epilogue then takes 8 tokens at a time, and not all of a strip's.
  static constexpr Order order_c = Order::n;
};

template <class Policy>
struct Int4SyncTiling : GemmTiling<Policy> {
  static constexpr int token_bytes = Policy::block_n * 2 * strip_depth;
  static constexpr int stage_bytes = token_bytes + int4_sync_weight_bytes;
};

/// One thread's part in moving the weights to the registers, with the calls of `OperandPipe`.
template <class T>
class Int4Pipe {
  using Input = typename T::Input;
  static constexpr int strips = int4_sync_rows / strip_rows, warps = T::threads / warp_size, mine = strips / warps;
  static constexpr int pass_bytes = 16 * T::threads;

 public:
  /// The last one is for the records.
  static constexpr int pieces = strips * strip_bytes / pass_bytes + 1;

  TILEWORK_DEVICE Int4Pipe(Int4View const& view, WorkItem const& item, char* first_stage)
      : view_(view),
        stage_{strips, view.places.record_bytes, 1, view.places.group},
        shared_(first_stage),
        first_(item.row / strip_rows),
        existing_(min(view.places.strips - first_, strips)),
        k_(item.first_k),
        reader_(stage_, 0, int(threadIdx.x / warp_size)) {}

  TILEWORK_DEVICE void advance() { k_ += strip_depth; }

  /// What lies past `depth` of K or past the last strip becomes zeros.
  TILEWORK_DEVICE void fetch(int piece, int depth, int stage) const {
    if (piece + 1 < pieces) {
      int const byte = piece * pass_bytes + 16 * int(threadIdx.x);
      return start(view_.places.strip(first_, int(k_)) + byte, stage + byte,
                   depth > 0 && byte < existing_ * strip_bytes);
    }
    int const group = int(threadIdx.x / warp_size);
    int const byte = 16 * int(threadIdx.x % warp_size);
    if (group >= stage_.groups || byte >= strips * stage_.record_bytes) return;
    start(view_.places.record(first_, int(k_ + group * strip_depth / 2)) + byte, stage + stage_.records(group) + byte,
          depth > 0 && byte < existing_ * stage_.record_bytes);
  }

  TILEWORK_DEVICE void read(int step, int stage) {
    reader_.template read<true>(shared_ + stage, step);
    TILEWORK_UNROLL
    for (int i = 0; i < mine; ++i) {
      std::uint32_t pairs[4];
      reader_.convert(i, step, pairs);
      TILEWORK_UNROLL
      for (int j = 0; j < 4; ++j) move_word<std::uint32_t>(&fragments_(2 * j, i, 0, step % 2), pairs + j);
    }
  }

  TILEWORK_DEVICE auto operator[](int step) const { return fragments_(_, _, _, step % 2); }

 private:
  TILEWORK_DEVICE void start(int64_t from, int to, bool exists) const {
    SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>::copy(
        *reinterpret_cast<uint128_t const(*)[1]>(view_.data + (exists ? from : 0)),
        *reinterpret_cast<uint128_t(*)[1]>(shared_ + to), exists);
  }

  Int4View const& view_;
  Int4Stage stage_;
  char* shared_;
  int first_, existing_;  // strips
  unsigned k_;            // the loop fetches past the end, and so may pass 2^31
  Int4Reader<Input, mine, warps> reader_;
  decltype(make_tensor<Input>(Shape<_8, Int<mine>, _1, _2>{})) fragments_;  // (value, strip, 1, parity of the step)
};

template <class T, class Call, class File>
__global__ void __launch_bounds__(T::threads, T::Policy::blocks_per_multiprocessor)
    int4_sync_kernel(Call const call, typename T::Work const work, Int4View const weights) {
  if constexpr (T::has_body) {
    using Tokens = typename T::B;
    static_assert(T::token_bytes == 2 * Tokens::stage_elements);
    WorkItem item = work.item(0);
    auto* const shared = dynamic_shared_memory<typename T::Input>();
    Tensor tiles = tiles_of<Tokens>(call.product.b, {item.column, item.first_k, 0}, item.depth);
    Int4Pipe<T> a(weights, item, reinterpret_cast<char*>(shared) + T::token_bytes);
    OperandPipe<Tokens, typename T::Mma, decltype(tiles)> b(tiles, item.columns_left, shared);
    Tensor accumulator = partition_fragment_C(typename T::Mma{}, typename T::TileC{});
    clear(accumulator);

    wait_for_previous_kernel();
    call.template prefetch<T>(item);
    if (item.depth > 0) MultistageLoop::run<T>(a, b, accumulator, item.depth);
    release_next_kernel();
    item = work.item(0, opaque(blockIdx.x));
    if (blockIdx.x + threadIdx.x == 0 && item.depth > 0) weights.require_header();
    if (!call.template completes<T>(item, accumulator)) return;
    if constexpr (is_gated<typename Call::functor_type>) {
      call.template finish<T>(item, accumulator, shared);
    } else {
      // One kernel serves both orders of C, so its strides are run-time numbers.
      auto const& c = call.product.c;
      auto const strides =
          c.order == Order::t ? make_stride(c.leading, int64_t(1)) : make_stride(int64_t(1), c.leading);
      Tensor tile = domain_offset(make_coord(item.row, item.column),
                                  make_tensor(make_gmem_ptr(c.data), typename T::TileC{}, strides));
      DirectEpilogue::run<T>(accumulator, tile, call.output(item), shared);
    }
  } else {
    trap_for_missing_body();
  }
}

}  // namespace tilework::detail
