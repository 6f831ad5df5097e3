// Heads of 256 features in f16.
#include "sweep.hpp"

namespace attention_test {

using Of256 = Kind<half_t, 256, PlainAttention>;
INSTANTIATE_TYPED_TEST_SUITE_P(Features256, AttentionSweep, Of256);

}  // namespace attention_test
