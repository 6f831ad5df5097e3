// The host call of the grouped GEMM, and its kernels. Under a host compiler, include the simulator first.
#pragma once

#include "../scaled/launch.hpp"
#include "form.hpp"
#include "list_checks.hpp"
#include "plan.hpp"

namespace tilework {

/// An output type of a grouped product.
template <class Output>
concept GroupedOutput = FittedInput<Output>;

namespace detail {

/// `rows` is the caller's A.
template <class Input>
[[gnu::noinline]] GroupSource<sizeof(Input)> group_source(Matrix<Input const> const& matrix, int rows, int depth,
                                                          int tile_rows, bool gathers) {
  using Source = GroupSource<sizeof(Input)>;
  Source source{{{}, {}, rows, tile_rows, tile_rows, 0, false, false},
                {},
                Divisor(round_up(ceil_div(tile_rows, Source::most_boxes), 8)),
                !gathers};
  for (int box = 0; box * source.grain < tile_rows && depth > 0; ++box) {
    source.boxes[box] = box > 0 && gathers
                            ? source.boxes[0]
                            : map_of_runs(matrix.data, depth, gathers ? 1 : rows, 1, matrix.leading, 0, Source::depth,
                                          min((box + 1) * source.grain, tile_rows), sizeof(Input));
  }
  return source;
}

template <class Dense, class File>
struct GemmLauncher<GroupedForm<Dense>, File> {
  using T = GroupedForm<Dense>;
  static constexpr bool weights_along_k = std::is_same_v<typename T::A, SizedSource<true, sizeof(typename T::Input)>>;

  template <class Output>
  static constexpr GemmKernel describe() {
    return describe_form<T>(ptx_name<typename T::Input>, weights_along_k ? Order::t : Order::n, Order::n);
  }

  template <class Call>
  static void run(Call const& call, Attempt const& attempt, LaunchOptions const& options) {
    Fit const& fit = *attempt.fit;
    auto const& p = call.product;
    TileSpace space = attempt.space();
    space.batches = call.groups;
    GroupWorkList const work(space, call.sizes, call.cumulative, fit.resident_clusters, fit.tile.table_offset());
    launch(fitted_kernel<T, Call, File>, work.grid(), T::threads, fitted_options(fit, options), call, work, fit.tile,
           fitted_source<weights_along_k>(p.a, p.m, p.k, call.groups, fit.tile.rows(), fit.a),
           group_source(p.b, p.n, p.k, fit.tile.width, call.gather.indices != nullptr),
           call.scatter.indices != nullptr ? ChunkStore{} : fitted_store(call, fit.tile));
  }
};

template <class Input, Order B>
using GroupedKernels = Kernels<GroupedForm<FittedForm<Input, B == Order::n, true, Build::wide>>,
                               GroupedForm<FittedForm<Input, B == Order::n, true, Build::tall, 128>>>;
template <class A, class B, class S>
using ScaledGroupedKernels =
    Kernels<GroupedForm<SwappedForm<A, B, S, Build::wide>>, GroupedForm<SwappedForm<A, B, S, Build::tall>>>;

template <class List, class File, class Input, class Output, class Functor>
GemmPlan plan_grouped(GemmArguments<Input, Output> const& p, RowGroups const& groups, GemmOptions const& options,
                      Functor const& functor) {
  GemmProblem const problem = grouped_problem(p, groups, functor);
  require_valid(options);
  GemmDevice const device = options.device ? *options.device : describe_device<File>();
  return choose_grouped(describe_kernels<Input, Output, List, File>(), problem, groups.gather.indices != nullptr,
                        device, options)
      .describe(device);
}

inline void require_scales_of_each_group(Scales const& of_b, GemmProblem const& problem) {
  if (problem.b.batches > 1 && !problem.b.empty() && of_b.batch_stride == 0 && (of_b.rows > 1 || of_b.columns > 1))
    refuse_gemm("the scales of B have the batch_stride 0, but it must lead from one group's scales to the next");
}

template <class List, class File, class Input, class Output, class Functor, ScalesLike... S>
void start_grouped(GemmArguments<Input, Output> const& p, RowGroups const& groups, GemmOptions const& options,
                   Functor const& functor, S const&... scales) {
  GemmProblem const problem = grouped_problem(p, groups, functor);
  (require_scales_of_each_group(scales.b, problem), ...);
  auto const choose = [&](GemmDevice const& device) {
    auto attempt = choose_grouped(describe_kernels<Input, Output, List, File>(), problem,
                                  groups.gather.indices != nullptr, device, options);
#if !defined(__CUDACC__)
    require_valid_lists(groups, p.m);
#endif
    return attempt;
  };
  bool const cumulative = groups.ends != nullptr;
  CallGroups const of_groups{
      groups.groups, cumulative ? groups.ends : groups.counts, cumulative, {groups.gather}, {groups.scatter}};
  start_gemm<List, File>(problem, p, options, functor, choose, of_groups, call_scales(scales, problem)...);
}

}  // namespace detail

/// Starts C = functor(alpha * A * B + beta * C), where each group of rows has its own matrix of B. Those are
/// `p.b.batch_stride` apart, and a functor sees the group as its `batch`. Rows after the last group stay as they are.
/// It needs sm_90a, and is compiled for a B of this order; one of the other is repacked.
template <Order B = Order::n, FittedInput Input, GroupedOutput Output, class Functor = Identity,
          class File = detail::ThisFile>
void launch_grouped_gemm(GemmArguments<Input, Output> const& p, RowGroups const& groups,
                         GemmOptions const& options = {}, Functor const& functor = {}) {
  detail::start_grouped<detail::GroupedKernels<Input, B>, File>(p, groups, options, functor);
}

/// The same for scaled fp8. The batch stride of B's scales leads from one group to the next.
template <Fp8 A, GroupedOutput Output, Fp8 B, ScalesLike S, class Functor = Identity, class File = detail::ThisFile>
void launch_grouped_gemm(GemmArguments<A, Output, B> const& p, RowGroups const& groups, S const& scales,
                         GemmOptions const& options = {}, Functor const& functor = {}) {
  detail::start_grouped<detail::ScaledGroupedKernels<A, B, S>, File>(detail::with_one_type(p), groups, options, functor,
                                                                     scales);
}

/// What `launch_grouped_gemm` would do with the same arguments, and the workspace that it would use. It launches
/// nothing.
template <Order B = Order::n, FittedInput Input, GroupedOutput Output, class Functor = Identity,
          class File = detail::ThisFile>
GemmPlan plan_grouped_gemm(GemmArguments<Input, Output> const& p, RowGroups const& groups,
                           GemmOptions const& options = {}, Functor const& functor = {}) {
  return detail::plan_grouped<detail::GroupedKernels<Input, B>, File>(p, groups, options, functor);
}

/// The same for scaled fp8.
template <Fp8 A, GroupedOutput Output, Fp8 B, ScalesLike S, class Functor = Identity, class File = detail::ThisFile>
GemmPlan plan_grouped_gemm(GemmArguments<A, Output, B> const& p, RowGroups const& groups, S const& /*scales*/,
                           GemmOptions const& options = {}, Functor const& functor = {}) {
  return detail::plan_grouped<detail::ScaledGroupedKernels<A, B, S>, File>(detail::with_one_type(p), groups, options,
                                                                           functor);
}

}  // namespace tilework
