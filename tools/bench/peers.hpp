// The other libraries' kernels for one shape.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "algorithms/gemm/arguments.hpp"

namespace tools {

struct Candidate {
  std::string name;
  std::function<void(tilework::GemmArguments const&)> gemm;
};

/// cuBLASLt's first eight heuristics.
std::vector<Candidate> cublas_candidates(int m, int n, int k);

/// CUTLASS's SM80 tilings, with split-K where the tiles alone do not fill the card.
std::vector<Candidate> cutlass_candidates(int m, int n, int k);

}  // namespace tools
