// The host call. Under a host compiler, include the simulator first.
#pragma once

#include <array>

#include "../../runtime/workspace.hpp"
#include "alternatives.hpp"
#include "default_kernels.hpp"
#include "launcher.hpp"
#include "recent_plans.hpp"
#include "step_checks.hpp"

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

template <std::size_t Count>
constexpr std::array<GemmKernel, Count> with_unique_names(std::array<GemmKernel, Count> kernels) {
  for (std::size_t i = 0; i < Count; ++i) {
    for (std::size_t earlier = 0; earlier < i; ++earlier)
      kernels[i].namesakes += int(kernels[i].is_namesake_of(kernels[earlier]));
  }
  return kernels;
}

template <class List, class Input, class Output, class File>
struct Descriptions;
template <class... P, class Input, class Output, class File>
struct Descriptions<Kernels<P...>, Input, Output, File> {
  static_assert(sizeof...(P) > 0,
                "gemm: no kernel takes this input type on the build's targets; see the table in docs/gemm.md");
  static_assert((std::is_same_v<typename GemmLauncher<P, File>::T::Input, Input> && ...),
                "gemm: the policy's instruction takes another type than A and B have");
  static constexpr auto all =
      with_unique_names(std::array<GemmKernel, sizeof...(P)>{GemmLauncher<P, File>::template describe<Output>()...});
};

template <class File, class... P, class Input, class Output, class Functor, class... Extras>
void run_attempt(Kernels<P...>, Attempt const& attempt, GemmArguments<Input, Output> p, Functor const& functor,
                 char* workspace, LaunchOptions const& options, Extras const&... extras) {
  auto const take = [&workspace](double bytes) { return std::exchange(workspace, workspace + std::size_t(bytes)); };
  if (attempt.transposed) p = transposed(p);
  p.k = attempt.problem.a.columns;
  if (attempt.a) p.a = repack<Input, File>(*attempt.a, take(attempt.a_bytes()), options);
  if (attempt.b) p.b = repack<Input, File>(*attempt.b, take(attempt.b_bytes()), options);
  CallWith<GemmCall<Input, Output, Functor>, Extras...> const call{
      {p, functor, attempt.transposed, attempt.problem.c.starts_aligned(16 / int(sizeof(Output))),
       prepare_partial_sums<File>(attempt.summary, attempt.tile_bytes(), workspace, options.stream)},
      extras...};
  int index = 0;
  ((index++ == attempt.index ? GemmLauncher<P, File>::run(call, attempt, options) : void()), ...);
}

/// Starts a problem whose operands have been tested. `choose(device)` gives the attempt, and `extras` join its call.
template <class List, class File, class Input, class Output, class Functor, std::invocable<GemmDevice const&> Choose,
          class... Extras>
void start_gemm(GemmProblem const& problem, GemmArguments<Input, Output> const& p, GemmOptions const& options,
                Functor const& functor, Choose const& choose, Extras const&... extras) {
  require_functor<Functor, GemmScalar<Input, Output>>();
  problem.require_separate_c();
  require_valid(options);
  if (problem.c.empty()) return;
  GemmDevice const present = describe_device<File>();
  GemmDevice device = options.device.value_or(present);
  device.has_memory_pools = device.has_memory_pools && present.has_memory_pools;
  Attempt const attempt = choose(device);
  if (!may_run(attempt.kernel, present, {})) refuse_all({&attempt.kernel, 1}, present, {});
  StepChecks{problem}(functor);
  StreamMemory own(options.workspace ? 0 : std::size_t(attempt.workspace_bytes()), options.stream);
  run_attempt<File>(List{}, attempt, p, functor,
                    static_cast<char*>(options.workspace ? options.workspace->data : own.get()),
                    {.stream = options.stream, .overlap = present.architecture >= 90}, extras...);
}

}  // namespace detail

/// The kernels of `Choice`, which is a policy, a list of `Kernels`, or `Derived` for the default ones.
template <class Input, class Output = Input, class Choice = Derived, class File = detail::ThisFile>
std::span<GemmKernel const> describe_kernels() {
  return detail::Descriptions<detail::ListOf<Choice, Input>, Input, Output, File>::all;
}

/// What `launch_gemm` would do with the same arguments, and the workspace that it would use. It launches nothing.
template <class Choice = Derived, class Input, class Output, class Functor = Identity, class File = detail::ThisFile>
GemmPlan plan_gemm(GemmArguments<Input, Output> const& p, GemmOptions const& options = {},
                   Functor const& functor = {}) {
  detail::require_functor<Functor, GemmScalar<Input, Output>>();
  detail::GemmProblem const problem(p, functor);
  detail::require_valid(options);
  GemmDevice const device = options.device ? *options.device : describe_device<File>();
  return detail::remembered_choice(describe_kernels<Input, Output, Choice, File>(), problem, device, options)
      .describe(device);
}

/// Copies of the options, each with one `kernel` and `splits` that the call could use, in the order of their estimates.
/// To tune a shape, time the first few dozen and keep the fastest.
template <class Choice = Derived, class Input, class Output, class Functor = Identity, class File = detail::ThisFile>
std::vector<GemmOptions> gemm_alternatives(GemmArguments<Input, Output> const& p, GemmOptions const& options = {},
                                           Functor const& functor = {}) {
  detail::require_functor<Functor, GemmScalar<Input, Output>>();
  detail::GemmProblem const problem(p, functor);
  detail::require_valid(options);
  GemmDevice const device = options.device ? *options.device : describe_device<File>();
  return detail::alternatives(describe_kernels<Input, Output, Choice, File>(), problem, device, options);
}

/// Starts C = functor(alpha * A * B + beta * C) on the options' stream, and returns without waiting.
///
/// It picks the fastest of the kernels of `Choice` for the device and the shape, and repacks an operand whose order or
/// alignment that kernel cannot read. Bad arguments throw `std::invalid_argument` before anything is launched.
template <class Choice = Derived, class Input, class Output, class Functor = Identity, class File = detail::ThisFile>
void launch_gemm(GemmArguments<Input, Output> const& p, GemmOptions const& options = {}, Functor const& functor = {}) {
  detail::GemmProblem const problem(p, functor);
  detail::start_gemm<detail::ListOf<Choice, Input>, File>(problem, p, options, functor, [&](GemmDevice const& device) {
    return detail::remembered_choice(describe_kernels<Input, Output, Choice, File>(), problem, device, options);
  });
}

}  // namespace tilework
