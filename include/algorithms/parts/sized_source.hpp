// A TMA source of 16-bit or 8-bit elements whose tile has a number of rows that is chosen at run time. No static layout
// can describe such a tile, so this has the tensor map's box and the matrix descriptor in plain numbers.
#pragma once

#include "../../atom/hopper/tma_instructions.hpp"
#include "min_max.hpp"
#include "work_list.hpp"

namespace tilework::detail {

/// The K of a stage of 16-bit elements, and the bytes that a row of it takes.
constexpr int sized_depth = 64;
constexpr int sized_row_bytes = 2 * sized_depth;

#if !defined(__CUDACC_RTC__)
/// A map over (contiguous mode, other mode, batch), which TMA is known to be able to address. The
/// box's rows are swizzled.
inline TmaDescriptor map_of_runs(void const* data, int run, int runs, int batches, int64_t leading,
                                 int64_t batch_stride, int box_run, int box_runs, int bytes = 2) {
  bool const batched = batches > 1 && batch_stride != 0;
  int64_t const too_far = (int64_t(1) << 40) / bytes;
  if ((runs > 1 && leading >= too_far) || (batched && batch_stride >= too_far))
    throw std::invalid_argument("gemm: TMA takes strides of less than 2^40 bytes");
  return encode({.data = data,
                 .dimensions = 3,
                 .element_bytes = bytes,
                 .swizzle_bytes = bytes * box_run,
                 .box = {box_run, box_runs, 1},
                 .extents = {unsigned(run), unsigned(runs), unsigned(batched ? batches : 1)},
                 .strides = {bytes, runs > 1 ? bytes * leading : 16, batched ? bytes * batch_stride : 16}},
                L2Promotion::bytes128);
}
#endif

/// A stage's tile of `rows` by 128 bytes of K. Along K it is one box with rows of 128 bytes. Across K it is a box for
/// each `piece` of adjacent rows, which is 64 if that divides them and otherwise 32.
template <bool AlongK, int ElementBytes = 2>
  requires(AlongK || ElementBytes == 2)
struct SizedSource {
  static constexpr int depth = sized_row_bytes / ElementBytes;

  TmaDescriptor map;
  TmaDescriptor edge;  ///< along K, the same with a box of the last tile's rows
  int extent;          ///< the matrix's rows
  int rows;
  int piece;
  int prefetched_steps;  ///< that L2 is asked for while the previous kernel ends
  bool batched;
  /// Whether each element is loaded once, and so need not stay in L2. Only then does a load carry a cache hint: with
  /// any hint, a GEMM whose blocks read the same lines takes up to a third longer.
  bool streams;

  static constexpr int piece_of(int rows) { return AlongK ? rows : rows % 64 == 0 ? 64 : 32; }
  TILEWORK_DEVICE int bytes() const { return rows * sized_row_bytes; }

  /// What is loaded of one tile. Rows past the edge are left out, since TMA takes longer to fill a row with zeros than
  /// to load one. The stage keeps whatever it had there, which reaches only results past the edge.
  struct Tile {
    TmaDescriptor const* map;
    int row, rows, batch;
  };
  TILEWORK_DEVICE Tile tile_at(int row, int batch) const {
    int const left = min(max(extent - row, 0), rows);
    return {AlongK && left < rows ? &edge : &map, row, AlongK ? left : (left + piece - 1) & -piece,
            batched ? batch : 0};
  }
  /// `row` is the item's corner in the source.
  TILEWORK_DEVICE Tile tile_for(WorkItem const& item, int row) const { return tile_at(row, item.batch); }

  /// Starts a tile towards this block, or towards the cluster's blocks in the mask `ranks`.
  template <bool Multicasts, bool Streams>
  TILEWORK_DEVICE void load(Tile const& tile, int k, char* to, std::uint64_t& landed, std::uint16_t ranks) const {
    using Load = std::conditional_t<Multicasts, SM90_TMA_LOAD_MULTICAST, SM90_TMA_LOAD>;
    TmaOperands const with{tile.map, &landed, Multicasts ? ranks : std::uint16_t(0), TMA::CacheHintSm90::EVICT_FIRST};
    for_each_box(tile, k,
                 [&](int const(&corner)[3], int offset) { issue_tma<Load, Streams>(with, corner, to + offset); });
  }

  /// Asks L2 for a tile.
  TILEWORK_DEVICE void prefetch(Tile const& tile, int k) const {
    TmaOperands const with{tile.map, nullptr, 0, TMA::CacheHintSm90::EVICT_FIRST};
    for_each_box(tile, k, [&](int const(&corner)[3], int) {
      streams ? issue_tma<TmaPrefetch, true>(with, corner, nullptr)
              : issue_tma<TmaPrefetch, false>(with, corner, nullptr);
    });
  }

  /// The descriptor of the matrix at `tile`, without its address. `Piece` is `piece`, where the caller knows it.
  template <int Piece>
  static constexpr std::uint64_t fields = [] {
    std::uint64_t const next_8 = AlongK ? 8 * sized_row_bytes : 16 * Piece;  // rows, or across K steps of K
    std::uint64_t const next_piece = AlongK ? 0 : Piece * sized_row_bytes;
    std::uint64_t const swizzle = AlongK || Piece == 64 ? 1 : 2;
    return next_piece << 12 | next_8 << 28 | swizzle << 62;
  }();
  /// The bytes from one instruction's K to the next.
  template <int Piece>
  static constexpr int next_k = AlongK ? 32 : 32 * Piece;

 private:
  template <class Visit>
  TILEWORK_DEVICE void for_each_box(Tile const& tile, int k, Visit const& visit) const {
    TILEWORK_NO_UNROLL
    for (int first = 0; first < tile.rows; first += piece) {
      int const corner[] = {AlongK ? k : tile.row + first, AlongK ? tile.row : k, tile.batch};
      visit(corner, first * sized_row_bytes);
      if (AlongK) break;
    }
  }
};

/// The descriptor of a matrix that starts `offset + step` bytes after `base`, which is aligned to 1024. The constant
/// `step` comes last, so that the next matrix costs one addition.
TILEWORK_DEVICE auto descriptor_at(std::uint64_t fields, char const* base, int offset, int step) {
#if defined(__CUDA_ARCH__)
  std::uint32_t const address = ((shared_address(base) & 0x3ffff) + offset) / 16;
  return fields >> 32 << 32 | (address + (std::uint32_t(fields) + step / 16));
#else
  return SharedMatrix{fields + (offset + step) / 16, base};
#endif
}

}  // namespace tilework::detail
