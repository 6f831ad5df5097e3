// `launch_scaled_gemm` and `launch_grouped_gemm` for `tilework.ops`. Both treat their workspace as `product` does.
#include "gemm.cu"

namespace operators {

using Workspace = std::optional<GlobalTensor<std::uint8_t, Shape<int64_t>>>;
using List = std::optional<GlobalTensor<int const, Shape<int>>>;

#if !defined(__CUDACC__)
constexpr auto instruction = Fp8Instruction::mma_sync;  // which is the sooner compiled
#else
/// sm_90a needs none of the kernels for plain sm_90.
constexpr auto instruction = std::min({__CUDA_ARCH_LIST__}) == 900 && std::max({__CUDA_ARCH_LIST__}) == 900
                                 ? Fp8Instruction::wgmma
                                 : Fp8Instruction::newest;
#endif

inline Scales scales_of(Batch<float const> const& x) {
  return {raw_pointer_cast(x.data()),       size<1>(x), size<2>(x), stride<1>(x), stride<2>(x),
          size<0>(x) > 1 ? stride<0>(x) : 0};
}

template <class Plan, class Launch>
std::size_t plan_or_launch(Workspace const& workspace, cudaStream_t stream, Plan const& plan, Launch const& launch) {
  GemmOptions options{.stream = stream};
  if (workspace) {
    options.workspace = GemmWorkspace{raw_pointer_cast(workspace->data()), std::size_t(size(*workspace))};
  } else if (std::size_t const bytes = plan(options).workspace_bytes; bytes > 0) {
    return bytes;
  }
  launch(options);
  return 0;
}

/// out = activation(a * b + bias) + residual, where `a` and `b` count times their scales.
template <class A, class B, class T, class Scaling, bool HasBias, class Activation, bool HasResidual>
std::size_t scaled(Batch<A const> a, bool a_by_rows, Batch<B const> b, bool b_by_rows, Batch<T> out,
                   Batch<float const> of_a, Batch<float const> of_b, std::optional<T const*> bias,
                   std::optional<Batch<T const>> residual, Workspace workspace, cudaStream_t stream) {
  GemmArguments<A, T, B> const p{size<1>(a),
                                 size<2>(b),
                                 size<2>(a),
                                 matrix_of<A const>(a, a_by_rows),
                                 matrix_of<B const>(b, b_by_rows),
                                 matrix_of<T>(out, true)};
  Scaling const scales{scales_of(of_a), scales_of(of_b)};
  auto const epilogue = without_identities(
      step_if<HasBias>(Bias<T>{bias.value_or(nullptr)}), Activation{},
      step_if<HasResidual>(fuse::Residual<T>{residual ? matrix_of<T const>(*residual, true) : Matrix<T const>{}}));
  return plan_or_launch(
      workspace, stream,
      [&](GemmOptions const& options) { return plan_scaled_gemm<instruction>(p, scales, options, epilogue); },
      [&](GemmOptions const& options) { launch_scaled_gemm<instruction>(p, scales, options, epilogue); });
}

/// out = activation(a * b + bias), where `b` and `bias` have a batch for each group. A `Scaling` of `void` means none.
template <class A, class B, class T, class Scaling, Order Weights, bool HasBias, class Activation>
std::size_t grouped(Batch<A const> a, Batch<B const> b, bool b_by_rows, Batch<T> out, int const* sizes, bool cumulative,
                    List gather, List scatter, std::optional<Batch<float const>> of_a,
                    std::optional<Batch<float const>> of_b, std::optional<T const*> bias, Workspace workspace,
                    cudaStream_t stream) {
  GemmArguments<A, T, B> p{
      size<1>(out),           size<2>(b), size<2>(a), matrix_of<A const>(a, true), matrix_of<B const>(b, b_by_rows),
      matrix_of<T>(out, true)};
  p.a.batch_stride = p.c.batch_stride = 0;
  auto const map = [](List const& list, int rows) {
    return list ? RowMap{raw_pointer_cast(list->data()), rows} : RowMap{};
  };
  RowGroups const groups{size<0>(b), cumulative ? nullptr : sizes, cumulative ? sizes : nullptr,
                         map(gather, size<1>(a)), map(scatter, p.m)};
  auto const epilogue =
      without_identities(step_if<HasBias>(Bias<T>{bias.value_or(nullptr), Each::column, {}, p.n}), Activation{});
  if constexpr (std::is_void_v<Scaling>) {
    return plan_or_launch(
        workspace, stream,
        [&](GemmOptions const& options) { return plan_grouped_gemm<Weights>(p, groups, options, epilogue); },
        [&](GemmOptions const& options) { launch_grouped_gemm<Weights>(p, groups, options, epilogue); });
  } else {
    Scaling const scales{scales_of(of_a.value()), scales_of(of_b.value())};
    return plan_or_launch(
        workspace, stream,
        [&](GemmOptions const& options) { return plan_grouped_gemm(p, groups, scales, options, epilogue); },
        [&](GemmOptions const& options) { launch_grouped_gemm(p, groups, scales, options, epilogue); });
  }
}

}  // namespace operators
