#include "../support/problem.hpp"
#include "algorithms/gemm/sm80.hpp"
#include "measure.hpp"
#include "peers.hpp"

namespace tools {
namespace {

/// The fastest candidate among those that give the right product.
Candidate best_of(std::vector<Candidate> candidates, Problem& problem, int rounds) {
  std::erase_if(candidates, [&](Candidate const& candidate) { return !problem.check(candidate.gemm).verified(); });
  if (candidates.empty()) throw std::runtime_error("a peer library has no kernel that gives the right product");
  std::vector<Gemm> gemms;
  gemms.reserve(candidates.size());
  for (Candidate const& candidate : candidates) gemms.push_back(candidate.gemm);
  std::vector<double> const rates = problem.rates(gemms, rounds);
  return candidates[std::max_element(rates.begin(), rates.end()) - rates.begin()];
}

std::string kernel_name() {
  using P = tilework::Sm80Policy;
  return "sm80_f16_" + std::to_string(P::block_m) + "x" + std::to_string(P::block_n) + "x" +
         std::to_string(P::block_k) + "_" + std::to_string(P::stages) + "_tn_align8";
}

}  // namespace

std::string device_name() {
  if (!has_gpu())
    throw std::runtime_error("the benchmark needs a GPU of compute capability 8.0 or later, and there is none");
  return device_properties().name;
}

std::vector<Comparison> measure(ProblemSize shape, int rounds) {
  auto const [m, n, k] = shape;
  Problem problem(m, n, k);
  Gemm const ours = [](GemmArguments const& p) { tilework::sm80_gemm(p); };
  Accuracy const accuracy = problem.check(ours);

  std::vector<Candidate> peers;
#if defined(TILEWORK_WITH_CUTLASS)
  peers.push_back(best_of(cutlass_candidates(m, n, k), problem, rounds));
#endif
  peers.push_back(best_of(cublas_candidates(m, n, k), problem, rounds));

  // Each peer alternates with ours alone: a third kernel's power draw would move the clock under both.
  std::vector<Comparison> comparisons;
  for (Candidate const& peer : peers) {
    std::vector<double> const rates = problem.rates({ours, peer.gemm}, rounds);
    comparisons.push_back(
        {kernel_name(), rates[0], accuracy.verified(), accuracy.relative_error(), peer.name, rates[1]});
  }
  return comparisons;
}

}  // namespace tools
