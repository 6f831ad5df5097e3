// Heads of 64 features in f16, with a variant.
#include "sweep.hpp"

namespace attention_test {

using Of64 = Kind<half_t, 64, Everything>;
INSTANTIATE_TYPED_TEST_SUITE_P(Features64, AttentionSweep, Of64);

}  // namespace attention_test
