// What the library plans for shapes on an H100, which takes no GPU to know.
#include <sys/mman.h>

#include "kernels/family.hpp"
#include "support/accuracy.hpp"
#include "support/text.hpp"

using namespace tilework;
using namespace tools;

namespace {

Family const& list_of(std::string const& first_kernel) {
  for (Family const& family : families()) {
    if (family.kernels.front().name() == first_kernel) return family;
  }
  throw std::invalid_argument(first_kernel);
}

GemmPlan plan(int m, int n, int k, char const* orders = "tnt",
              GemmOptions options = {.device = GemmDevice{90, 132, 227 << 10}}) {
  alignas(128) static char anywhere;
  auto const [a, b, c] = std::array{Order(orders[0]), Order(orders[1]), Order(orders[2])};
  return list_of("sm80_f16_128x256x64_3_tn_align8")
      .plan({Type::f16,
             Type::f16,
             m,
             n,
             k,
             {&anywhere, a, a == Order::n ? m : k},
             {&anywhere, b, b == Order::n ? k : n},
             {&anywhere, c, c == Order::n ? m : n}},
            options);
}

TEST(GemmPlan, FollowsTheShape) {
  EXPECT_EQ(plan(4096, 4096, 4096).name, "sm80_f16_128x256x64_3_tn_align8");
  EXPECT_EQ(plan(4096, 4096, 4096).workspace_bytes, 0U);
  EXPECT_EQ(plan(5000, 3000, 2008).kernel.block_n, 256);
  EXPECT_EQ(plan(4096, 4096, 256).kernel.block_n, 128);
  EXPECT_EQ(plan(1024, 1024, 1024).kernel.block_m, 64);
  EXPECT_EQ(plan(8192, 16, 8192).kernel.block_n, 16);
  EXPECT_EQ(plan(16, 8192, 8192).kernel.block_m, 16);
  EXPECT_GE(plan(256, 256, 65536).splits, 8);
}

TEST(GemmPlan, NamesTheCallersProblem) {
  GemmPlan const transposed = plan(4096, 4096, 4096, "tnn");
  EXPECT_TRUE(transposed.transposed);
  EXPECT_EQ(transposed.name, "sm80_f16_256x128x64_3_tn_align8");

  GemmPlan const repacked = plan(4096, 4096, 4096, "nnn");
  EXPECT_EQ(repacked.name, "sm80_f16_256x128x64_3_nn_align8_repacked");
  EXPECT_TRUE(repacked.repacks_a && !repacked.repacks_b);
  EXPECT_EQ(repacked.workspace_bytes, 4096U * 4096 * 2);
}

TEST(GemmPlan, KeepsToTheDeviceAndTheWorkspace) {
  EXPECT_LE(plan(4096, 4096, 4096, "tnt", {.device = GemmDevice{86, 82, 99 << 10}}).kernel.shared_bytes, 99 << 10);
  EXPECT_EQ(
      plan(256, 256, 65536, "tnt", {.workspace = GemmWorkspace{}, .device = GemmDevice{90, 132, 227 << 10}}).splits, 1);
  EXPECT_ERROR(std::invalid_argument, plan(64, 64, 64, "tnt", {.device = GemmDevice{75, 40, 64 << 10}}), "needs sm_80");
}

TEST(GemmOffsets, PassTwoTo31) {
  constexpr int64_t leading = int64_t(1) << 27;
  constexpr int rows = 40;
  constexpr std::size_t bytes = 2 * rows * leading;
  auto* const memory = static_cast<half_t*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ASSERT_NE(memory, MAP_FAILED);
  for (int i = 0; i < rows * 128; ++i) memory[i / 128 * leading + i % 128] = float(random_value(Type::f16, 1, i));
  for (Order const order_b : {Order::n, Order::t}) {
    Product const p{Type::f16,
                    Type::f16,
                    rows,
                    rows,
                    rows,
                    {memory, Order::t, leading},
                    {memory + 64, order_b, leading},
                    {memory + (order_b == Order::n ? 128 : 192), Order::t, leading}};
    list_of("sm80_f16_128x256x64_3_tn_align8").launch(p, {});
    EXPECT_TRUE(compare_on_host(p).verified());
  }
  munmap(memory, bytes);
}

}  // namespace
