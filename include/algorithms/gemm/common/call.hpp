// What both kernels are given, and the steps that they share between their main loop and their epilogue.
#pragma once

#include "../../parts/partial_sums.hpp"
#include "epilogues.hpp"
#include "gate.hpp"

namespace tilework {

/// One matrix of a batch from (row, column) on, as a tensor of the given shape.
template <bool SecondContiguous, class T, TupleLike S>
TILEWORK_HOST_DEVICE auto matrix_from(Matrix<T> const& matrix, Position at, S const& shape) {
  auto const stride = select<int(!SecondContiguous), int(SecondContiguous)>(make_stride(matrix.leading, _1{}));
  return domain_offset(make_coord(at.row, at.column),
                       make_tensor(make_gmem_ptr(matrix.data + at.batch * matrix.batch_stride), shape, stride));
}

namespace detail {

/// The operands have the policy's orders and alignment.
template <class Input, class Output, class Functor>
struct GemmCall {
  using output_type = Output;
  using functor_type = Functor;
  GemmArguments<Input, Output> product;
  Functor functor;
  bool transposed;  ///< whether `product` is the transpose of the caller's
  bool aligned;     ///< whether each row or column of C starts at a multiple of 16 bytes
  PartialSums partial;

  TILEWORK_HOST_DEVICE GemmOutput<Output, GemmScalar<Input, Output>, Functor> output(WorkItem const& item) const {
    return {
        product.alpha, product.beta, functor, {item.row, item.column, item.batch}, {item.rows_left, item.columns_left},
        transposed,    aligned};
  }

  /// The item's tile of C.
  template <GemmTilingLike T>
  TILEWORK_DEVICE auto tile(WorkItem const& item) const {
    return matrix_from<T::Policy::order_c == Order::t>(product.c, {item.row, item.column, item.batch},
                                                       typename T::TileC{});
  }

  /// The calling thread's part of a slot of partial sums.
  template <GemmTilingLike T>
  TILEWORK_DEVICE auto stored(int slot) const {
    return T::mine(partial.template tile<typename T::Sum>(slot, typename T::CompactC{}));
  }

  /// Adds up the parts of a split tile. Returns whether the accumulator is complete, and the epilogue is to run.
  template <GemmTilingLike T, TensorLike Accumulator>
  TILEWORK_DEVICE bool completes(WorkItem const& item, Accumulator& accumulator) const {
    return partial.template combine<typename T::Team>(item, accumulator, stored<T>(item.slot));
  }

  /// Comes before an item's main loop, and after the wait for the previous kernel.
  template <GemmTilingLike T>
  TILEWORK_DEVICE void prefetch(WorkItem const& item) const {
    output(item).template prefetch<typename T::Team>(T::Policy::block_m, T::Policy::block_n);
  }

  /// Takes a complete accumulator to C, through the policy's epilogue or through the functor's gate.
  template <GemmTilingLike T, TensorLike Accumulator>
  TILEWORK_DEVICE void finish(WorkItem const& item, Accumulator const& accumulator, void* shared) const {
    using Epilogue = typename T::Policy::Epilogue;
    if constexpr (!is_gated<Functor>) {
      Epilogue::template run<T>(accumulator, tile<T>(item), output(item), shared);
    } else {
      static_assert(is_elementwise<Epilogue>, "gemm: a Gate cannot be used with an Epilogue of your own");
      static_assert(size_v<typename T::Mma::ThrID> >= warp_size && !std::is_same_v<typename T::Sum, double>,
                    "gemm: a Gate needs the tensor cores of sm_75 or later, and inputs other than float and double");
      Tensor where = T::mine(make_identity_tensor(typename T::TileC{}));
      TILEWORK_UNROLL
      for (int m = 0; m < size<1>(accumulator); ++m) {
        Tensor values = make_tensor<float>(shape(accumulator(_, m, _)));
        axpby(float(product.alpha), accumulator(_, m, _), _0{}, values);
        store_gated(output(item).apply(values, where(_, m, _)), where(_, m, _), output(item), product.c);
      }
    }
  }
};

/// A call with further operands, such as scales.
template <class Call, class... Extras>
struct CallWith : Call, Extras... {};

/// A call whose rows come in groups. Its `gather` and `scatter` are `RowIndices`.
template <class Call>
concept GroupedCall = requires(Call const& call) { call.gather, call.scatter; };

template <class Call>
TILEWORK_DEVICE bool gathers([[maybe_unused]] Call const& call) {
  if constexpr (GroupedCall<Call>) {
    return call.gather.indices != nullptr;
  } else {
    return false;
  }
}

/// The row of the caller's A that a row of the product is made of.
template <class Call>
TILEWORK_DEVICE int row_of_a([[maybe_unused]] Call const& call, int row) {
  if constexpr (GroupedCall<Call>) {
    return max(call.gather.tested(call.gather.unchecked(row)), 0);
  } else {
    return row;
  }
}

template <GemmPolicyLike P, class Input, class Output>
TILEWORK_HOST_DEVICE TileSpace tile_space(GemmArguments<Input, Output> const& p) {
  return {p.m, p.n, p.k, p.batches, P::block_m, P::block_n, P::block_k};
}

}  // namespace detail
}  // namespace tilework
