// Heads of 128 features in bf16.
#include "interface.hpp"
#include "sweep.hpp"

namespace attention_test {

using Of128 = Kind<bfloat16_t, 128, PlainAttention>;
INSTANTIATE_TYPED_TEST_SUITE_P(Features128, AttentionSweep, Of128);

}  // namespace attention_test
