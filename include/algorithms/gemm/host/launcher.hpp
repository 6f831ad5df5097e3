// How a policy's kernel is described to the planner, and started.
#pragma once

#include "../common/second_kernel.hpp"
#include "../mma_sync/kernel.hpp"
#include "attempt.hpp"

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

template <class Work>
ScheduleSummary summarize(TileSpace const& space, int resident_blocks, int parts, Reduction reduction) {
  return Work(space, resident_blocks, parts, reduction).summary();
}

template <GemmTilingLike T>
constexpr GemmKernel describe_tiling(int generation, int threads, int shared_bytes) {
  using P = typename T::Policy;
  using Input = typename T::Input;
  constexpr bool sums_bytes = std::is_integral_v<Input> && sizeof(Input) == 1;
  return {.architecture = max(gemm_architecture<P>, T::Mma::Operation::architecture),
          .generation = generation,
          .type = ptx_name<Input>,
          .element_bytes = int(sizeof(Input)),
          .sum_bytes = int(sizeof(typename T::Sum)),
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
          .superseded = is_superseded<P>,
          .threads = threads,
          .persistent = T::persistent,
          .takes_splits = T::Schedule::takes_parts,
          .exact_depth = sums_bytes ? INT32_MAX / (std::is_signed_v<Input> ? 128 * 128 : 255 * 255) : 0,
          .schedule = T::Schedule::name,
          .summarize = &summarize<typename T::Work>};
}

template <class Sum, class File, class Call, class Work>
void start_finishing_elements(Call const& call, Work const& work, TileRuns tile, LaunchOptions const& options) {
  if constexpr (!is_gated<typename Call::functor_type>) {
    int const pieces = ceil_div(tile.run * tile.runs, element_threads * elements_per_thread);
    launch(finish_elements_kernel<Sum, Call, Work, File>, dim3(work.tiles(), pieces), element_threads, options, call,
           work, tile);
  }
}

/// Starts the second kernel of a parallel split.
template <class Call, class Work>
using StartSecond = void (*)(Call const&, Work const&, GemmKernel const&, LaunchOptions);

template <class Sum, class File, class Call, class Work>
void start_second_by_elements(Call const& call, Work const& work, GemmKernel const& first, LaunchOptions options) {
  bool const by_rows = first.order_c == Order::t;
  start_finishing_elements<Sum, File>(
      call, work, {by_rows ? first.block_n : first.block_m, by_rows ? first.block_m : first.block_n, by_rows}, options);
}

template <GemmTilingLike T, class File, class Call>
void start_second_by_tiles(Call const& call, typename T::Work const& work, GemmKernel const& /*first*/,
                           LaunchOptions options) {
  options.shared_bytes = T::Policy::Epilogue::template shared_bytes<T, typename Call::output_type>;
  launch(finish_tiles_kernel<T, Call, File>, work.tiles(), T::threads, options, call, work);
}

template <GemmTilingLike T, class File, class Call>
StartSecond<Call, typename T::Work> second_start() {
  if constexpr (is_elementwise<typename T::Policy::Epilogue>) {
    return start_second_by_elements<typename T::Sum, File>;
  } else {
    return start_second_by_tiles<T, File>;
  }
}

/// Starts a kernel whose tiling is fixed, and then any second kernel. `first` is the kernel itself if it takes only the
/// call and the work, or else a function that starts it. The tiling is no template argument, so that all kernels of a
/// list share this code.
template <class File, class Call, class Work, class First>
[[gnu::noinline]] void run_fixed(First* first, StartSecond<Call, Work> second, Call const& call, Attempt const& attempt,
                                 LaunchOptions const& options) {
  Work const work(attempt.space(), attempt.resident_blocks, attempt.parts, attempt.reduction);
  LaunchOptions own = options;
  own.shared_bytes = attempt.kernel.shared_bytes;
  own.cluster = attempt.kernel.cluster_m;
  if constexpr (std::is_same_v<First, void(Call, Work)>) {
    launch(first, work.blocks(), attempt.kernel.threads, own, call, work);
  } else {
    first(call, work, own);
  }
  if (attempt.is_split() && !attempt.is_serial()) second(call, work, attempt.kernel, options);
}

/// A policy's tiling `T`, its description, and the start of its kernel. The options of `run` have the stream and the
/// overlap. The Hopper kernels specialise this.
template <class P, class File>
struct GemmLauncher {
  using T = GemmTiling<P>;

  template <class Output>
  static constexpr GemmKernel describe() {
    return describe_tiling<T>(size_v<typename T::Mma::ThrID> == 1 ? 0 : T::Mma::Operation::architecture, T::threads,
                              T::template shared_bytes<Output>);
  }

  template <class Call>
  static void run(Call const& call, Attempt const& attempt, LaunchOptions const& options) {
    void (*const kernel)(Call, typename T::Work) = mma_sync_kernel<P, Call, File>;
    run_fixed<File>(kernel, second_start<T, File, Call>(), call, attempt, options);
  }
};

}  // namespace tilework::detail
