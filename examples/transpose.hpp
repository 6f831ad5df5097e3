// The transpose of a row-major matrix of any size and alignment, in 16-byte vectors on both sides.
//
// A block reads its tile along the rows, and writes it along the columns. In between lies shared memory, in a layout
// that the library finds for those two copies.
#pragma once

#include <algorithm>
#include <string>
#include <tilework.hpp>

namespace transpose {

using namespace tilework;

/// A thread reads a square of `Vector` by `Vector` elements, so it has vectors along the columns too.
template <class Element, int Vector>
struct Tiling {
  static constexpr int threads = Vector == 16 ? 64 : 256;  // 256 squares of bytes would pass 48 KiB
  static constexpr int side = Vector == 16 ? 128 : 16 * Vector;
  using Block = Shape<Int<side>, Int<side>>;  // (row, column) of the source
  using Move = Copy_Atom<UniversalCopy<uint_byte_t<Vector * sizeof(Element)>>, Element>;
  using Load = decltype(make_coalesced_copy<1>(Move{}, Int<threads>{}, Block{}, Shape<Int<Vector>, Int<Vector>>{}));
  using Store = decltype(make_coalesced_copy<0>(Move{}, Int<threads>{}, Block{}, Shape<Int<Vector>, _1>{}));
  /// The same elements as `Load`, as vectors along the columns.
  using Turn = decltype(make_tiled_copy_S(Copy_Atom<AutoVectorizingCopy, Element>{}, Load{}));
  using Shared = decltype(conflict_free(Layout<Block>{}, Turn{}, Store{}));
};

/// Turns each thread's square over in its registers, and gives all the block's threads the tile in shared memory.
template <class T, TensorLike Loaded>
TILEWORK_DEVICE auto stage(Loaded const& loaded) {
  alignas(16) __shared__ typename Loaded::value_type storage[cosize_v<typename T::Shared>];
  Tensor staged = make_tensor(make_smem_ptr(storage), typename T::Shared{});
  Tensor mine = typename T::Load{}.get_slice(threadIdx.x).partition_D(staged);
  Tensor turned = make_tensor_like(mine);
  copy(loaded, turned);
  copy(AutoVectorizingCopy{}, turned, mine);
  __syncthreads();
  return staged;
}

inline namespace TILEWORK_TARGET {

template <class Element, int Vector, class T = Tiling<Element, Vector>>
__global__ void __launch_bounds__(T::threads)
    kernel(Element const* from, int64_t from_stride, Element* to, int64_t to_stride, int rows, int columns) {
  using Block = typename T::Block;
  // The transpose is only a layout: both tensors have the source's (row, column).
  auto const extents = make_shape(multiple_of<Vector>(rows), multiple_of<Vector>(columns));
  auto const block = idx2crd(int(blockIdx.x), ceil_div(extents, Block{}));
  Tensor source = local_tile(
      make_tensor(make_gmem_ptr(from), extents, make_stride(multiple_of<Vector>(from_stride), _1{})), Block{}, block);
  auto const left = make_shape(multiple_of<Vector>(rows - get<0>(block) * size<0>(Block{})),
                               multiple_of<Vector>(columns - get<1>(block) * size<1>(Block{})));
  Tensor target = local_tile(make_tensor(make_gmem_ptr(to), extents, make_stride(_1{}, multiple_of<Vector>(to_stride))),
                             Block{}, block);

  auto const loader = typename T::Load{}.get_slice(threadIdx.x);
  Tensor loaded = make_tensor<Element>(shape(loader.partition_S(source)));
  copy_or_zero(typename T::Load{}, loader.partition_S(source), loaded,
               loader.partition_S(make_identity_tensor(Block{})), left);
  copy_within(typename T::Store{}.get_slice(threadIdx.x), stage<T>(loaded), target, left);
}

/// A store that fills only part of a 32-byte sector is slow. So each row of the target is cut where a sector starts,
/// which differs from row to row, and tiles overlap by that much.
template <class Element>
struct Misaligned : Tiling<Element, 16 / sizeof(Element)> {
  static constexpr int sector = 32 / sizeof(Element);
  static constexpr int step = Misaligned::side - sector;
  static constexpr int lanes = Misaligned::side * sizeof(Element) / 16;  // that share a row of the target
  static constexpr int period = sector > 16 ? sector : 16;  // rows of the target this far apart are cut alike
};

template <class Element, class T = Misaligned<Element>>
__global__ void __launch_bounds__(T::threads, 3)
    misaligned_kernel(Element const* from, int64_t from_stride, Element* to, int64_t to_stride, int rows, int columns) {
  int const top = int(blockIdx.x + blockIdx.z * gridDim.x) * T::step - T::sector, left = blockIdx.y * T::side;
  Tensor source = make_tensor(make_gmem_ptr(from), make_shape(rows, columns), make_stride(from_stride, _1{}));
  Tensor tile = domain_offset(make_coord(top, left), make_identity_tensor(typename T::Block{}));
  Tensor where = typename T::Load{}.get_slice(threadIdx.x).partition_S(tile);
  Tensor loaded = make_tensor<Element>(shape(where));
  load_misaligned(source, where, loaded);
  Tensor staged = logical_divide(stage<T>(loaded), make_tile(_, Int<T::period>{}));

  for (int column = threadIdx.x / T::lanes; column < min(T::period, columns - left); column += T::threads / T::lanes) {
    Element* const line = to + (left + column) * to_stride;
    int const cut = top + T::sector - int(std::uintptr_t(line) % 32 / sizeof(Element));
    int const begin = min(max(cut, 0), rows), end = min(cut + T::step, rows);
    int const lines = ceil_div(min(T::side, columns - left) - column, T::period);
    Tensor target = make_tensor(make_gmem_ptr(line + begin), make_shape(end - begin, lines),
                                make_stride(_1{}, multiple_of<T::period>(T::period * to_stride)));
    if (begin < end)
      copy_misaligned<T::lanes>(threadIdx.x % T::lanes, staged(_, make_coord(column, _)), target, begin - top);
  }
}

template <class Element, class T = Misaligned<Element>>
void start_misaligned(Element const* from, int64_t from_stride, Element* to, int64_t to_stride, int rows, int columns,
                      cudaStream_t stream) {
  constexpr int most = 65535;  // blocks along y or z
  // Blocks go down a strip of tiles, and then to the right. Short strips read a narrow source in its own order.
  int const down = ceil_div(int64_t(rows) + T::sector - 1, T::step);
  int const strips = columns <= 32 * T::side ? std::min(ceil_div(down, 32), most) : 1;
  for (int64_t left = 0; left < columns; left += most * T::side) {
    int const width = std::min<int64_t>(columns - left, most * T::side);
    launch(misaligned_kernel<Element>, dim3(ceil_div(down, strips), ceil_div(width, T::side), strips), T::threads,
           {.stream = stream}, from + left, from_stride, to + left * to_stride, to_stride, rows, width);
  }
}

template <int Vector, class Element>
void start(Element const* from, int64_t from_stride, Element* to, int64_t to_stride, int rows, int columns,
           cudaStream_t stream) {
  using T = Tiling<Element, Vector>;
  launch(kernel<Element, Vector>, size(ceil_div(make_shape(rows, columns), typename T::Block{})), T::threads,
         {.stream = stream}, from, from_stride, to, to_stride, rows, columns);
}

/// Starts the kernel. `from` is `rows` by `columns`, `to` is `columns` by `rows`, and a stride is from row to row.
template <class Element>
void run(Element const* from, int64_t from_stride, Element* to, int64_t to_stride, int rows, int columns,
         cudaStream_t stream = nullptr) {
  auto const require = [](bool holds, char const* cause) {
    if (!holds) throw std::invalid_argument(std::string("transpose: ") + cause);
  };
  require(rows >= 0 && columns >= 0, "a size is negative");
  if (rows == 0 || columns == 0) return;
  require(from != nullptr && to != nullptr, "a matrix is a null pointer");
  require(from_stride >= columns && to_stride >= rows, "a stride is shorter than its matrix's rows");
  require(rows <= INT32_MAX - (1 << 24), "there are too many rows");
  require(from != to, "the two matrices are the same");

  constexpr int vector = 16 / sizeof(Element);
  bool const aligned =
      (std::uintptr_t(from) | std::uintptr_t(to)) % 16 == 0 && (rows | columns | from_stride | to_stride) % vector == 0;
  (aligned ? start<vector, Element> : start_misaligned<Element>)(from, from_stride, to, to_stride, rows, columns,
                                                                 stream);
}

}  // namespace TILEWORK_TARGET
}  // namespace transpose
