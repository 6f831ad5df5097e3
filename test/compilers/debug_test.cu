// multiply.cu as nvcc -G builds it.
#include "multiply.hpp"
#include "products.hpp"
#include "support/target.hpp"

TEST(DebugBuild, Multiplies) {
  REQUIRE_TARGET();
  EXPECT_TRUE(tn_problem(300, 520, 200).check(on_halves(multiply)).verified());
}
