#include <ranges>

#include "../support/problem.hpp"
#include "measure.hpp"
#include "peers.hpp"

namespace tools {
namespace {

Product shape_of(Case const& what, Family const& family) {
  return {.input = family.input,
          .output = family.output,
          .m = what.m,
          .n = what.n,
          .k = what.k,
          .a = {nullptr, Order(what.layout[0])},
          .b = {nullptr, Order(what.layout[1])},
          .c = {nullptr, what.order_c},
          .batches = what.batches,
          .fusion = what.fusion};
}

/// A call of ours with its workspace, checked.
struct Ours {
  Gemm gemm;
  Row row;

  Ours(Family const& family, Problem const& problem, tilework::GemmOptions options) {
    tilework::GemmPlan const plan = family.plan(problem.arguments(), options);
    auto const workspace = std::make_shared<DeviceArray<char>>(plan.workspace_bytes);
    options.stream = timed_stream();
    options.workspace = {workspace->get(), workspace->size()};
    gemm = [&family, options, workspace](Product const& p) { family.launch(p, options); };
    Accuracy const accuracy = problem.check(gemm, plan.kernel.sum_bytes);
    row = {plan.name, family.input, 0, accuracy.verified(), accuracy.relative_error()};
  }
};

/// The fastest candidate among those that give the right product.
Candidate best_of(Candidates candidates, Problem& problem, int rounds) {
  std::erase_if(candidates, [&](Candidate const& candidate) { return !problem.check(candidate.gemm).verified(); });
  if (candidates.empty()) throw std::runtime_error("a peer library has no kernel that gives the right product");
  std::vector<Gemm> gemms;
  gemms.reserve(candidates.size());
  for (Candidate const& candidate : candidates) gemms.push_back(candidate.gemm);
  std::vector<double> const rates = problem.rates(gemms, rounds);
  return candidates[std::max_element(rates.begin(), rates.end()) - rates.begin()];
}

std::vector<Candidates> peers_of(Case const& what, Product const& p) {
  std::vector<Candidates> peers;
#if defined(TILEWORK_WITH_CUTLASS)
  if (what.cutlass) {
    peers.push_back(what.family == "sm80_bf16"  ? cutlass_bf16_tn_candidates(p)
                    : what.family != "sm80_f16" ? cutlass_family_candidates(what.family, p)
                    : what.layout == "tn"       ? cutlass_f16_tn_candidates(p)
                                                : cutlass_f16_other_candidates(p));
  }
#endif
  if (what.cublas || peers.empty()) peers.push_back(cublas_candidates(p));
  return peers;
}

Candidates own_alternatives(Family const& family, Problem const& problem, tilework::GemmOptions const& options,
                            int most) {
  Candidates candidates;
  for (tilework::GemmOptions const& each : family.alternatives(problem.arguments(), options) | std::views::take(most)) {
    Ours const ours(family, problem, each);
    if (!ours.row.verified) throw std::runtime_error(ours.row.kernel + " gives a wrong product");
    candidates.push_back({"own " + ours.row.kernel, ours.gemm});
  }
  return candidates;
}

/// Half of the plans have the best estimates. The others are spread over the next few hundred, ever more thinly.
std::vector<Row> sample_plans(Family const& family, Problem const& problem, tilework::GemmOptions const& options,
                              int count) {
  std::vector<tilework::GemmOptions> const all = family.alternatives(problem.arguments(), options);
  std::vector<Gemm> gemms;
  std::vector<Row> rows;
  for (int i = 0, rank = 0; i < count && rank < int(all.size()); ++i, rank += std::max(2 * i - count, 1)) {
    Ours const ours(family, problem, all[rank]);
    gemms.push_back(ours.gemm);
    rows.push_back(ours.row);
    rows.back().planned_for = options.device.value_or(family.device());
  }
  std::vector<double> const rates = problem.rates(gemms, 3, Problem::launches_per_round / 2);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].rate = rates[i];
  return rows;
}

}  // namespace

std::string device_name() {
  if (!has_gpu())
    throw std::runtime_error("the benchmark needs a GPU of compute capability 8.0 or later, and there is none");
  return device_properties().name;
}

bool is_hopper() { return device_properties().major == 9; }

std::vector<Row> compare_with_peers(Case const& what, Method const& method) {
  if (what.family.starts_with("sm90") && !is_hopper()) throw std::runtime_error(what.family + " needs a Hopper GPU");
  std::vector<Family const*> lists;
  for (Family const& family : families()) {
    if (family.name == what.family && family.use == Use::in_suites && family.fusion == what.fusion)
      lists.push_back(&family);
  }
  Problem problem(shape_of(what, *lists.at(0)), Launches::on_timed_stream);
  tilework::GemmOptions options;
  if (method.shared_bytes > 0) {
    options.device = lists[0]->device();
    options.device->shared_bytes = std::min(options.device->shared_bytes, method.shared_bytes);
  }
  // A family is compiled as several lists. The plan with the least estimate is the one that a single list would give.
  Family const& family = **std::ranges::min_element(
      lists, {}, [&](Family const* each) { return each->plan(problem.arguments(), options).cycles; });
  if (method.samples > 0) return sample_plans(family, problem, options, method.samples);
  Ours const ours(family, problem, options);

  // Each peer alternates with ours alone: a third kernel's power draw would move the clock under both.
  std::vector<Row> rows;
  for (Candidates const& candidates : method.alternatives > 0 ? std::vector<Candidates>{own_alternatives(
                                                                    family, problem, options, method.alternatives)}
                                                              : peers_of(what, problem.arguments())) {
    Candidate const peer = best_of(candidates, problem, 7);
    std::vector<double> const rates = problem.rates({ours.gemm, peer.gemm}, method.rounds);
    rows.push_back(ours.row);
    rows.back().rate = rates[0];
    rows.back().peer = peer.name;
    rows.back().peer_rate = rates[1];
    rows.back().host_microseconds = 1e6 * problem.host_seconds(ours.gemm);
  }
  return rows;
}

std::vector<Row> time_variants(Case const& what, std::vector<Variant> const& variants, tilework::Reduction reduction,
                               int rounds) {
  Problem problem(shape_of(what, *variants.at(0).family), Launches::on_timed_stream);
  std::vector<Gemm> gemms;
  std::vector<Row> rows;
  for (Variant const& variant : variants) {
    Ours const ours(*variant.family, problem,
                    {.splits = variant.splits, .reduction = reduction, .kernel = variant.kernel->name()});
    gemms.push_back(ours.gemm);
    rows.push_back(ours.row);
  }
  std::vector<double> const rates = problem.rates(gemms, rounds);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].rate = rates[i];
  return rows;
}

}  // namespace tools
