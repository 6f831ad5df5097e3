// `launch_int4_gemm` and the packing, for `tilework.ops`. An instance has the kernels of one type and epilogue.
#include <tilework/int4.hpp>

#include "gemm.cu"

namespace operators {

/// out = activation(x * Wᵀ + bias) + residual. The result and the workspace are as in `product`.
template <class T, bool HasBias, class Activation, bool HasResidual>
std::size_t int4_product(Batch<T const> x, bool x_by_rows, std::uint8_t const* packed, int n, int group,
                         bool zero_points, Batch<T> out, std::optional<T const*> bias,
                         std::optional<Batch<T const>> residual,
                         std::optional<GlobalTensor<std::uint8_t, Shape<int64_t>>> workspace, cudaStream_t stream) {
  Int4GemmArguments<T> const arguments{.m = size<1>(x),
                                       .a = matrix_of<T const>(x, x_by_rows),
                                       .weights = {packed, {n, size<2>(x), group, zero_points}},
                                       .c = matrix_of<T>(out, true)};
  auto const epilogue =
      without_identities(step_if<HasBias>(Bias<T>{bias.value_or(nullptr)}), Activation{},
                         step_if<HasResidual>(fuse::Residual<T>{matrix_of<T const>(residual.value_or(x), true)}));
  GemmOptions options{.stream = stream};
  if (workspace) {
    options.workspace = GemmWorkspace{raw_pointer_cast(workspace->data()), std::size_t(size(*workspace))};
  } else if (std::size_t const bytes = plan_int4_gemm(arguments, options, epilogue).workspace_bytes; bytes > 0) {
    return bytes;
  }
  launch_int4_gemm(arguments, options, epilogue);
  return 0;
}

/// Packs, or with `unpacks` goes the other way. CPU tensors need no kernel.
template <class T>
void repack_int4(bool unpacks, std::uint8_t* packed, int64_t packed_bytes, int n, int k, int group,
                 std::uint8_t* nibbles, T* scales, std::optional<std::uint8_t*> zero_points,
                 [[maybe_unused]] cudaStream_t stream) {
  Int4Format const format{n, k, group, zero_points.has_value()};
  if (int64_t(packed_int4_bytes(format)) != packed_bytes)
    throw std::invalid_argument("int4: the packed tensor does not have the size of its format");
  std::uint8_t* const zeros = zero_points.value_or(nullptr);
#if defined(__CUDACC__)
  if (unpacks) return launch_unpack_int4<T>({packed, format}, {nibbles, scales, zeros}, stream);
  launch_pack_int4<T>(format, {nibbles, scales, zeros}, packed, stream);
#else
  if (unpacks) return unpack_int4<T>(std::as_bytes(std::span(packed, packed_bytes)), {nibbles, scales, zeros});
  pack_int4<T>(format, {nibbles, scales, zeros}, packed);
#endif
}

}  // namespace operators
