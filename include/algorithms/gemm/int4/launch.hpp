// The host call for int4 weights. Under a host compiler, include the simulator first.
#pragma once

#include "../fitted/launcher.hpp"
#include "../host/default_kernels.hpp"
#include "../host/step_checks.hpp"
#include "mma_sync_kernel.hpp"
#include "plan.hpp"
#include "wgmma_kernel.hpp"

namespace tilework {
namespace detail {

/// Under `nvcc -G` nothing is inlined, which the accumulator of the wgmma kernel needs.
#if defined(__CUDACC_DEBUG__)
constexpr bool int4_prefers_wgmma = false;
#else
constexpr bool int4_prefers_wgmma = has_target(90, 90);
#endif

/// The host cannot tell sm_90 from sm_90a as it compiles, so `native` has both kinds there, and each target compiles
/// the bodies of one.
template <Int4Kernels Kernels>
constexpr bool has_int4_wgmma = Kernels == Int4Kernels::wgmma || (Kernels == Int4Kernels::native && int4_prefers_wgmma);

template <Int4Kernels Kernels, class Arguments, class Functor>
Int4Planner int4_planner(Arguments const& p, GemmOptions const& options, Functor const& functor,
                         GemmDevice const& device) {
  require_functor<Functor, float>();
  bool const wgmma = has_int4_wgmma<Kernels> && device.has_wgmma;
  return {p, options, functor, device, Kernels != Int4Kernels::wgmma && !wgmma, wgmma};
}

template <Int4Input Input, class File, class Call>
void run_int4_wgmma(Call const& call, Int4Planner const& planner, Int4Choice const& choice,
                    LaunchOptions const& options) {
  Fit const& fit = choice.fit;
  auto const& p = call.product;
  ClusterWorkList const work = fit.work(choice.space(planner.problem()));
  LaunchOptions own = options;
  own.shared_bytes = choice.shared_bytes();
  own.cluster_z = fit.cluster.depth;
  std::array const kernels{int4_wgmma_kernel<Int4Form<Input, Int4Build::light>, Call, File>,
                           int4_wgmma_kernel<Int4Form<Input, Int4Build::slim>, Call, File>,
                           int4_wgmma_kernel<Int4Form<Input, Int4Build::wide>, Call, File>,
                           int4_wgmma_kernel<Int4Form<Input, Int4Build::tall>, Call, File>};
  launch(kernels[int(choice.build)], work.grid(), int4_threads(choice.build, fit.tile.consumers()), own, call, work,
         fit.tile, Int4Source{planner.view(), choice.stage(planner.problem()), fit.a},
         fitted_source<true>(p.b, p.n, p.k, 1, fit.tile.width, fit.b), fitted_store(call, fit.tile));
  if (fit.parts > 1 && fit.reduction == Reduction::parallel)
    start_finishing_elements<float, File>(call, work, {fit.tile.width, fit.tile.rows(), true}, options);
}

template <Int4Input Input, bool IsSuperseded, class File, int Index = 0, class Call>
void run_int4_sync(Call const& call, Int4Planner const& planner, Int4Choice const& choice,
                   LaunchOptions const& options) {
  if constexpr (Index + 1 < int(std::size(int4_sync_tiles))) {
    if (choice.sync != Index)
      return run_int4_sync<Input, IsSuperseded, File, Index + 1>(call, planner, choice, options);
  }
  constexpr Int4SyncTile tile = int4_sync_tiles[Index];
  using Policy = Int4SyncPolicy<Input, tile.tokens, tile.stages, tile.blocks>;
  using T = Int4SyncTiling<std::conditional_t<IsSuperseded, Superseded<Policy>, Policy>>;
  typename T::Work const work(choice.space(planner.problem()), INT32_MAX, choice.fit.parts, choice.fit.reduction);
  LaunchOptions own = options;
  own.shared_bytes = choice.shared_bytes();
  launch(int4_sync_kernel<T, Call, File>, work.blocks(), T::threads, own, call, work, planner.view());
  if (choice.fit.parts > 1 && choice.fit.reduction == Reduction::parallel)
    start_finishing_elements<float, File>(call, work, {int4_sync_rows, tile.tokens, false}, options);
}

template <Int4Kernels Kernels, class File, Int4Input Input, class Output, class Functor>
void run_int4(Int4GemmArguments<Input, Output> const& p, Functor const& functor, Int4Planner const& planner,
              Int4Choice const& choice, char* workspace, LaunchOptions const& options) {
  GemmArguments<Input, Output> product = as_gemm(p);
  product.k = planner.problem().depth;
  if (planner.repacking()) product.a = repack<Input, File>(*planner.repacking(), workspace, options);
  GemmCall<Input, Output, Functor> const call{
      transposed(product), functor, true, planner.operands().c.starts_aligned(16 / int(sizeof(Output))),
      prepare_partial_sums<File>(choice.slots(), choice.slot_bytes(), workspace + planner.repacked_bytes(),
                                 options.stream)};
  if constexpr (has_int4_wgmma<Kernels>) {
    if (choice.uses_wgmma()) return run_int4_wgmma<Input, File>(call, planner, choice, options);
  }
  if constexpr (Kernels != Int4Kernels::wgmma)
    run_int4_sync<Input, has_int4_wgmma<Kernels>, File>(call, planner, choice, options);
}

}  // namespace detail

/// What `launch_int4_gemm` would do with the same arguments, and the workspace that it would use. It launches nothing.
template <Int4Kernels Kernels = Int4Kernels::native, Int4Input Input, class Output, class Functor = Identity,
          class File = detail::ThisFile>
Int4GemmPlan plan_int4_gemm(Int4GemmArguments<Input, Output> const& p, GemmOptions const& options = {},
                            Functor const& functor = {}) {
  auto const planner =
      detail::int4_planner<Kernels>(p, options, functor, options.device ? *options.device : describe_device<File>());
  return planner.describe(planner.best());
}

/// Copies of the options, each with one `kernel` and `splits` that the call could use, in the order of their estimates.
template <Int4Kernels Kernels = Int4Kernels::native, Int4Input Input, class Output, class Functor = Identity,
          class File = detail::ThisFile>
std::vector<GemmOptions> int4_gemm_alternatives(Int4GemmArguments<Input, Output> const& p,
                                                GemmOptions const& options = {}, Functor const& functor = {}) {
  auto const planner =
      detail::int4_planner<Kernels>(p, options, functor, options.device ? *options.device : describe_device<File>());
  std::vector<GemmOptions> all;
  for (detail::Int4Choice const& choice : planner.choices()) all.push_back(planner.options_for(choice));
  return all;
}

/// Starts C = functor(alpha * A * Wᵀ + beta * C) on the options' stream, and returns without waiting. The options and
/// functors are those of `launch_gemm`. Bad arguments throw `std::invalid_argument` before anything is launched.
template <Int4Kernels Kernels = Int4Kernels::native, Int4Input Input, class Output, class Functor = Identity,
          class File = detail::ThisFile>
void launch_int4_gemm(Int4GemmArguments<Input, Output> const& p, GemmOptions const& options = {},
                      Functor const& functor = {}) {
  GemmDevice const present = describe_device<File>();
  GemmDevice device = options.device.value_or(present);
  device.has_memory_pools = device.has_memory_pools && present.has_memory_pools;
  auto const planner = detail::int4_planner<Kernels>(p, options, functor, device);
  planner.operands().require_separate_c();
  if (planner.operands().c.empty()) return;
  detail::Int4Choice const choice = planner.best();
  KernelRecord const record{.architecture = choice.uses_wgmma() ? 90 : 80,
                            .uses_wgmma = choice.uses_wgmma(),
                            .shared_bytes = choice.shared_bytes()};
  if (!record.runs_on(present)) detail::refuse_int4(planner.describe(choice).name + " " + record.needs(present));
  if (Kernels == Int4Kernels::native && detail::int4_prefers_wgmma && present.has_wgmma && !choice.uses_wgmma())
    detail::refuse_int4("for sm_90a the mma.sync kernels are compiled only by launch_int4_gemm<Int4Kernels::mma_sync>");
  detail::StepChecks{planner.operands()}(functor);
  StreamMemory own(options.workspace ? 0 : planner.workspace_bytes(choice), options.stream);
  detail::run_int4<Kernels, File>(p, functor, planner, choice,
                                  static_cast<char*>(options.workspace ? options.workspace->data : own.get()),
                                  {.stream = options.stream, .overlap = present.architecture >= 90});
}

}  // namespace tilework
