// The scaled fp8 GEMM: every width and schedule of its Hopper kernels, its kernels on mma.sync, and its refusals.
#include "problem.hpp"

namespace scaled_test {
namespace {

constexpr auto wgmma = Fp8Instruction::wgmma;
constexpr auto mma_sync = Fp8Instruction::mma_sync;

/// Multiplies a problem of these sizes. The rest of it is drawn.
template <Fp8Instruction Instruction, class A, class B, class Output, class Scaling, class Epilogue>
void check(int m, int n, int k, GemmOptions options, std::mt19937& random, int batches = 1) {
  auto const rarely = [&] { return random() % 6 == 0; };
  n = round_up(n, Epilogue::narrowing);
  Factors<A, B, Scaling> factors(
      rarely() ? Array<A>(m, k, batches, Order::t, 1, 3) : Array<A>::aligned(m, k, batches, Order::t),
      Array<B>::aligned(k, n, batches, rarely() ? Order::t : Order::n), random);
  Order const order = random() % 3 == 0 ? Order::n : Order::t;
  int const columns = n / Epilogue::narrowing;
  auto c =
      rarely() ? Array<Output>(m, columns, batches, order, 1, 1) : Array<Output>::aligned(m, columns, batches, order);
  float const alpha = rarely() ? -2 : 1;
  float const beta = Epilogue::narrowing == 1 && rarely() ? 3 : 0;
  if (beta != 0) c.generate([&] { return int(random() % 7) - 3; });
  Epilogue epilogue(m, n, batches, random);

  GemmArguments<A, Output, B> const p{
      m, n, k, factors.a.matrix(), factors.b.matrix(), c.template matrix<Output>(), alpha, beta, batches};
  if (!options.device) options.device = GemmDevice{90, 4, 227 << 10, true};
  GemmPlan const plan = plan_scaled_gemm<Instruction>(p, factors.scales(), options, epilogue.functor());
  SCOPED_TRACE(testing::Message() << plan.name << ", " << m << "x" << n << "x" << k << ", beta " << beta);
  std::vector<Bytes> inputs = factors.memory();
  std::ranges::copy(epilogue.memory(), std::back_inserter(inputs));
  run_checked(inputs, c.bytes(), plan, options, [&](GemmOptions const& all) {
    launch_scaled_gemm<Instruction>(p, factors.scales(), all, epilogue.functor());
  });

  for (int batch = 0; batch < batches; ++batch) {
    for (int row = 0; row < m; ++row) {
      std::vector<float> sums = factors.product(row, batch, batch);
      for (int column = 0; column < n; ++column)
        sums[column] = alpha * sums[column] + (beta == 0 ? 0 : beta * float(c(row, column, batch)));
      for (int column = 0; column < columns; ++column)
        c(row, column, batch) = Output(epilogue.result(sums, {row, column, batch}));
    }
  }
  ASSERT_TRUE(c.is_on_device(Epilogue::tolerance));
}

// Each instance compiles several kernels, so each differs from the others in all that it can.
void check_blocks(int m, int n, int k, GemmOptions const& options, std::mt19937& random, int batches = 1) {
  check<wgmma, E4, E5, bfloat16_t, BlockScales, Plain>(m, n, k, options, random, batches);
}

void check_both(int m, int n, int k, GemmOptions const& options, std::mt19937& random, int batches = 1) {
  check_blocks(m, n, k, options, random, batches);
  check<wgmma, E4, E4, float, RowScales, Fused<false>>(m, n, k, options, random, batches);
}

std::string as_given(std::string name) { return name.erase(name.find("_swapped"), 8); }

TEST(ScaledGemm, HasEveryWidth) {
  REQUIRE_HOPPER();
  std::mt19937 random(1);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (int width = 8; width <= 192 && !HasFailure(); width += 8) {
      int const m = width - int(random() % 2);
      check_both(m, 24, 136, {.kernel = tiling("e4m3", width, 64)}, random);
      if (64 <= width && width <= 128) check_both(m, 72, 136, {.kernel = tiling("e4m3", width, 128, "_tall")}, random);
      if (width <= 64) check_both(m, 24, 136, {.kernel = tiling("e4m3", width, 64, "_light")}, random);
      if (width < 64 || width % 16 != 0) continue;
      // Three tiles, so that they straddle the blocks of B.
      check_blocks(9, 2 * width + 20, 136, {.kernel = as_given(tiling("e4m3", 64, width))}, random);
      if (width <= 128)
        check_blocks(73, width + 40, 136, {.kernel = as_given(tiling("e4m3", 128, width, "_tall"))}, random);
    }
  }
}

TEST(ScaledGemm, HasEveryClusterAndSchedule) {
  REQUIRE_HOPPER();
  std::mt19937 random(2);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    check_both(40, 260, 260, {.kernel = tiling("e4m3", 24, 128)}, random);
    check_both(70, 270, 130, {.kernel = tiling("e4m3", 64, 256, "_tall", "2x1x1")}, random);
    check_both(20, 140, 270, {.kernel = tiling("e4m3", 16, 64, "", "2x2x1", 3)}, random, repeats);
    check_both(13, 70, 900, {.kernel = tiling("e4m3", 16, 64, "_light", "1x1x3")}, random);
    check_both(70, 100, 400, {.kernel = tiling("e4m3", 72, 128, "", "1x1x2")}, random);
    check_both(8, 300, 1100, {.kernel = tiling("e4m3", 8, 64, "", "1x1x1", 4, "_streamk")}, random);
    check_blocks(270, 70, 260, {.kernel = as_given(tiling("e4m3", 256, 64, "_tall", "1x2x1"))}, random);
    check_blocks(80, 150, 400, {.kernel = as_given(tiling("e4m3", 128, 80, "", "1x1x2"))}, random, 2);
    for (Reduction const reduction : {Reduction::parallel, Reduction::serial})
      check_both(20, 100, 400, {.splits = 3, .reduction = reduction, .kernel = tiling("e4m3", 24, 128)}, random);
  }
}

TEST(ScaledGemm, PlansAnyShape) {
  REQUIRE_HOPPER();
  std::mt19937 random(3);
  check_both(5, 9, 0, {}, random);
  check_both(0, 9, 130, {}, random);
  check_both(1, 1, 1, {}, random);
  for (int i = 0; i < 2 * repeats * repeats; ++i) {
    GemmOptions const options{.device = describe_device()};
    check_both(1 + int(random() % (50 * repeats)), 1 + int(random() % (200 * repeats)),
               1 + int(random() % (400 * repeats)), options, random);
  }
}

TEST(ScaledGemm, RunsOnMmaSync) {
  REQUIRE_HOPPER();
  std::mt19937 random(4);
  GemmDevice const ada{89, 4, 99 << 10};
  char const* const large =
      detail::has_target(90, 90) ? "sm89_e5m2_128x64x128_4_tn_align16" : "sm89_e5m2_128x128x128_3_tn_align16";
  for (char const* const kernel : {large, "sm89_e5m2_32x64x128_4_tn_align16"}) {
    for (int i = 0; i < 3 * repeats; ++i) {
      GemmOptions const options{.splits = 1 + i % 2, .reduction = Reduction::serial, .kernel = kernel, .device = ada};
      check<mma_sync, E5, E4, half_t, BlockScales, Fused<false>>(i % 3 == 0 ? 135 : 21, i % 3 == 1 ? 140 : 40,
                                                                 140 + 130 * (i / 3), options, random, 1 + i % 4 / 3);
#if defined(__CUDACC__)  // in the simulator, the Python tests have this
      check<mma_sync, E5, E5, half_t, RowScales, Plain>(35, 70, 150, options, random);
#endif
    }
  }
}

TEST(ScaledGemm, LeavesUnscaledFp8ToThePlainCall) {
  REQUIRE_HOPPER();
  using Policy = Retiled<Sm80Policy<E4, Order::t, Order::n>, 16, 64, 128, 16, 16, 2, 1>;
  std::mt19937 random(6);
  Operands const p({tools::Type::e4m3, 20, 200, 1, Order::t, 8, 0}, {tools::Type::e4m3, 200, 70, 1, Order::n, 8, 0},
                   {tools::Type::f32, 20, 70, 1, Order::t, 0, 0}, 1, 0, random);
  launch_gemm<Policy>(p.product.typed<E4, float>());
  EXPECT_TRUE(p.is_right());
}

/// The first block of K sums to 2^21, beside which a tensor core would drop every later product.
TEST(ScaledGemm, PromotesItsSums) {
  REQUIRE_HOPPER();
  constexpr int k = 512;
  std::vector<E4> values(k, E4(1.F));
  std::fill_n(values.begin(), 128, E4(128.F));
  Buffer<E4> operand(values);
  Buffer<float> numbers(std::vector{1.F, 0.F, 0.F});
  float* const one = numbers.get();
  launch_scaled_gemm<wgmma>(
      GemmArguments<E4, float>{
          1, 1, k, {operand.get(), Order::t, k}, {operand.get(), Order::n, k}, {one + 2, Order::t, 1}},
      RowScales{{one}, {one}}, {.splits = 1}, fuse::steps(fuse::Scale<float>{one}, Bias<float, Relu>{one + 1}));
  EXPECT_EQ(numbers.to_host()[2], (1 << 21) + k - 128);
}

TEST(ScaledGemm, RefusesScalesThatDoNotFit) {
  REQUIRE_HOPPER();
  std::mt19937 random(5);
  Factors<E4, E5, BlockScales> factors(Array<E4>::aligned(6, 300, 1, Order::t),
                                       Array<E5>::aligned(300, 130, 1, Order::n), random);
  auto c = Array<bfloat16_t>::aligned(6, 130, 1, Order::t);
  GemmArguments<E4, bfloat16_t, E5> const p{
      6, 130, 300, factors.a.matrix(), factors.b.matrix(), c.matrix<bfloat16_t>()};
  Buffer<float> memory(std::vector<float>(32, 1));
  float const* const s = memory.get();
  auto const start = [&](Scales const& a, Scales const& b, GemmOptions const& options = {}) {
    launch_scaled_gemm<wgmma>(p, BlockScales{a, b}, options);
  };
  using Refusal = std::invalid_argument;
  EXPECT_ERROR(Refusal, start({s, 6, 2}, {s, 3, 2}),
               "the scales of A are 6x2, but A is 6x300 and so needs 6x3, one for each block of 1x128");
  EXPECT_ERROR(Refusal, start({s, 6, 3, 3}, {s, 2, 3}),
               "the scales of B are 2x3, but B is 300x130 and so needs 3x2, one for each block of 128x128");
  EXPECT_ERROR(Refusal, start({s, 6, 3}, {s}), "the scales of A have the row_stride and the column_stride 1");
  EXPECT_ERROR(Refusal, start({nullptr, 6, 3}, {s}), "the scales of A are a null pointer");
  EXPECT_ERROR(Refusal, start({s}, {reinterpret_cast<float const*>(p.c.data)}), "the scales of B overlap C");
  EXPECT_ERROR(Refusal, start({s}, {s}, {.kernel = tiling("e4m3", 200, 64)}), "a multiple of 8 from 8 to 192");
  EXPECT_ERROR(Refusal, start({s}, {s}, {.kernel = tiling("e4m3", 8, 64, "", "1x1x1", 2, "_pingpong")}),
               "has no ping-pong");
  EXPECT_ERROR(Refusal,
               detail::call_scales(RowScales{{s, 6, 1}, {s, 130, 1}}, detail::GemmProblem(detail::with_one_type(p))),
               "needs 1x130, one for each column");
  EXPECT_TRUE(c.is_on_device(0));
  EXPECT_NO_THROW(start({s, 6, 3, 1, 6}, {s, 4, 2, 1, 4}));  // as cuBLAS pads them
  EXPECT_FALSE(c.is_on_device(0));
}

TEST(ScaledGemm, ListsAlternativesThatItTakes) {
  GemmArguments<E4, bfloat16_t> p{
      40, 4096, 4096, {nullptr, Order::t, 4096}, {nullptr, Order::n, 4096}, {nullptr, Order::t, 4096}};
  alignas(16) static std::array<E4, 16> anything;
  p.a.data = p.b.data = anything.data();
  p.c.data = reinterpret_cast<bfloat16_t*>(anything.data());
  GemmOptions const hopper{.device = GemmDevice{90, 132, 227 << 10, true}};
  std::vector<GemmOptions> const ways = scaled_gemm_alternatives<wgmma>(p, BlockScales{}, hopper);
  ASSERT_GT(ways.size(), 10);
  EXPECT_EQ(plan_scaled_gemm<wgmma>(p, BlockScales{}, hopper).kernel.name(), ways[0].kernel);
  for (GemmOptions const& way : ways)
    EXPECT_EQ(plan_scaled_gemm<wgmma>(p, BlockScales{}, way).kernel.name(), way.kernel);
}

}  // namespace
}  // namespace scaled_test
