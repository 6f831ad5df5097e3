// The kernel that runs an operation on each row of some arrays, and its host call.
#pragma once

#include "../../atom/prefetch.hpp"
#include "../parts/bodies.hpp"
#include "../runtime/kernel_record.hpp"
#include "checks.hpp"
#include "row.hpp"

namespace tilework {
namespace detail::rows {

template <class Operation>
constexpr int holds_of = 1;
template <class Operation>
  requires requires { Operation::holds; }
constexpr int holds_of<Operation> = Operation::holds;

template <class Operation, bool Aligned, class... T>
using PassesFor = RowPasses<width_for<T...>, Aligned, holds_of<Operation>>;

template <class T>
TILEWORK_DEVICE T* start_of_row(RowArray<T> const& array, int row) {
  return array.data + unsigned(row) * array.stride;
}

/// One block's share of an input's row, unless every row has the same.
template <class T>
TILEWORK_DEVICE void prefetch_row(RowArray<T> const& array, int row, int columns, int rank, int cluster_bits) {
  if (!std::is_const_v<T> || array.stride == 0) return;
  constexpr int width = 16 / sizeof(T);
  auto const run = VectorRun<width>::of(columns, start_of_row(array, row));
  int const share = run.vectors >> cluster_bits;
  if (share > 0) prefetch_to_l2(start_of_row(array, row) + run.start_of_vector(rank * share), 16U * share);
}

inline namespace TILEWORK_TARGET {

template <bool Aligned, class File, class Operation, class... T>
__global__ void __launch_bounds__(most_threads, resident_blocks)
    rows_kernel(RowPlan const plan, int const rows, int const columns, Operation const operation,
                RowArray<T> const... arrays) {
  if constexpr (compiles_bodies) {
    auto* const shared = dynamic_shared_memory<uint128_t>();
    RowTeam team(plan, shared);
    int const index = team.row();
    if (index >= rows) return;
    PassesFor<Operation, Aligned, T...> row(team, plan, shared + plan.team_words() + threadIdx.x, index, columns,
                                            start_of_row(arrays, index)...);
    wait_for_previous_kernel();
    release_next_kernel();
    if (plan.ahead > 0 && index < rows - plan.ahead && (team.index() == 0 || threadIdx.x == 0))
      (prefetch_row(arrays, index + plan.ahead, columns, team.rank(), plan.cluster_bits), ...);
    operation(row, start_of_row(arrays, index)...);
    team.finish();
  }
}

template <class File, class Operation, class... T>
void start(RowCall const& call, bool aligned, RowOptions const& options, Operation const& operation,
           RowArray<T> const&... arrays) {
  DeviceDescription const device = call.device<File>(options);
  RowProblem problem{.vectors = call.columns() / width_for<T...>, .holds = holds_of<Operation>, .aligned = aligned};
  auto const count = [&]<class Element>(RowArray<Element> const& array) {
    if (!std::is_const_v<Element> || array.data == nullptr) return;
    ++problem.inputs;
    if (array.stride == 0) return;
    ++problem.streams;
    problem.row_bytes += call.columns() * sizeof(Element);
  };
  (count(arrays), ...);
  RowPlan const plan = plan_rows(problem, device);
  KernelRecord const record{
      .threads = plan.threads(), .shared_bytes = plan.shared_bytes(holds_of<Operation>), .cluster = plan.cluster()};
  launch(aligned ? rows_kernel<true, File, Operation, T...> : rows_kernel<false, File, Operation, T...>,
         ceil_div(call.rows(), plan.teams) * plan.cluster(), record.threads, record.options(device, options.stream),
         plan, call.rows(), call.columns(), operation,
         RowArray<T>{arrays.data, arrays.data == nullptr ? 0 : arrays.stride}...);
}

}  // namespace TILEWORK_TARGET
}  // namespace detail::rows

inline namespace TILEWORK_TARGET {

/// Calls `operation(row, pointers...)` for each row, with its `RowPasses` and its start in each array, and returns
/// without waiting. The first array is an output, unless there is none. Any other may be null.
///
/// The operation may hold one array, or as many as its `static constexpr int holds` says.
template <class Operation, RowElement First, RowElement... Rest, class File = detail::ThisFile>
  requires std::is_trivially_copyable_v<Operation>
void launch_rows(int rows, int columns, RowOptions const& options, Operation const& operation,
                 RowArray<First> const& first, RowArray<Rest> const&... rest) {
  static_assert(!std::is_const_v<First> || (std::is_const_v<Rest> && ...),
                "launch_rows: put an output first; an input's elements are const");
  detail::rows::RowCall const call("launch_rows", rows, columns);
  if (call.empty()) return;
  int number = 0;
  detail::rows::RowUse const arrays[] = {{"array 0", first}, {"array " + std::to_string(++number), rest, false}...};
  bool const aligned = call.require_valid(detail::rows::width_for<First, Rest...>, arrays);
  detail::rows::start<File>(call, aligned, options, operation, first, rest...);
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
