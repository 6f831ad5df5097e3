// The host's side of the GEMM: what a program includes to multiply matrices. Under a host compiler, include
// `simulator/simulator.hpp` first.
#pragma once

#include <array>

#include "default_kernels.hpp"
#include "launcher.hpp"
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

inline namespace TILEWORK_TARGET {

template <class List, class Input, class Output>
struct Descriptions;
template <class... P, class Input, class Output>
struct Descriptions<Kernels<P...>, Input, Output> {
  static_assert(sizeof...(P) > 0,
                "gemm: no kernel takes this input type on the build's targets; see the table in docs/gemm.md");
  static_assert((std::is_same_v<typename MMA_Traits<typename P::Operation>::ValTypeA, Input> && ...),
                "gemm: the policy's instruction takes another type than A and B have");
  static constexpr std::array<GemmKernel, sizeof...(P)> all = {GemmLauncher<P>::template describe<Output>()...};
};

template <GemmPolicyLike P, class Work>
void start_kernels(Work const& work, GemmDevice const& device, LaunchOptions const& options) {
  GemmLauncher<P>::start(work, device, options);
  if (work.split.parts == 1 || work.split.reduction == Reduction::serial) return;
  int const parts = ceil_div(P::block_m * P::block_n, reduction_threads * reduction_vector);
  launch(reduce_splits_kernel<P, Work>, dim3(work.tiles, parts), reduction_threads, options, work);
}

template <class... P, class Input, class Output, class Functor>
void run_attempt(Kernels<P...>, Attempt const& attempt, GemmArguments<Input, Output> p, Functor const& functor,
                 char* workspace, GemmDevice const& device, LaunchOptions const& options) {
  auto const take = [&workspace](double bytes) { return std::exchange(workspace, workspace + std::size_t(bytes)); };
  auto const tiles = unsigned(attempt.tiles());
  if (attempt.transposed) p = transposed(p);
  p.k = attempt.problem.a.columns;
  if (attempt.a) p.a = repack<Input>(*attempt.a, take(attempt.a_bytes()), options);
  if (attempt.b) p.b = repack<Input>(*attempt.b, take(attempt.b_bytes()), options);
  SplitK split{attempt.splits, attempt.serial ? Reduction::serial : Reduction::parallel, take(attempt.sums_bytes())};
  if (attempt.splits > 1 && attempt.serial) {
    split.turns = reinterpret_cast<int*>(workspace);
    launch(clear_turns_kernel<Input>, ceil_div(tiles, 256U), 256, LaunchOptions{0, options.stream}, split.turns, tiles);
  }
  bool const aligned = attempt.problem.c.starts_aligned(16 / int(sizeof(Output)));
  GemmWork<Input, Output, Functor> const work{p, functor, attempt.transposed, aligned, int(tiles), split};
  int index = 0;
  ((index++ == attempt.index ? start_kernels<P>(work, device, options) : void()), ...);
}

}  // namespace TILEWORK_TARGET
}  // namespace detail

inline namespace TILEWORK_TARGET {

// `List` is a parameter so that files with different targets, and so different default kernels, share no function.

/// The kernels of `Choice`, which is a policy, a list of `Kernels`, or `Derived` for the default ones.
template <class Input, class Output = Input, class Choice = Derived, class List = detail::ListOf<Choice, Input>>
std::span<GemmKernel const> describe_kernels() {
  return detail::Descriptions<List, Input, Output>::all;
}

/// What `launch_gemm` would do with the same arguments, and the workspace that it would use. It launches nothing.
template <class Choice = Derived, class Input, class Output, class List = detail::ListOf<Choice, Input>>
GemmPlan plan_gemm(GemmArguments<Input, Output> const& p, GemmOptions const& options = {}) {
  detail::GemmProblem const problem(p);
  detail::require_valid(options);
  GemmDevice const device = options.device ? *options.device : detail::current_device<List>();
  return detail::choose(describe_kernels<Input, Output, List>(), problem, device, options).describe(device);
}

/// Starts C = functor(alpha * A * B + beta * C) on the options' stream, and returns without waiting.
///
/// It picks the fastest of the kernels of `Choice` for the device and the shape, and repacks an operand whose order or
/// alignment that kernel cannot read. Bad arguments throw `std::invalid_argument` before anything is launched.
template <class Choice = Derived, class Input, class Output, GemmFunctor<GemmScalar<Input, Output>> Functor = Identity,
          class List = detail::ListOf<Choice, Input>>
void launch_gemm(GemmArguments<Input, Output> const& p, GemmOptions const& options = {}, Functor const& functor = {}) {
  detail::GemmProblem const problem(p);
  detail::require_valid(options);
  if (problem.c.empty()) return;
  GemmDevice const present = detail::current_device<List>();
  GemmDevice const device = options.device.value_or(present);
  detail::Attempt const attempt = detail::choose(describe_kernels<Input, Output, List>(), problem, device, options);
  if (!detail::may_run(*attempt.kernel, present, {})) detail::refuse_all({attempt.kernel, 1}, present, {});
  detail::StreamMemory own(options.workspace ? 0 : std::size_t(attempt.workspace_bytes()), options.stream);
  detail::run_attempt(List{}, attempt, p, functor,
                      static_cast<char*>(options.workspace ? options.workspace->data : own.get()), device,
                      LaunchOptions{0, options.stream, present.architecture >= 90});
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
