// The kernels on rows, for `tilework.ops`. An instance has those of one operation and type.
#include <optional>
#include <tilework/rows.hpp>

namespace operators {

using namespace tilework;

template <class T>
using Rows = GlobalTensor<T, Shape<int, int>>;

template <class T>
RowArray<T> array_of(std::optional<Rows<T>> const& rows) {
  if (!rows) return {};
  return {raw_pointer_cast(rows->data()), stride<0>(*rows)};
}

template <class T, bool Centered>
void norm(Rows<T const> x, std::optional<Rows<T const>> residual, std::optional<T const*> weight,
          std::optional<T const*> bias, float epsilon, Rows<T> out, std::optional<Rows<T>> sum, cudaStream_t stream) {
  NormArguments<T> const arguments{.rows = size<0>(x),
                                   .columns = size<1>(x),
                                   .x = array_of<T const>(x),
                                   .out = array_of<T>(out),
                                   .weight = weight.value_or(nullptr),
                                   .bias = bias.value_or(nullptr),
                                   .epsilon = epsilon,
                                   .residual = array_of<T const>(residual),
                                   .sum = array_of<T>(sum)};
  if constexpr (Centered) {
    launch_layer_norm(arguments, {.stream = stream});
  } else {
    launch_rms_norm(arguments, {.stream = stream});
  }
}

template <class T>
void softmax(Rows<T const> x, float scale, Rows<T> out, cudaStream_t stream) {
  launch_softmax<T>({size<0>(x), size<1>(x), array_of<T const>(x), array_of<T>(out), scale}, {.stream = stream});
}

template <class T, class Fp8>
void quantize(Rows<T const> x, QuantizeBy by, Rows<Fp8> out,
              GlobalTensor<float, Shape<int, int>, Stride<int64_t, int64_t>> scales, cudaStream_t stream) {
  QuantizeScales const where{raw_pointer_cast(scales.data()), stride<0>(scales), stride<1>(scales)};
  launch_quantize<T, Fp8>({size<0>(x), size<1>(x), array_of<T const>(x), array_of<Fp8>(out), where, by},
                          {.stream = stream});
}

}  // namespace operators
