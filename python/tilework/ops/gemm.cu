// `launch_gemm` for `tilework.ops`. An instance has the kernels of one type, layout and epilogue.
#include <optional>
#include <tilework/gemm.hpp>

namespace operators {

using namespace tilework;

/// (batch, row, column)
template <class T>
using Batch = GlobalTensor<T, Shape<int, int, int>, Stride<int64_t, int64_t, int64_t>>;

/// The strides of a single row or column are arbitrary, so they are not used.
template <class T>
Matrix<T> matrix_of(Batch<T> const& batch, bool by_rows) {
  int const run = by_rows ? size<2>(batch) : size<1>(batch);
  int const runs = by_rows ? size<1>(batch) : size<2>(batch);
  int64_t const leading = runs <= 1 || run == 0 ? run : by_rows ? stride<1>(batch) : stride<2>(batch);
  return {raw_pointer_cast(batch.data()), by_rows ? Order::t : Order::n, leading, stride<0>(batch)};
}

#if !defined(__CUDACC__)
/// The simulator gains nothing from a choice. One small kernel takes every problem, by repacking.
template <class T, Order A, Order B>
auto choose_kernels() {
  if constexpr (std::is_same_v<T, float>) {
    return SimtPolicy<T, A, B>{};
  } else {
    using Base = Sm80Policy<T, A, B>;
    struct Small : Retiled<Base, 32, 32, Base::block_k, 16, 16, 2, 1> {};
    return Small{};
  }
}
#else
/// sm_90a needs none of the kernels that the default list has for plain sm_90.
template <class T, Order A, Order B>
auto choose_kernels() {
  if constexpr (sizeof(T) == 2 && std::min({__CUDA_ARCH_LIST__}) == 900 && std::max({__CUDA_ARCH_LIST__}) == 900) {
    return FittedKernels<T, A, B>{};
  } else {
    return KernelsFor<T, A, B>{};
  }
}
#endif

/// The chain of the steps that are not `Identity`. A plain product must have that type, which the planner looks for.
inline Identity without_identities() { return {}; }
template <class First, class... Rest>
auto without_identities(First const& first, Rest const&... rest) {
  auto const later = without_identities(rest...);
  if constexpr (std::is_same_v<First, Identity>) {
    return later;
  } else if constexpr (std::is_same_v<decltype(later), Identity const>) {
    return first;
  } else {
    return fuse::steps(first, later);
  }
}

template <bool Wanted, class Step>
auto step_if(Step const& step) {
  if constexpr (Wanted) {
    return step;
  } else {
    return Identity{};
  }
}

/// out = activation(a * b + bias) + residual, and `before` gets what the activation is given. `A` and `B` choose the
/// kernels, which repack an operand of another order.
///
/// The workspace comes from PyTorch's allocator. If the plan needs one and none is given, nothing starts, and the
/// result is its size. Otherwise it is 0.
template <class T, Order A, Order B, bool HasBias, bool KeepsBefore, class Activation, bool HasResidual>
std::size_t product(Batch<T const> a, bool a_by_rows, Batch<T const> b, bool b_by_rows, Batch<T> out,
                    std::optional<T const*> bias, std::optional<Batch<T>> before,
                    std::optional<Batch<T const>> residual,
                    std::optional<GlobalTensor<std::uint8_t, Shape<int64_t>>> workspace, cudaStream_t stream) {
  using Choice = decltype(choose_kernels<T, A, B>());
  GemmArguments<T> const arguments{.m = size<1>(a),
                                   .n = size<2>(b),
                                   .k = size<2>(a),
                                   .a = matrix_of<T const>(a, a_by_rows),
                                   .b = matrix_of<T const>(b, b_by_rows),
                                   .c = matrix_of<T>(out, true),
                                   .batches = size<0>(out)};
  auto const epilogue = without_identities(
      step_if<HasBias>(Bias<T>{bias.value_or(nullptr)}),
      step_if<KeepsBefore>(fuse::SecondOutput<T>{matrix_of<T>(before.value_or(out), true)}), Activation{},
      step_if<HasResidual>(fuse::Residual<T>{matrix_of<T const>(residual.value_or(a), true)}));
  GemmOptions options{.stream = stream};
  if (workspace) {
    options.workspace = GemmWorkspace{raw_pointer_cast(workspace->data()), std::size_t(size(*workspace))};
  } else if (std::size_t const bytes = plan_gemm<Choice>(arguments, options, epilogue).workspace_bytes; bytes > 0) {
    return bytes;
  }
  launch_gemm<Choice>(arguments, options, epilogue);
  return 0;
}

}  // namespace operators
