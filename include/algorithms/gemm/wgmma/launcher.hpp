// The host's side of the Hopper kernel: its tensor maps, and its tuned tilings.
#pragma once

#include "../host/launcher.hpp"
#include "kernel.hpp"

namespace tilework {
namespace detail {

template <Sm90PolicyLike P, class File>
struct GemmLauncher<P, File> {
  using T = Sm90Tiling<P>;

  template <class Output>
  static constexpr GemmKernel describe() {
    GemmKernel kernel = describe_tiling<T>(90, T::Block::threads, int(sizeof(WgmmaStorage<T, Output>)));
    kernel.uses_wgmma = true;
    kernel.teams = T::Roles::teams;
    kernel.roles = T::Roles::name;
    return kernel;
  }

  template <class Call>
  static void run(Call const& call, Attempt const& attempt, LaunchOptions const& options) {
    run_fixed<File>(&start<Call>, second_start<T, File, Call>(), call, attempt, options);
  }

  /// A map that the kernel does not use stays empty, since its matrix may be one that TMA cannot address.
  template <class Call>
  static void start(Call const& call, typename T::Work const& work, LaunchOptions const& options) {
    auto const& p = call.product;
    auto const a = source<typename T::A>(p.a, p.m, p.k, p.batches);
    auto const b = source<typename T::B>(p.b, p.n, p.k, p.batches);
    auto const c = store(call);
    launch(wgmma_kernel<P, Call, Bare<decltype(a)>, Bare<decltype(b)>, Bare<decltype(c)>, File>, work.blocks(),
           T::Block::threads, options, call, work, a, b, c);
  }

 private:
  /// (row, column, batch). A batch stride of 0 means one matrix for all.
  template <bool SecondContiguous, class Element>
  static auto tensor_of(Matrix<Element> const& matrix, int rows, int columns, int batches) {
    bool const batched = batches > 1 && matrix.batch_stride != 0;
    auto const stride = select<int(!SecondContiguous), int(SecondContiguous)>(make_stride(matrix.leading, _1{}));
    return make_tensor(matrix.data, make_shape(rows, columns, batched ? batches : 1),
                       append(stride, batched ? matrix.batch_stride : matrix.leading));
  }

  template <class Tile, class Element>
  static auto source(Matrix<Element> const& matrix, int rows, int depth, int batches) {
    Tensor global = tensor_of<Tile::along_k>(matrix, rows, depth, batches);
    using Source = decltype(make_tma_source<typename Tile::Base>(global));
    return depth > 0 ? make_tma_source<typename Tile::Base>(global) : Source{};
  }

  template <class Call>
  static auto store([[maybe_unused]] Call const& call) {
    using Stored = TmaEpilogue<T, typename Call::output_type>;
    if constexpr (Stored::applies) {
      Tensor global = tensor_of<true>(call.product.c, call.product.m, call.product.n, call.product.batches);
      using Store = decltype(make_tma_copy(SM90_TMA_STORE{}, global, typename Stored::Staged{}));
      return Stored::can_store(call) ? make_tma_copy(SM90_TMA_STORE{}, global, typename Stored::Staged{}) : Store{};
    } else {
      return 0;
    }
  }
};

/// `Base` without a cluster.
template <class Base>
struct Alone : Base {
  static constexpr int cluster_m = 1;
};

/// Depths are in rows of 128 bytes, so that one table serves each type.
template <class Input, Order A, Order B>
auto sm90_kernels() {
  using Base = Sm90Policy<Input, A, B>;
  constexpr int row = Base::block_k;
  if constexpr (Base::order_a != A || Base::order_b != B) {
    return Kernels<>{};
  } else {
    return Kernels<
        Base, Retiled<Base, 256, 128, row, 128, 128, 4, 1>, Retiled<Alone<Base>, 64, 128, row, 64, 128, 8, 1>,
        Retiled<Alone<Base>, 64, 64, 2 * row, 64, 64, 6, 1>, Retiled<Alone<Base>, 64, 16, 4 * row, 64, 16, 5, 1>>{};
  }
}

}  // namespace detail

/// The tuned Hopper kernels that read A and B in these orders.
template <Sm90Input Input, Order A, Order B>
using Sm90Kernels = decltype(detail::sm90_kernels<Input, A, B>());

}  // namespace tilework
