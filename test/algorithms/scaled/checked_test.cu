// With TILEWORK_CHECKED, a grouped GEMM on a GPU reports bad counts and indices.
#define TILEWORK_CHECKED
#include <unistd.h>

#include "problem.hpp"

namespace scaled_test {
namespace {

/// `lists` has two counts, two indices to gather and two to scatter. A trap ends the CUDA context, so this runs in a
/// process of its own. Death tests read the error stream.
void run_and_exit(std::vector<int> const& lists) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Buffer<int> numbers(lists);
  Buffer<half_t> in(std::vector<half_t>(128));
  Buffer<half_t> out(std::vector<half_t>(16));
  launch_grouped_gemm(
      GemmArguments<half_t>{2, 8, 8, {in.get(), Order::t, 8}, {in.get(), Order::n, 8, 64}, {out.get(), Order::t, 8}},
      {.groups = 2, .counts = numbers.get(), .gather = {numbers.get() + 2, 2}, .scatter = {numbers.get() + 4, 2}});
  bool const trapped = cudaDeviceSynchronize() != cudaSuccess;
  std::fflush(stdout);
  std::_Exit(trapped ? 100 : 0);
}

TEST(CheckedGroupedGemm, PrintsTheCauseAndTraps) {
  REQUIRE_HOPPER();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_and_exit({1, 1, 1, 0, 0, 1}), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(run_and_exit({1, 2, 1, 0, 0, 1}), testing::ExitedWithCode(100), "more rows than M");
  EXPECT_EXIT(run_and_exit({1, 1, 2, 0, 0, 1}), testing::ExitedWithCode(100), "index of the gather");
  EXPECT_EXIT(run_and_exit({1, 1, 1, 0, 0, -1}), testing::ExitedWithCode(100), "index of the scatter");
}

}  // namespace
}  // namespace scaled_test
