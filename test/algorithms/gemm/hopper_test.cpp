// The host call on Hopper: it finds the wgmma kernels by itself, and they apply functors on each of their ways out.
#include "operands.hpp"
// After the simulator's keywords.
#include "algorithms/gemm/hopper/launcher.hpp"
#include "algorithms/gemm/launch.hpp"
#include "support/text.hpp"

using namespace tilework;
using tools::Type;

namespace {

#if defined(__CUDACC__)
using Choice = KernelsFor<half_t, Order::t, Order::n>;
#define REQUIRE_HOPPER() \
  REQUIRE_TARGET();      \
  if (tools::device_properties().major != 9) GTEST_SKIP() << "needs Hopper"
#else
using Choice = Retiled<Sm90Policy<half_t, Order::t, Order::n>, 64, 128, 64, 64, 128, 2, 1>;
#define REQUIRE_HOPPER()
#endif

Operands operands_of(int rows, int columns, int depth, Order order_c) {
  std::mt19937 random(5);
  return {{Type::f16, rows, depth, 2, Order::t, 0, 0},
          {Type::f16, depth, columns, 2, Order::n, 0, 0},
          {Type::f16, rows, columns, 2, order_c, 0, 0},
          1,
          -1,
          random};
}

TEST(HopperGemm, AddsABiasOnceOnEveryWayOut) {
  REQUIRE_HOPPER();
  std::vector<float> values(400);
  std::iota(values.begin(), values.end(), -200.0F);
  Buffer<float> bias(values);
  struct Way {
    int columns, depth, splits;
    Order order_c;
  };
  for (Way const way : {Way{200, 136, 1, Order::t},
                        {200, 136, 1, Order::n},
                        {197, 136, 1, Order::t},
                        {200, 136, 2, Order::t},
                        {200, 0, 1, Order::t}}) {
    Operands const p = operands_of(152, way.columns, way.depth, way.order_c);
    GemmOptions const options{.splits = way.splits};
    EXPECT_TRUE(plan_gemm<Choice>(p.product.typed<half_t, half_t>(), options).kernel.uses_wgmma);
    launch_gemm<Choice>(p.product.typed<half_t, half_t>(), options,
                        Bias<float, Relu>{bias.get(), Each::column, {}, 200});
    EXPECT_TRUE(p.is_right(
        [&](double value, int, int column, int batch) { return std::max(value + values[200 * batch + column], 0.0); }));
  }
}

#if defined(__CUDACC__)
TEST(HopperGemm, RefusesAKernelThatThisTargetLeftOut) {
  REQUIRE_HOPPER();
  Operands const p = operands_of(8, 8, 8, Order::t);
  GemmOptions const as_if_ampere{.device = GemmDevice{80, 108, 163 << 10}};
  EXPECT_ERROR(std::invalid_argument,
               launch_gemm<Choice>(p.product.typed<half_t, half_t>(), as_if_ampere, Bias<float, Relu>{nullptr}),
               "is not compiled for sm_90a");
}
#endif

}  // namespace
