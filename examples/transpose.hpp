// The transpose of a row-major matrix of any size, with whole 128-byte lines on both sides.
//
// A block reads its tile along the rows, and writes it along the columns. In between lies shared memory, in a layout
// that the library finds for those two copies.
#pragma once

#include <string>
#include <tilework.hpp>

namespace transpose {

using namespace tilework;

/// A thread reads a square of `Vector` by `Vector` elements, so it has vectors along the columns too.
template <class Element, int Vector>
struct Tiling {
  static constexpr int threads = Vector == 16 ? 64 : 256;  // 256 squares of bytes would pass 48 KiB
  static constexpr int side = Vector == 1 ? 64 : Vector == 16 ? 128 : 16 * Vector;
  using Block = Shape<Int<side>, Int<side>>;  // (row, column) of the source
  using Move = Copy_Atom<UniversalCopy<uint_byte_t<Vector * sizeof(Element)>>, Element>;
  using Load = decltype(make_coalesced_copy<1>(Move{}, Int<threads>{}, Block{}, Shape<Int<Vector>, Int<Vector>>{}));
  using Store = decltype(make_coalesced_copy<0>(Move{}, Int<threads>{}, Block{}, Shape<Int<Vector>, _1>{}));
  /// The same elements as `Load`, as vectors along the columns.
  using Turn = decltype(make_tiled_copy_S(Copy_Atom<AutoVectorizingCopy, Element>{}, Load{}));
  using Shared = decltype(conflict_free(Layout<Block>{}, Turn{}, Store{}));
};

inline namespace TILEWORK_TARGET {

template <class Element, int Vector, class T = Tiling<Element, Vector>>
__global__ void __launch_bounds__(T::threads)
    kernel(Element const* from, int64_t from_stride, Element* to, int64_t to_stride, int rows, int columns) {
  using Block = typename T::Block;
  alignas(16) __shared__ Element storage[cosize_v<typename T::Shared>];
  Tensor staged = make_tensor(make_smem_ptr(storage), typename T::Shared{});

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
  Tensor turned = make_tensor_like(loader.partition_D(staged));
  copy(loaded, turned);
  copy(AutoVectorizingCopy{}, turned, loader.partition_D(staged));
  __syncthreads();
  copy_within(typename T::Store{}.get_slice(threadIdx.x), staged, target, left);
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
  require(from != to, "the two matrices are the same");

  constexpr int vector = 16 / sizeof(Element);
  bool const aligned =
      (std::uintptr_t(from) | std::uintptr_t(to)) % 16 == 0 && (rows | columns | from_stride | to_stride) % vector == 0;
  (aligned ? start<vector, Element> : start<1, Element>)(from, from_stride, to, to_stride, rows, columns, stream);
}

}  // namespace TILEWORK_TARGET
}  // namespace transpose
