// The host's side of the Hopper GEMM, and its tuned kernels. `launch.hpp` includes this for a build that targets sm_90.
#pragma once

#include "../launcher.hpp"
#include "kernel.hpp"

namespace tilework {
namespace detail {
inline namespace TILEWORK_TARGET {

template <Sm90PolicyLike P>
struct GemmLauncher<P> {
  using T = Sm90Tiling<P>;

  template <class Output>
  static constexpr GemmKernel describe() {
    GemmKernel kernel = describe_policy<P>(90, int(sizeof(Sm90Storage<T, Output>)));
    kernel.uses_wgmma = true;
    return kernel;
  }

  template <class Input, class Output, class Functor>
  static void start(GemmWork<Input, Output, Functor> const& work, GemmDevice const& device, LaunchOptions options) {
    using Stored = TmaEpilogue<T, Output>;
    auto const& p = work.product;
    auto const operand = [&]<class Operand>(Operand, Matrix<Input const> const& matrix, int rows) {
      auto const share = composition(typename Operand::Shared{}, typename Operand::Share{});
      return map_of<Operand::along_k>(typename Operand::Load{}, matrix, rows, p.k, p.batches, share, p.k > 0);
    };
    Sm90Maps const maps{operand(typename T::A{}, p.a, p.m), operand(typename T::B{}, p.b, p.n), [&] {
                          if constexpr (Stored::applies) {
                            return map_of<true>(SM90_TMA_STORE{}, p.c, p.m, p.n, p.batches, typename Stored::Staged{},
                                                Stored::can_store(work));
                          } else {
                            return 0;
                          }
                        }()};
    int const resident = most(device.multiprocessors * P::blocks_per_multiprocessor / P::cluster_m, 1) * P::cluster_m;
    options.shared_bytes = sizeof(Sm90Storage<T, Output>);
    options.cluster = P::cluster_m;
    launch(sm90_gemm_kernel<P, Bare<decltype(work)>, Bare<decltype(maps)>>,
           dim3(work.split.parts == 1 ? least(work.tiles, resident) : work.tiles, work.split.parts),
           T::threads + warpgroup_size, options, work, maps);
  }

 private:
  /// A map that the kernel does not use stays empty, since its matrix may be one that TMA cannot address.
  template <bool SecondContiguous, class Op, class Element, class Shared>
  static auto map_of(Op op, Matrix<Element> const& matrix, int rows, int columns, int batches, Shared const& shared,
                     bool used) {
    bool const batched = batches > 1 && matrix.batch_stride != 0;
    auto const stride = select<int(!SecondContiguous), int(SecondContiguous)>(make_stride(matrix.leading, _1{}));
    Tensor global = make_tensor(matrix.data, make_shape(rows, columns, batched ? batches : 1),
                                append(stride, batched ? matrix.batch_stride : matrix.leading));
    return used ? make_tma_copy(op, global, shared) : decltype(make_tma_copy(op, global, shared)){};
  }
};

}  // namespace TILEWORK_TARGET

/// `Base` without a cluster.
template <class Base>
struct Alone : Base {
  static constexpr int cluster_m = 1;
};

template <class Input, Order A, Order B>
auto sm90_kernels() {
  using Base = Sm90Policy<Input, A, B>;
  constexpr int line = Base::block_k;
  if constexpr (Base::order_a != A || Base::order_b != B) {
    return Kernels<>{};
  } else {
    return Kernels<
        Base, Retiled<Base, 256, 128, line, 128, 128, 4, 1>, Retiled<Alone<Base>, 64, 128, line, 64, 128, 8, 1>,
        Retiled<Alone<Base>, 64, 64, 2 * line, 64, 64, 6, 1>, Retiled<Alone<Base>, 64, 16, 4 * line, 64, 16, 5, 1>>{};
  }
}

}  // namespace detail

/// The tuned Hopper kernels that read A and B in these orders.
template <Sm90Input Input, Order A, Order B>
using Sm90Kernels = decltype(detail::sm90_kernels<Input, A, B>());

}  // namespace tilework
