#include <cublasLt.h>

#include <array>

#include "../support/device.hpp"
#include "peers.hpp"

namespace tools {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasLtGetStatusString(status));
}

/// cuBLAS is column-major, so it computes the transpose: C^T (N,M) = B * A^T.
struct Description {
  static constexpr std::size_t workspace_bytes = std::size_t(64) << 20;
  cublasLtHandle_t handle{};
  cublasLtMatmulDescOpaque_t product{};
  cublasLtMatrixLayoutOpaque_t first{}, second{}, result{};
  DeviceArray<char> workspace{workspace_bytes};

  Description(int m, int n, int k) {
    cublasOperation_t const transposed = CUBLAS_OP_T;
    check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof(transposed)));
    check(cublasLtMatrixLayoutInit(&first, CUDA_R_16F, k, n, k));
    check(cublasLtMatrixLayoutInit(&second, CUDA_R_16F, k, m, k));
    check(cublasLtMatrixLayoutInit(&result, CUDA_R_16F, n, m, n));
    check(cublasLtCreate(&handle));
  }
  Description(Description const&) = delete;
  ~Description() { cublasLtDestroy(handle); }
};

}  // namespace

std::vector<Candidate> cublas_candidates(int m, int n, int k) {
  auto const d = std::make_shared<Description>(m, n, k);
  cublasLtMatmulPreferenceOpaque_t preference{};
  std::size_t const bytes = Description::workspace_bytes;
  check(cublasLtMatmulPreferenceInit(&preference));
  check(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes,
                                             sizeof(bytes)));
  std::array<cublasLtMatmulHeuristicResult_t, 8> found{};
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(d->handle, &d->product, &d->first, &d->second, &d->result, &d->result,
                                       &preference, found.size(), found.data(), &count));

  std::vector<Candidate> candidates;
  candidates.reserve(count);
  for (int i = 0; i < count; ++i) {
    candidates.push_back(
        {"cublasLt heuristic " + std::to_string(i), [d, algorithm = found[i].algo](GemmArguments const& p) {
           float const one = 1;
           float const zero = 0;
           check(cublasLtMatmul(d->handle, &d->product, &one, p.b, &d->first, p.a, &d->second, &zero, p.c, &d->result,
                                p.c, &d->result, &algorithm, d->workspace.get(), d->workspace.size(), nullptr));
         }});
  }
  return candidates;
}

}  // namespace tools
