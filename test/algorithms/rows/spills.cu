// The row kernels that need the most registers, for a compile that takes spills as errors.
#include <tilework/rows.hpp>

using namespace tilework;

void start(NormArguments<bfloat16_t> const& norm, QuantizeArguments<float> const& quantize) {
  launch_layer_norm(norm);
  launch_quantize(quantize);
}
