// The fitted kernel's way from complete sums to C. It is a loop over chunks, so its code is the same for every width,
// and a functor is compiled for 32 values and not for the whole tile.
#pragma once

#include "../common/call.hpp"
#include "accumulator.hpp"

namespace tilework::detail {

/// Maps of C whose box is a chunk, if TMA can write C. Their dimensions are the contiguous one, the other, 8 of the
/// kernel's columns, and the batch. The third moves a warpgroup's width of columns along C in `inner`, so that TMA
/// leaves out what a chunk has beyond it. `whole` is for a width of whole chunks, and for the last tile of a row.
struct ChunkStore {
  TmaDescriptor whole, inner;
  bool usable;
};

/// One warpgroup's epilogue.
template <class Form, class Call>
class FittedEpilogue {
  using Output = typename Call::output_type;
  using Functor = typename Call::functor_type;
  using Word = std::uint16_t;
  using Chunk = StagedChunk<Word>;
  using Accumulator = typename Form::Accumulator;
  using Set = Chunks<Form>;
  static constexpr int both_warpgroups = ChunkTeam::first_free_barrier;
  static constexpr int warps = warpgroup_size / warp_size;

 public:
  static constexpr int first_free_barrier = both_warpgroups + 1;

  /// `memory` is the block's, and `warp` the caller's number in the block.
  TILEWORK_DEVICE FittedEpilogue(Call const& call, FittedTile const& tile, ChunkStore const& store, char* memory,
                                 int warp)
      : call_(call),
        tile_(tile),
        store_(store),
        memory_(memory),
        warp_(warp % warps),
        first_place_(int(opaque(Chunk(memory).first_place(by_rows())))),
        first_buffer_(tile.buffers_offset + warp / warps * tile.buffers * chunk_bytes),
        last_buffer_(tile.buffers - 1) {}

  /// For a team's last tile, once the ring has nothing more to load: the stages have a buffer for every chunk.
  TILEWORK_DEVICE void move_into_stages(int member) {
    named_barrier_sync(both_warpgroups, tile_.warpgroups * warpgroup_size);
    first_buffer_ = member * tile_.chunks() * chunk_bytes;
    last_buffer_ = in_stages;
    used_buffers_ = 0;
  }

  /// Whether the last tile does better to keep the buffers, since they can hold all of its residual during the main
  /// loop.
  TILEWORK_DEVICE bool fetches_last_tile_ahead() const {
    return has_residual<Functor> && tile_.chunks() <= tile_.buffers;
  }

  /// Before the main loop of an item that `run` will finish in the same buffers.
  TILEWORK_DEVICE void prepare([[maybe_unused]] WorkItem const& item, [[maybe_unused]] ChunkSet chunks) {
    if constexpr (has_residual<Functor>) {
      if (call_.product.beta == 0) fetch_residual(item, chunks);  // else C passes through the buffers first
    }
  }

  /// Before the main loop of a grouped item, so that the loads take no time: finds the rows of C that the warp will
  /// write.
  TILEWORK_DEVICE void look_up_rows(WorkItem const& item) {
    int const lane = int(threadIdx.x % warp_size);
    TILEWORK_UNROLL
    for (int i = 0; i < lookups; ++i) {
      int const column = (2 * i + lane / 16) * chunk_side + Chunk::warps_run(lane % 16);
      rows_of_c_[i] = column < item.columns_left ? call_.scatter.unchecked(item.column + column) : -1;
    }
  }

  /// Finishes these chunks of the warpgroup's own item.
  TILEWORK_DEVICE void run(Accumulator& sums, WorkItem const& item, ChunkSet chunks) {
    if (call_.product.alpha != 1 || call_.product.beta != 0) [[unlikely]]
      Set::for_each(chunks, [&](int number) TILEWORK_DETAIL_INLINED { scale(sums, item, number); });

    if constexpr (std::is_same_v<Functor, Identity> && sizeof(Output) == 2) {
      // Straight code takes a third of the time, and without a functor it is short.
      if (GroupedCall<Call> || store_.usable) [[likely]]
        return by_rows() ? store_plain<true>(sums, item, chunks) : store_plain<false>(sums, item, chunks);
    }
    Target const target = target_of(item);
    Set::for_each(chunks, [&](int number) TILEWORK_DETAIL_INLINED {
      if constexpr (has_residual<Functor>) {
        if (fetched_ == 0) fetch_residual(item, chunks >> number << number);
        --fetched_;
        Chunk::await_fetches();
        finish(sums, item, target, number, &residual_of(call_.functor));
      } else {
        free_buffer();
        finish(sums, item, target, number, nullptr);
      }
    });
  }

  /// A block must not end before TMA has read all that it sent.
  TILEWORK_DEVICE static void await() { tma_store_wait<0>(); }

 private:
  /// A `last_buffer_` that no tile reaches.
  static constexpr int in_stages = 7;
  static constexpr int lookups = (Set::across + 1) / 2;

  /// A grouped product is swapped, and its C row-major.
  TILEWORK_DEVICE bool by_rows() const { return !GroupedCall<Call> && call_.product.c.order == Order::t; }
  TILEWORK_DEVICE static Position corner_of(WorkItem const& item, int number) {
    return {item.row + Set::row(number), item.column + Set::column(number), item.batch};
  }
  TILEWORK_DEVICE static Shape<int, int> extent_of(WorkItem const& item, int number) {
    return {min(item.rows_left - Set::row(number), chunk_side),
            min(item.columns_left - Set::column(number), chunk_side)};
  }
  /// C in the caller's terms.
  template <class T>
  TILEWORK_DEVICE Matrix<T> callers_c() const {
    auto const& c = call_.product.c;
    return {c.data, by_rows() != call_.transposed ? Order::t : Order::n, c.leading, c.batch_stride};
  }

  /// The buffers are used in turn. Each has one warp that gives it to TMA, and so waits only for that store.
  TILEWORK_DEVICE char* buffer(int ahead = 0) const {
    return memory_ + first_buffer_ + ((used_buffers_ + ahead) & last_buffer_) * chunk_bytes;
  }
  TILEWORK_DEVICE bool sends() const { return (used_buffers_ & last_buffer_ & (warps - 1)) == warp_; }
  TILEWORK_DEVICE char* free_buffer() const {
    if (last_buffer_ != in_stages) {
      if (sends()) tma_store_wait<0>();
      ChunkTeam::synchronize();
    }
    return buffer();
  }

  /// Starts to fill every buffer with the residual of the chunk that will leave through it.
  TILEWORK_DEVICE void fetch_residual(WorkItem const& item, ChunkSet chunks) {
    if (last_buffer_ != in_stages) {
      tma_store_wait<0>();
      ChunkTeam::synchronize();
    }
    auto const& matrix = residual_of(call_.functor);
    Set::for_each(chunks, [&](int number) {
      if (fetched_ > last_buffer_) return;
      Chunk(buffer(fetched_++))
          .fetch(Chunk::runs_of(matrix, (matrix.order == Order::t) != call_.transposed, corner_of(item, number),
                                extent_of(item, number)));
    });
  }

  /// The map for an item, and its corner there.
  struct Target {
    TmaDescriptor const* map;
    int row, column, place, batch;
  };
  TILEWORK_DEVICE Target target_of(WorkItem const& item) const {
    if (GroupedCall<Call>) return {&store_.whole, item.row, item.column, 0, 0};
    if (tile_.width % chunk_side != 0 && item.column + tile_.width < call_.product.n)
      return {&store_.inner, item.row, 0, item.column >> 3, item.batch};
    return {&store_.whole, item.row, item.column, 0, item.batch};
  }

  TILEWORK_DEVICE void send_by_tma(Target const& target, int number, bool is_by_rows) {
    tma_store_fence();
    ChunkTeam::synchronize();
    if (sends() && elect_one_sync()) {
      int const row = target.row + Set::row(number);
      int const column = target.column + Set::column(number);
      int const at[] = {is_by_rows ? column : row, is_by_rows ? row : column, target.place, target.batch};
      issue_tma<SM90_TMA_STORE, false>({target.map}, at, buffer());
      tma_store_arrive();
    }
    ++used_buffers_;
  }

  /// TMA cannot stop at a group's end.
  TILEWORK_DEVICE bool tma_takes(Shape<int, int> extent) const {
    return store_.usable && (!GroupedCall<Call> || get<1>(extent) == min(tile_.width, chunk_side));
  }

  TILEWORK_DEVICE void send_by_threads(Chunk const& chunk, Position corner, Shape<int, int> extent,
                                       [[maybe_unused]] int number) const {
    ChunkTeam::synchronize();
    if constexpr (GroupedCall<Call>) {
      int const across = Set::column(number) / chunk_side;
      int const held = across < 2 ? rows_of_c_[0] : rows_of_c_[lookups - 1];
      chunk.scatter(Chunk::runs_of(call_.product.c, false, {corner.row, 0, 0}, extent), [&](int run) {
        int const row = __shfl_sync(~0U, held, across % 2 * 16 + Chunk::number_in_warp(run));
        return run < get<1>(extent) ? call_.scatter.tested(row) : -1;
      });
    } else {
      chunk.send(Chunk::runs_of(call_.product.c, by_rows(), corner, extent));
    }
  }

  template <bool ByRows>
  TILEWORK_DEVICE void store_plain(Accumulator const& sums, WorkItem const& item, ChunkSet chunks) {
    Target const target = target_of(item);
    TILEWORK_UNROLL
    for (int number = 0; number < Set::count; ++number) {
      if ((chunks >> number & 1) == 0) continue;
      Tensor results = convert<Output>(Set::read(sums, number));
      Chunk::write(results, free_buffer(), first_place_, ByRows);
      if (!GroupedCall<Call> || tma_takes(extent_of(item, number))) {
        send_by_tma(target, number, ByRows);
      } else {
        send_by_threads(Chunk(buffer()), corner_of(item, number), extent_of(item, number), number);
        ++used_buffers_;
      }
    }
  }

  TILEWORK_DEVICE void scale(Accumulator& sums, WorkItem const& item, int number) const {
    auto const& p = call_.product;
    ChunkValues values = Set::read(sums, number);
    axpby(p.alpha, values, _0{}, values);
    if (p.beta != 0) {
      ChunkPlace<Word> const place(corner_of(item, number), extent_of(item, number), call_.transposed,
                                   Chunk(free_buffer()));
      place.add_to(values, p.beta, callers_c<Output const>());
    }
    Set::write(sums, number, values);
  }

  TILEWORK_DEVICE void finish(Accumulator const& sums, WorkItem const& item, Target const& target, int number,
                              void const* fetched) {
    Position const corner = corner_of(item, number);
    Shape<int, int> const extent = extent_of(item, number);
    Chunk const chunk(buffer());
    ChunkPlace<Word> const place(corner, extent, call_.transposed, chunk, fetched);
    Tensor results = apply_to_fragment(call_.functor, Set::read(sums, number), place);

    if constexpr (is_gated<Functor>) {
      finish_gated(results, corner, extent, chunk, number);
    } else if constexpr (sizeof(Output) != 2) {
      place.store(convert<Output>(results), callers_c<Output>());
    } else {
      Chunk::write(convert<Output>(results), buffer(), first_place_, by_rows());
      if (!std::is_same_v<Functor, Identity> && tma_takes(extent)) [[likely]]
        return send_by_tma(target, number, by_rows());
      send_by_threads(chunk, corner, extent, number);
    }
    ++used_buffers_;
  }

  template <TensorLike Results>
  TILEWORK_DEVICE void finish_gated(Results const& results, Position corner, Shape<int, int> extent, Chunk const& chunk,
                                    [[maybe_unused]] int number) const {
    bool const transposed = GroupedCall<Call> || call_.transposed;
    if constexpr (sizeof(Output) != 2) {
      GemmOutput<Output, float, Functor> const out{1, 0, call_.functor, corner, extent, transposed, false};
      store_gated(results, chunk.coordinates(), out, call_.product.c);
    } else {
      auto const stage = [&](bool is_transposed, bool is_by_rows) {
        for_each_gated(gate_of(call_.functor), results, chunk.coordinates(), is_transposed,
                       [&](int row, int column, float result) {
                         chunk.at(is_by_rows ? row : column, is_by_rows ? column : row) =
                             __builtin_bit_cast(std::uint16_t, convert<Output>(result));
                       });
      };
      // With constant flags the places are constants. The first two are the ways to a row-major C.
      if (!transposed && by_rows()) {
        stage(false, true);
      } else if (transposed && !by_rows()) {
        stage(true, false);
      } else {
        stage(transposed, transposed);
      }
      send_by_threads(chunk, gated_corner(corner, transposed), gated_extent(extent, transposed), number);
    }
  }

  Call const& call_;
  FittedTile const& tile_;
  ChunkStore const& store_;
  char* memory_;
  int warp_;
  int first_place_;
  int first_buffer_;  // its offset
  int last_buffer_;   // its number, which is one less than a power of two
  int used_buffers_ = 0;
  int fetched_ = 0;              // of the next buffers, those that are getting a residual
  int rows_of_c_[lookups] = {};  // each lane has one of the 16 for each of two chunks
};

}  // namespace tilework::detail
