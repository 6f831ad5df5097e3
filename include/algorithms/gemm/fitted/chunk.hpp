// A chunk: 64×64 results, which a warpgroup finishes at once. Those of 16 bits pass through shared memory, so that
// global memory is read and written in whole rows, whichever of the chunk's modes is the contiguous one.
#pragma once

#include "../../../atom/copy/sm75.hpp"
#include "../../../atom/copy/sm80.hpp"
#include "../../../atom/hopper/stmatrix.hpp"
#include "../../../atom/hopper/tma_instructions.hpp"
#include "../../../atom/hopper/wgmma.hpp"
#include "../../../atom/opaque.hpp"
#include "../../../atom/tiled_copy.hpp"
#include "../../copy.hpp"
#include "../../parts/warpgroup_team.hpp"
#include "../common/place.hpp"
#include "tile.hpp"

namespace tilework::detail {

constexpr int chunk_values = chunk_side * chunk_side / warpgroup_size;  ///< in each thread

/// Each of a block's two consumer warpgroups finishes its chunks alone.
using ChunkTeam = WarpgroupTeam<1, 2>;

/// A chunk's buffer in shared memory. `Word` is any type of 16 bits. All threads of the warpgroup make the same calls.
template <class Word>
class StagedChunk {
  using Mma = TiledMMA<MMA_Atom<SM90_64xNxK_SS<chunk_side, float, half_t>>, Layout<Shape<_1, _1>>>;
  using Tile = Shape<Int<chunk_side>, Int<chunk_side>>;
  /// Runs of 128 bytes with TMA's swizzle, along the chunk's columns or its rows.
  template <bool ByRows>
  using Staged =
      ComposedLayout<Swizzle<3, 3, 3>, _0, Layout<Tile, std::conditional_t<ByRows, Stride<_64, _1>, Stride<_1, _64>>>>;

 public:
  /// Without `opaque` the compiler would compute every address before the loop over chunks, and spill them.
  TILEWORK_DEVICE explicit StagedChunk(void* memory)
      : memory_(static_cast<Word*>(memory)), thread_(opaque(threadIdx.x) % warpgroup_size) {}

  /// The (row, column) of each of the calling thread's values.
  TILEWORK_DEVICE auto coordinates() const {
    return Mma{}.get_slice(thread_).partition_C(make_identity_tensor(Tile{}));
  }

  /// Where the calling thread's first stmatrix goes, in bytes. It is the same in every buffer.
  TILEWORK_DEVICE int first_place(bool by_rows) const {
    Word const* const first = by_rows ? &mine<SM90_U32x4_STSM_N, true>()(0) : &mine<SM90_U16x8_STSM_T, false>()(0);
    return 2 * int(first - memory_);
  }

  /// From the threads' fragments to a buffer. Each stmatrix takes 16 columns.
  template <TensorLike Values>
  TILEWORK_DEVICE static void write(Values const& values, char* buffer, int first_place, bool by_rows) {
    Tensor words = logical_divide(recast<Word const>(values), _8{});
    auto const all = [&]<class Op>(Op, auto const& place) {
      TILEWORK_UNROLL
      for (int i = 0; i < chunk_side / 16; ++i)
        copy(Atom<Op>{}, words(_, i), make_tensor(make_smem_ptr(reinterpret_cast<Word*>(buffer + place(i))), _8{}));
    };
    if (by_rows) return all(SM90_U32x4_STSM_N{}, [&](int i) { return first_place ^ (i * 32); });
    all(SM90_U16x8_STSM_T{}, [&](int i) { return first_place + i * chunk_bytes / 4; });
  }
  template <TensorLike Values>
  TILEWORK_DEVICE void write(Values const& values, bool by_rows) const {
    write(values, reinterpret_cast<char*>(memory_), first_place(by_rows), by_rows);
  }

  /// The way back.
  template <TensorLike Values>
  TILEWORK_DEVICE void read(Values& values, bool by_rows) const {
    // ldmatrix takes the same addresses as stmatrix.
    Tensor words = recast<Word>(values);
    if (by_rows) return copy(Atom<SM75_U32x4_LDSM_N>{}, mine<SM90_U32x4_STSM_N, true>(), words);
    copy(Atom<SM75_U16x8_LDSM_T>{}, mine<SM90_U16x8_STSM_T, false>(), words);
  }

  /// Element `along` of a run.
  TILEWORK_DEVICE Word& at(int run, int along) const { return memory_[Staged<true>{}(run, along)]; }

  /// The part of a matrix that a chunk covers, as runs of adjacent elements.
  template <class T>
  struct Runs {
    T* first;
    int64_t leading;
    int count, length;

    TILEWORK_DEVICE bool in_vectors() const {
      return ((reinterpret_cast<std::uintptr_t>(first) / 2 | leading | length) & 7) == 0;
    }
  };
  /// `by_rows`, `corner` and `extent` are in the kernel's terms.
  template <class T>
  TILEWORK_DEVICE static auto runs_of(Matrix<T> const& matrix, bool by_rows, Position corner, Shape<int, int> extent) {
    using Words = std::conditional_t<std::is_const_v<T>, Word const, Word>;
    T* const first = matrix.data + corner.batch * matrix.batch_stride +
                     (by_rows ? corner.row : corner.column) * matrix.leading + (by_rows ? corner.column : corner.row);
    auto const [rows, columns] = extent;
    return Runs<Words>{reinterpret_cast<Words*>(first), matrix.leading, by_rows ? rows : columns,
                       by_rows ? columns : rows};
  }

  /// Starts the way from global memory to the buffer, with zeros past the edge. `await_fetches` ends it.
  TILEWORK_DEVICE void fetch(Runs<Word const> const& from) const {
    if (from.in_vectors()) {
      TILEWORK_UNROLL
      for (int i = 0; i < passes; ++i) {
        bool const exists = vector_run(i) < from.count && vector_start() < from.length;
        Word const* const source = from.first + (exists ? vector_run(i) * from.leading + vector_start() : 0);
        SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>::copy(
            *reinterpret_cast<uint128_t const(*)[1]>(source),
            *reinterpret_cast<uint128_t(*)[1]>(&at(vector_run(i), vector_start())), exists);
      }
      return;
    }
    int const along = int(thread_ % chunk_side);
    TILEWORK_NO_UNROLL
    for (int run = int(thread_ / chunk_side); run < chunk_side; run += 2)
      at(run, along) = run < from.count && along < from.length ? from.first[run * from.leading + along] : Word{};
  }

  TILEWORK_DEVICE static void await_fetches() {
    cp_async_fence();
    cp_async_wait<0>();
    ChunkTeam::synchronize();
  }

  /// From the buffer to global memory, by the threads themselves.
  TILEWORK_DEVICE void send(Runs<Word> const& to) const {
    if (to.in_vectors()) {
      TILEWORK_UNROLL
      for (int i = 0; i < passes; ++i) {
        if (vector_run(i) < to.count && vector_start() < to.length)
          move_word<uint128_t>(to.first + vector_run(i) * to.leading + vector_start(),
                               &at(vector_run(i), vector_start()));
      }
      return;
    }
    int const along = int(thread_ % chunk_side);
    if (along >= to.length) return;
#if defined(__CUDA_ARCH__)
#pragma unroll 4
#endif
    for (int run = int(thread_ / chunk_side); run < to.count; run += 2)
      to.first[run * to.leading + along] = at(run, along);
  }

  /// The 16 runs that the calling warp scatters, and the way back from a run to its number among them.
  TILEWORK_DEVICE static int warps_run(int number) {
    return number / 4 * 16 + int(threadIdx.x % warpgroup_size / warp_size) * 4 + number % 4;
  }
  TILEWORK_DEVICE static int number_in_warp(int run) { return run / 16 * 4 + run % 4; }

  /// As `send`, but each run goes to the place of the run `moved(run)`, or nowhere if that is negative. All lanes of a
  /// warp call `moved` together.
  template <std::invocable<int> Moved>
  TILEWORK_DEVICE void scatter(Runs<Word> const& to, Moved const& moved) const {
    int runs[passes];
    TILEWORK_UNROLL
    for (int i = 0; i < passes; ++i) runs[i] = moved(vector_run(i));
    Word const* const first = &at(vector_run(0), vector_start());  // the swizzle is the same in every pass
    auto const for_each_vector = [&](auto const& move) {
      TILEWORK_UNROLL
      for (int i = 0; i < passes; ++i) {
        if (runs[i] >= 0)
          move(to.first + runs[i] * to.leading + vector_start(), first + i * chunk_side * chunk_side / passes);
      }
    };
    if (vector_start() >= to.length) return;
    if (to.in_vectors()) return for_each_vector([](Word* into, Word const* from) { move_word<uint128_t>(into, from); });
    TILEWORK_NO_UNROLL
    for (int i = 0; i < min(8, to.length - vector_start()); ++i)
      for_each_vector([i](Word* into, Word const* from) { into[i] = from[i]; });
  }

 private:
  template <class Op>
  using Atom = Copy_Atom<Op, Word>;

  template <class Op, bool ByRows>
  TILEWORK_DEVICE auto mine() const {
    Tensor staged = make_tensor(make_smem_ptr(memory_), Staged<ByRows>{});
    return make_tiled_copy_C(Atom<Op>{}, Mma{}).get_slice(thread_).partition_D(staged);
  }

  /// Eight threads move a run, 16 bytes each.
  static constexpr int passes = chunk_bytes / 16 / warpgroup_size;
  TILEWORK_DEVICE int vector_run(int pass) const { return int(thread_ / 8) + pass * chunk_side / passes; }
  TILEWORK_DEVICE int vector_start() const { return int(thread_ % 8) * 8; }

  Word* memory_;
  unsigned thread_;
};

/// The place of a thread's values in a chunk. It moves matrices of 16-bit elements through the chunk's buffer.
template <class Word, class Base = FragmentPlace<decltype(declval<StagedChunk<Word>>().coordinates())>>
class ChunkPlace : public Base {
  using Chunk = StagedChunk<Word>;

 public:
  /// `extent` is what exists of the chunk. `fetched` is the `Matrix` whose part is in the buffer already, if any.
  TILEWORK_DEVICE ChunkPlace(Position corner, Shape<int, int> extent, bool transposed, Chunk chunk,
                             void const* fetched = nullptr)
      : Base(chunk.coordinates(), corner, extent, transposed), chunk_(chunk), fetched_(fetched) {}

  template <class T>
  TILEWORK_DEVICE auto load(Matrix<T const> const& matrix) const {
    if constexpr (sizeof(T) != 2) {
      return Base::load(matrix);
    } else {
      Tensor values = make_tensor<T>(Int<chunk_values>{});
      if (fetched_ != &matrix) {
        chunk_.fetch(Chunk::runs_of(matrix, by_rows(matrix), this->corner_, this->left_));
        Chunk::await_fetches();
      }
      fetched_ = nullptr;
      chunk_.read(values, by_rows(matrix));
      ChunkTeam::synchronize();
      return values;
    }
  }

  /// Adds a multiple of a matrix. Wider elements are added one by one, since there are no registers for all of them.
  template <TensorLike Values, class T>
  TILEWORK_DEVICE void add_to(Values& values, float factor, Matrix<T const> const& matrix) const {
    if constexpr (sizeof(T) > 2) {
      this->for_each_address(matrix, [&](int i, T const* element) { values(i) += factor * float(*element); });
    } else {
      axpby(factor, load(matrix), _1{}, values);
    }
  }

  template <TensorLike Values, class T>
  TILEWORK_DEVICE void store(Values const& values, Matrix<T> const& matrix) const {
    if constexpr (sizeof(T) != 2) {
      Base::store(values, matrix);
    } else {
      fetched_ = nullptr;
      chunk_.write(values, by_rows(matrix));
      ChunkTeam::synchronize();
      chunk_.send(Chunk::runs_of(matrix, by_rows(matrix), this->corner_, this->left_));
      ChunkTeam::synchronize();
    }
  }

 private:
  template <class T>
  TILEWORK_DEVICE bool by_rows(Matrix<T> const& matrix) const {
    return (matrix.order == Order::t) != this->transposed_;
  }

  Chunk chunk_;
  mutable void const* fetched_;
};

}  // namespace tilework::detail
