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

cudaDataType data_type(Type type) {
  constexpr cudaDataType types[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F,
                                    CUDA_R_64F, CUDA_R_8I,   CUDA_R_32I, CUDA_R_8F_E4M3};
  return types[int(type)];
}

/// cuBLAS's C is column-major, so for a row-major one it computes the transpose.
Product column_major(Product p) {
  if (p.c.order == Order::n) return p;
  std::swap(p.m, p.n);
  std::swap(p.a, p.b);
  for (Order* order : {&p.a.order, &p.b.order, &p.c.order}) *order = transposed(*order);
  return p;
}

struct Description {
  static constexpr std::size_t workspace_bytes = std::size_t(64) << 20;
  cublasLtHandle_t handle{};
  cublasLtMatmulDescOpaque_t product{};
  cublasLtMatrixLayoutOpaque_t first{}, second{}, result{};
  DeviceArray<char> workspace{workspace_bytes};
  double one = 0;  // in the bytes of the scalars' type
  double zero = 0;

  explicit Description(Product const& p) {
    Type const scalar = p.input == Type::s8 ? Type::s32 : p.input == Type::f64 ? Type::f64 : Type::f32;
    store(scalar, &one, 0, 1);
    check(cublasLtMatmulDescInit(&product,
                                 p.input == Type::s8     ? CUBLAS_COMPUTE_32I
                                 : p.input == Type::f64  ? CUBLAS_COMPUTE_64F
                                 : p.input == Type::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                         : CUBLAS_COMPUTE_32F,
                                 data_type(scalar)));
    // As ours does, it leaves the whole sum of fp8 products to the tensor cores, which is its faster way.
    std::int8_t const fast = p.input == Type::e4m3 ? 1 : 0;
    check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &fast, sizeof(fast)));
    auto const describe = [&](cublasLtMatrixLayout_t layout, cublasLtMatmulDescAttributes_t which,
                              Matrix<void const> const& matrix, int rows, int columns) {
      cublasOperation_t const operation = matrix.order == Order::n ? CUBLAS_OP_N : CUBLAS_OP_T;
      if (matrix.order == Order::t) std::swap(rows, columns);
      check(cublasLtMatmulDescSetAttribute(&product, which, &operation, sizeof(operation)));
      check(cublasLtMatrixLayoutInit(layout, data_type(p.input), rows, columns, matrix.leading));
    };
    describe(&first, CUBLASLT_MATMUL_DESC_TRANSA, p.a, p.m, p.k);
    describe(&second, CUBLASLT_MATMUL_DESC_TRANSB, p.b, p.k, p.n);
    check(cublasLtMatrixLayoutInit(&result, data_type(p.output), p.m, p.n, p.c.leading));
    check(cublasLtCreate(&handle));
  }
  Description(Description const&) = delete;
  ~Description() { cublasLtDestroy(handle); }
};

}  // namespace

Candidates cublas_candidates(Product const& shape) {
  auto const d = std::make_shared<Description>(column_major(shape));
  cublasLtMatmulPreferenceOpaque_t preference{};
  std::size_t const bytes = Description::workspace_bytes;
  check(cublasLtMatmulPreferenceInit(&preference));
  check(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes,
                                             sizeof(bytes)));
  std::array<cublasLtMatmulHeuristicResult_t, 8> found{};
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(d->handle, &d->product, &d->first, &d->second, &d->result, &d->result,
                                       &preference, found.size(), found.data(), &count));

  Candidates candidates;
  candidates.reserve(count);
  for (int i = 0; i < count; ++i) {
    candidates.push_back(
        {"cublasLt heuristic " + std::to_string(i), [d, algorithm = found[i].algo](Product const& given) {
           Product const p = column_major(given);
           check(cublasLtMatmul(d->handle, &d->product, &d->one, p.a.data, &d->first, p.b.data, &d->second, &d->zero,
                                p.c.data, &d->result, p.c.data, &d->result, &algorithm, d->workspace.get(),
                                d->workspace.size(), nullptr));
         }});
  }
  return candidates;
}

}  // namespace tools
