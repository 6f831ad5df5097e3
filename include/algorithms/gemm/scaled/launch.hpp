// The host call of the scaled fp8 GEMM, and its kernels. Under a host compiler, include the simulator first.
#pragma once

#include "../fitted/launcher.hpp"
#include "../host/launch.hpp"
#include "checks.hpp"
#include "form.hpp"
#include "mma_sync.hpp"

namespace tilework {

/// The instruction whose kernels a scaled call compiles.
enum class Fp8Instruction {
  newest,    ///< the best of each of the build's targets; in the simulator, wgmma
  wgmma,     ///< for sm_90a
  mma_sync,  ///< from sm_89 on
};

namespace detail {

template <class InputA, class InputB, Promotion How, Build Kind, class File>
struct GemmLauncher<ScaledForm<InputA, InputB, How, Kind>, File> {
  using T = ScaledForm<InputA, InputB, How, Kind>;

  template <class Output>
  static constexpr GemmKernel describe() {
    return describe_form<T>(ptx_name<InputA>, Order::t, Order::n);
  }

  template <class Call>
  static void run(Call const& call, Attempt const& attempt, LaunchOptions const& options) {
    run_fitted<File, true, true, Call>(fitted_kernel<T, Call, File>, call, attempt, options);
  }
};

template <class A, class B, ScalesLike S, Build Kind>
using SwappedForm = ScaledForm<A, B, std::is_same_v<S, BlockScales> ? Promotion::by_columns : Promotion::plain, Kind>;

template <Fp8Instruction Instruction, class A, class B, class S>
auto scaled_kernels() {
  using Swapped =
      Kernels<SwappedForm<A, B, S, Build::wide>, SwappedForm<A, B, S, Build::tall>, SwappedForm<A, B, S, Build::light>>;
  using ByRows =
      Kernels<ScaledForm<A, B, Promotion::by_rows, Build::wide>, ScaledForm<A, B, Promotion::by_rows, Build::tall>>;
  using Wgmma = decltype(joined(Swapped{}, std::conditional_t<std::is_same_v<S, BlockScales>, ByRows, Kernels<>>{}));
  // From sm_90 to sm_11x, mma.sync first widens fp8 to halves, and those need the registers of half the sums.
  constexpr bool widens = has_target(90, 119) && !has_target(89, 89) && !has_target(120, 10000);
  using Large = ScaledPolicy<A, B, S, 128, widens ? 64 : 128, widens ? 32 : 64, 32, widens ? 4 : 3, 1>;
  using MmaSync = Kernels<Large, ScaledPolicy<A, B, S, 32, 64, 16, 32, 4, 2>>;
#if defined(__CUDA_ARCH_LIST__)
  using Newest = decltype(joined(OnTargets<90, 90, Wgmma>{}, OnTargets<89, 10000, decltype(superseded(MmaSync{}))>{}));
  static_assert(has_target(89, 10000) || sizeof(A) == 0, "scaled gemm: fp8 needs a target of sm_89 or later");
#else
  using Newest = Wgmma;
#endif
  return std::conditional_t<Instruction == Fp8Instruction::newest, Newest,
                            std::conditional_t<Instruction == Fp8Instruction::wgmma, Wgmma, MmaSync>>{};
}

template <Fp8Instruction Instruction, class A, class B, class S>
using ScaledKernels = decltype(scaled_kernels<Instruction, A, B, S>());

}  // namespace detail

/// What `launch_scaled_gemm` would do with the same arguments, and the workspace that it would use. It launches
/// nothing.
template <Fp8Instruction Instruction = Fp8Instruction::newest, Fp8 A, class Output, Fp8 B, ScalesLike S,
          class Functor = Identity, class File = detail::ThisFile>
GemmPlan plan_scaled_gemm(GemmArguments<A, Output, B> const& p, S const& /*scales*/, GemmOptions const& options = {},
                          Functor const& functor = {}) {
  return plan_gemm<detail::ScaledKernels<Instruction, A, B, S>, A, Output, Functor, File>(detail::with_one_type(p),
                                                                                          options, functor);
}

/// The options of each way to run a scaled product, as `gemm_alternatives` gives them.
template <Fp8Instruction Instruction = Fp8Instruction::newest, Fp8 A, class Output, Fp8 B, ScalesLike S,
          class Functor = Identity, class File = detail::ThisFile>
std::vector<GemmOptions> scaled_gemm_alternatives(GemmArguments<A, Output, B> const& p, S const& /*scales*/,
                                                  GemmOptions const& options = {}, Functor const& functor = {}) {
  return gemm_alternatives<detail::ScaledKernels<Instruction, A, B, S>, A, Output, Functor, File>(
      detail::with_one_type(p), options, functor);
}

/// Starts C = functor(alpha * A * B + beta * C), where each element of A and B counts times its scale. The sums of each
/// 128 of K are added in `float`. All else is as in `launch_gemm`.
template <Fp8Instruction Instruction = Fp8Instruction::newest, Fp8 A, class Output, Fp8 B, ScalesLike S,
          class Functor = Identity, class File = detail::ThisFile>
void launch_scaled_gemm(GemmArguments<A, Output, B> const& p, S const& scales, GemmOptions const& options = {},
                        Functor const& functor = {}) {
  using List = detail::ScaledKernels<Instruction, A, B, S>;
  auto const bytes = detail::with_one_type(p);
  detail::GemmProblem const problem(bytes, functor);
  auto const choose = [&](GemmDevice const& device) {
    return detail::remembered_choice(describe_kernels<A, Output, List, File>(), problem, device, options);
  };
  detail::start_gemm<List, File>(problem, bytes, options, functor, choose, detail::call_scales(scales, problem));
}

}  // namespace tilework
