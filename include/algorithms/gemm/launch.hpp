// The host's side of the GEMM: what a program includes to multiply matrices. Under a host compiler, include
// `simulator/simulator.hpp` first.
#pragma once

#include <array>

#include "default_kernels.hpp"
#include "kernel.hpp"
#include "plan.hpp"
#include "runtime.hpp"

namespace tilework {
namespace detail {

template <class Choice, class Input>
struct KernelList {
  using type = Kernels<Choice>;
};
template <class... Policies, class Input>
struct KernelList<Kernels<Policies...>, Input> {
  using type = Kernels<Policies...>;
};
template <class Input>
struct KernelList<Derived, Input> {
  using type = DefaultKernels<Input>;
};

template <class Choice, class Input>
using ListOf = typename KernelList<Choice, Input>::type;

template <class T>
constexpr char const* ptx_name = std::is_same_v<T, half_t>        ? "f16"
                                 : std::is_same_v<T, bfloat16_t>  ? "bf16"
                                 : std::is_same_v<T, tfloat32_t>  ? "tf32"
                                 : std::is_same_v<T, float>       ? "f32"
                                 : std::is_same_v<T, double>      ? "f64"
                                 : std::is_same_v<T, std::int8_t> ? "s8"
                                                                  : TypeName<T>::text;

template <GemmPolicyLike P, class Input, class Output>
constexpr GemmKernel describe_kernel() {
  using T = GemmTiling<P>;
  static_assert(std::is_same_v<typename T::Input, Input>,
                "gemm: the policy's instruction takes another type than A and B have");
  return {gemm_architecture<P>,
          size_v<typename T::Mma::ThrID> == 1 ? 0 : P::Operation::architecture,
          ptx_name<Input>,
          int(sizeof(Input)),
          int(sizeof(typename T::Sum)),
          P::order_a,
          P::order_b,
          P::order_c,
          P::block_m,
          P::block_n,
          P::block_k,
          P::warp_m,
          P::warp_n,
          P::stages,
          P::alignment,
          P::blocks_per_multiprocessor,
          T::template shared_bytes<Output>};
}

template <class List, class Input, class Output>
struct Descriptions;
template <class... P, class Input, class Output>
struct Descriptions<Kernels<P...>, Input, Output> {
  static constexpr std::array<GemmKernel, sizeof...(P)> all = {describe_kernel<P, Input, Output>()...};
};

inline namespace TILEWORK_TARGET {

template <GemmPolicyLike P, class Work>
void start_kernels(Work const& work, int shared_bytes, LaunchOptions const& options) {
  launch(gemm_kernel<P, Work>, dim3(work.tiles, work.split.parts), GemmTiling<P>::threads,
         LaunchOptions{std::size_t(shared_bytes), options.stream, options.overlap}, work);
  if (work.split.parts == 1 || work.split.reduction == Reduction::serial) return;
  int const parts = ceil_div(P::block_m * P::block_n, reduction_threads * reduction_vector);
  launch(reduce_splits_kernel<P, Work>, dim3(work.tiles, parts), reduction_threads, options, work);
}

template <class... P, class Input, class Output, class Functor>
void run_attempt(Kernels<P...>, Attempt const& attempt, GemmArguments<Input, Output> p, Functor const& functor,
                 char* workspace, GemmDevice const& device, cudaStream_t stream) {
  LaunchOptions const options{0, stream, device.architecture >= 90};
  auto const take = [&workspace](double bytes) { return std::exchange(workspace, workspace + std::size_t(bytes)); };
  auto const tiles = unsigned(attempt.tiles());
  if (attempt.transposed) p = transposed(p);
  p.k = attempt.problem.a.columns;
  if (attempt.a) p.a = repack<Input>(*attempt.a, take(attempt.a_bytes()), options);
  if (attempt.b) p.b = repack<Input>(*attempt.b, take(attempt.b_bytes()), options);
  SplitK split{attempt.splits, attempt.serial ? Reduction::serial : Reduction::parallel, take(attempt.sums_bytes())};
  if (attempt.splits > 1 && attempt.serial) {
    split.turns = reinterpret_cast<int*>(workspace);
    launch(clear_turns_kernel<unsigned>, ceil_div(tiles, 256U), 256, LaunchOptions{0, stream}, split.turns, tiles);
  }
  bool const aligned = attempt.problem.c.starts_aligned(16 / int(sizeof(Output)));
  GemmWork<Input, Output, Functor> const work{p, functor, attempt.transposed, aligned, int(tiles), split};
  int index = 0;
  ((index++ == attempt.index ? start_kernels<P>(work, attempt.kernel->shared_bytes, options) : void()), ...);
}

}  // namespace TILEWORK_TARGET
}  // namespace detail

/// The kernels of `Choice`, which is a policy, a list of `Kernels`, or `Derived` for the default ones.
template <class Input, class Output = Input, class Choice = Derived>
std::span<GemmKernel const> describe_kernels() {
  return detail::Descriptions<detail::ListOf<Choice, Input>, Input, Output>::all;
}

inline namespace TILEWORK_TARGET {

/// What `launch_gemm` would do with the same arguments, and the workspace that it would use. It launches nothing.
template <class Choice = Derived, class Input, class Output>
GemmPlan plan_gemm(GemmArguments<Input, Output> const& p, GemmOptions const& options = {}) {
  detail::GemmProblem const problem(p);
  detail::require_valid(options);
  GemmDevice const device = options.device ? *options.device : detail::current_device<detail::ListOf<Choice, Input>>();
  return detail::choose(describe_kernels<Input, Output, Choice>(), problem, device, options).describe(device);
}

/// Starts C = functor(alpha * A * B + beta * C) on the options' stream, and returns without waiting.
///
/// It picks the fastest of the kernels of `Choice` for the device and the shape, and repacks an operand whose order or
/// alignment that kernel cannot read. Bad arguments throw `std::invalid_argument` before anything is launched.
template <class Choice = Derived, class Input, class Output, GemmFunctor<GemmScalar<Input, Output>> Functor = Identity>
void launch_gemm(GemmArguments<Input, Output> const& p, GemmOptions const& options = {}, Functor const& functor = {}) {
  detail::GemmProblem const problem(p);
  detail::require_valid(options);
  if (problem.c.empty()) return;
  GemmDevice const device = options.device ? *options.device : detail::current_device<detail::ListOf<Choice, Input>>();
  detail::Attempt const attempt = detail::choose(describe_kernels<Input, Output, Choice>(), problem, device, options);
  detail::StreamMemory own(options.workspace ? 0 : std::size_t(attempt.workspace_bytes()), options.stream);
  detail::run_attempt(detail::ListOf<Choice, Input>{}, attempt, p, functor,
                      static_cast<char*>(options.workspace ? options.workspace->data : own.get()), device,
                      options.stream);
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
