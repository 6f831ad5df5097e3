// How a policy's kernel is described to the planner, and started.
#pragma once

#include "description.hpp"
#include "kernel.hpp"

namespace tilework::detail {

template <class T>
constexpr char const* ptx_name = std::is_same_v<T, half_t>         ? "f16"
                                 : std::is_same_v<T, bfloat16_t>   ? "bf16"
                                 : std::is_same_v<T, tfloat32_t>   ? "tf32"
                                 : std::is_same_v<T, float>        ? "f32"
                                 : std::is_same_v<T, double>       ? "f64"
                                 : std::is_same_v<T, float_e4m3_t> ? "e4m3"
                                 : std::is_same_v<T, float_e5m2_t> ? "e5m2"
                                 : std::is_same_v<T, std::int8_t>  ? "s8"
                                                                   : TypeName<T>::text;

template <GemmPolicyLike P>
constexpr GemmKernel describe_policy(int generation, int shared_bytes) {
  using Traits = MMA_Traits<typename P::Operation>;
  return {.architecture = gemm_architecture<P>,
          .generation = generation,
          .type = ptx_name<typename Traits::ValTypeA>,
          .element_bytes = int(sizeof(typename Traits::ValTypeA)),
          .sum_bytes = int(sizeof(typename Traits::ValTypeC)),
          .order_a = P::order_a,
          .order_b = P::order_b,
          .order_c = P::order_c,
          .block_m = P::block_m,
          .block_n = P::block_n,
          .block_k = P::block_k,
          .warp_m = P::warp_m,
          .warp_n = P::warp_n,
          .stages = P::stages,
          .alignment = P::alignment,
          .blocks_per_multiprocessor = P::blocks_per_multiprocessor,
          .cluster_m = cluster_of<P>,
          .shared_bytes = shared_bytes,
          .superseded = is_superseded<P>};
}

inline namespace TILEWORK_TARGET {

/// A policy with another kernel than `gemm_kernel` specialises this.
template <GemmPolicyLike P>
struct GemmLauncher {
  using T = GemmTiling<P>;

  template <class Output>
  static constexpr GemmKernel describe() {
    return describe_policy<P>(size_v<typename T::Mma::ThrID> == 1 ? 0 : P::Operation::architecture,
                              T::template shared_bytes<Output>);
  }

  template <class Input, class Output, class Functor>
  static void start(GemmWork<Input, Output, Functor> const& work, GemmDevice const& /*device*/, LaunchOptions options) {
    options.shared_bytes = T::template shared_bytes<Output>;
    launch(gemm_kernel<P, GemmWork<Input, Output, Functor>>, dim3(work.tiles, work.split.parts), T::threads, options,
           work);
  }
};

}  // namespace TILEWORK_TARGET
}  // namespace tilework::detail
