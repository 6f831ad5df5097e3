// The kernels that need the most registers beside a variant or an epilogue. See spills.sh.
#include <tilework/attention.hpp>
#include <tilework/int4.hpp>

using namespace tilework;

#if defined(HOPPER)
void attend(AttentionArguments<half_t> const& arguments, AttentionGradients<half_t> const& gradients,
            ScoreMask<half_t> const& mask) {
  launch_attention<256>(arguments, {}, mask);
  launch_attention_backward<128>(arguments, gradients, {}, Alibi{});
}
#else
void attend(AttentionArguments<half_t> const& arguments) { launch_attention<128>(arguments, {}, Alibi{}); }

void multiply(Int4GemmArguments<bfloat16_t> const& product, Bias<bfloat16_t, Gelu> const& bias) {
  launch_int4_gemm(product, {}, bias);
}
#endif
