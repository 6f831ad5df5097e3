// Attention's three calls, for nvcc to compile on a machine that builds no GPU test.
#include <tilework/attention.hpp>

using namespace tilework;

void attend(AttentionArguments<half_t> const& arguments, AttentionGradients<half_t> const& gradients,
            AttentionCache const& cache) {
  launch_attention<64>(arguments);
  launch_attention_backward<64>(arguments, gradients);
  launch_attention_decode<64>(arguments, cache);
}
