// The layouts that wgmma can read from shared memory, and the matrix descriptor that follows from one.
#pragma once

#include "../../layout/algebra/cast.hpp"
#include "../../layout/algebra/image.hpp"
#include "../../layout/algebra/product.hpp"
#include "../../layout/properties.hpp"
#include "../../layout/tensor.hpp"
#include "../copy_atom.hpp"
#include "machine.hpp"
#include "swizzled_rows.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// (the descriptor's two offsets, whether the operand is contiguous along M or N or -1 after a refusal, its swizzle
/// mode) for the fragment's first mode. `operand` is (rows, k, bytes of an element).
///
/// The hardware steps through blocks of 8 lines. Along K a line is a row, and blocks are `stride` apart down the rows;
/// without a swizzle, the next 16 bytes of K are `leading` away. Across K a line is a k, and has a swizzled row's worth
/// of M or N; the two offsets lead to the next lines and to the next such piece.
TILEWORK_CONSTEXPR Node describe_matrix(Workspace& w, Node const& fragment, Node const& operand) {
  int64_t const rows = operand[0].extent.number;
  int64_t const depth = operand[1].extent.number;
  int64_t const bytes = operand[2].extent.number;
  int64_t const row_bytes = swizzled_row_bytes(w, fragment, 8 * bytes);
  Node const matrix = domain(fragment)[0];
  if (!is_known(matrix) || !size(matrix).is(rows * depth))
    w.refuse("its first mode must be a static {}x{} matrix; pass a partition of the shared tile", rows, depth);
  if (w.refused) return branch(w, Kind::tuple, number(0), number(-1), number(0));

  auto const at = [&](int64_t row, int64_t k) {
    return row < rows && k < depth ? value_at(w, matrix, row + rows * k) : 0;
  };
  int64_t const line = row_bytes / bytes;
  bool const transposed = at(0, 1) != 1;
  int64_t const next_block = transposed ? at(0, 8) : at(8, 0);
  int64_t const next_piece = transposed ? at(line, 0) : at(0, line);
  int64_t const run = min(line, transposed ? rows : depth).number;
  Node const along = pair(w, leaf(run, 1), leaf((transposed ? rows : depth) / run, next_piece));
  Node const across = pair(w, leaf(8, line), leaf((transposed ? depth : rows) / 8, next_block));
  if (transposed && at(1, 0) != 1) w.refuse("wgmma needs a tile that is contiguous along K, or along M or N");
  if (transposed && bytes != 2) w.refuse("wgmma transposes only 16-bit elements; make the tile contiguous along K");
  if (!w.refused &&
      same_function(w, matrix, transposed ? pair(w, along, across) : pair(w, across, along)).extent.is(0)) {
    w.refuse("wgmma reads blocks of 8 adjacent lines of {} bytes, at even steps; tile one of the GMMA layout atoms",
             row_bytes);
  }
  int64_t const alignment = row_bytes == 16 ? 16 : 8 * row_bytes;
  for (int64_t const step : {next_block * bytes, next_piece * bytes}) {
    w.require(0 <= step && step < 1 << 18 && step % alignment == 0,
              "blocks are {} bytes apart, which is no multiple of {} below 2^18", step, alignment);
  }
  bool const exchanged = transposed && row_bytes == 16;
  int64_t const leading = (exchanged ? next_block : next_piece) * bytes / 16;
  int64_t const stride = (exchanged ? next_piece : next_block) * bytes / 16;
  int64_t const mode = row_bytes == 16 ? 0 : row_bytes == 128 ? 1 : row_bytes == 64 ? 2 : 3;
  return branch(w, Kind::tuple, number(w.refused ? 0 : leading << 16 | stride << 32),
                number(w.refused ? -1 : int(transposed)), number(mode));
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(describe_matrix, "wgmma", "A|*", describe_matrix)

/// The hardware swizzles addresses and a layout swizzles offsets, which is the same if both start at a multiple of the
/// swizzle's period. `start` is the offset, before the swizzle, at which the instruction begins.
template <class T>
TILEWORK_HOST_DEVICE void require_swizzle_aligned([[maybe_unused]] T const* data, [[maybe_unused]] int start,
                                                  [[maybe_unused]] int row_bytes,
                                                  [[maybe_unused]] char const* sentence) {
  if constexpr (checked) {
    if (row_bytes > 16 && (!is_aligned(data, 8 * row_bytes) || start * int(sizeof(T)) % (8 * row_bytes) >= row_bytes))
      fail(sentence);
  }
}

/// The offset at which a swizzled slice starts, before its swizzle.
template <LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto offset_under_swizzle([[maybe_unused]] L const& layout) {
  if constexpr (Is<L, Sort::composed>) {
    return layout.offset();
  } else {
    return _0{};
  }
}

/// The descriptors of the matrices in a (value, m or n, k) partition of shared memory.
template <int Rows, int Depth, TensorLike Partition>
struct MatrixDescriptors {
  using Element = typename Partition::value_type;
  static_assert(Partition::space == Space::shared,
                "wgmma: this operand must be in shared memory; tag it with make_smem_ptr");
  using Fields = decltype(perform<op::describe_matrix>(detail::declval<Partition>().layout(),
                                                       Shape<Int<Rows>, Int<Depth>, Int<int(sizeof(Element))>>{}));
  static constexpr bool transposed = tuple_element_t<1, Fields>::value > 0;
  static constexpr bool along_k = tuple_element_t<1, Fields>::value == 0;
  static constexpr int mode = tuple_element_t<2, Fields>::value;

  /// Of the matrix whose values start at `index`.
  TILEWORK_DEVICE static auto at(Partition const& partition, int index) {
    Element const* const data = raw_pointer_cast(partition.data());
    int const first = offset_under_swizzle(partition.layout());
    int const step = get_nonswizzle_portion(partition.layout())(index);
    require_swizzle_aligned(
        data, first + step, mode == 0 ? 16 : 256 >> mode,
        "wgmma: a swizzled tile must be aligned to 8 of its rows, and each matrix must start in the first of 8");
    require_aligned(data + first + step, 16);
#if defined(__CUDA_ARCH__)
    std::uint32_t const address = shared_address(data + first);
#else
    std::uint32_t const address = reinterpret_cast<std::uintptr_t>(data + first) % 1024;
#endif
    // In 32 bits, and with the constant step last, so that the next matrix costs one addition.
    constexpr auto fixed = std::uint64_t(tuple_element_t<0, Fields>::value) | std::uint64_t(mode) << 62;
    std::uint32_t const low = ((address & 0x3ffff) >> 4 | std::uint32_t(fixed)) + step * int(sizeof(Element)) / 16;
#if defined(__CUDA_ARCH__)
    return fixed >> 32 << 32 | low;
#else
    return SharedMatrix{fixed >> 32 << 32 | low, reinterpret_cast<char const*>(data + first) - address};
#endif
  }
};

template <int Count>
constexpr int whole_log2 = 1 + whole_log2<Count / 2>;
template <>
inline constexpr int whole_log2<1> = 0;

/// The elements of `T` in so many bytes.
template <class T, int Bytes>
using ElementsIn = Int<8 * Bytes / sizeof_bits_v<T>>;

}  // namespace detail

/// Blocks that `tile_to_shape` repeats into a shared tile that wgmma and TMA can both address.
namespace GMMA {

/// The mode of an operand that is contiguous.
enum class Major { K, MN };

/// The values of a wgmma's `accumulate_`: whether `gemm` overwrites the sums, or adds to them.
enum class ScaleOut { Zero, One };

/// 8 lines of 16, 32, 64 or 128 bytes, swizzled if they have more than 16, as (m or n, k).
template <class T, Major Contiguous, int Bytes>
  requires(Bytes == 16 || Bytes == 32 || Bytes == 64 || Bytes == 128)
using Layout_Atom = ComposedLayout<
    Swizzle<(Bytes == 128 ? 3 : Bytes / 32), detail::whole_log2<detail::ElementsIn<T, 16>::value>, 3>, _0,
    std::conditional_t<Contiguous == Major::K,
                       Layout<Shape<_8, detail::ElementsIn<T, Bytes>>, Stride<detail::ElementsIn<T, Bytes>, _1>>,
                       Layout<Shape<detail::ElementsIn<T, Bytes>, _8>, Stride<_1, detail::ElementsIn<T, Bytes>>>>>;

/// @name Forms of Layout_Atom
/// The name has the contiguous mode and the bytes of a line. `INTER` has 16, and no swizzle.
/// @{
template <class T>
using Layout_K_INTER_Atom = Layout_Atom<T, Major::K, 16>;
template <class T>
using Layout_K_SW32_Atom = Layout_Atom<T, Major::K, 32>;
template <class T>
using Layout_K_SW64_Atom = Layout_Atom<T, Major::K, 64>;
template <class T>
using Layout_K_SW128_Atom = Layout_Atom<T, Major::K, 128>;
template <class T>
using Layout_MN_INTER_Atom = Layout_Atom<T, Major::MN, 16>;
template <class T>
using Layout_MN_SW32_Atom = Layout_Atom<T, Major::MN, 32>;
template <class T>
using Layout_MN_SW64_Atom = Layout_Atom<T, Major::MN, 64>;
template <class T>
using Layout_MN_SW128_Atom = Layout_Atom<T, Major::MN, 128>;
/// @}

}  // namespace GMMA
}  // namespace tilework
