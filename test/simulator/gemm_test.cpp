// The project's own kernel gives no finding.
#include <gtest/gtest.h>

#include "algorithms/gemm/sm80.hpp"
#include "simulator/checks.hpp"

using namespace tilework;

namespace {

TEST(CheckedGemm, HasNoFindingAndNoBankConflict) {
  for (auto const [m, n, k] : {std::array{128, 256, 256}, std::array{131, 72, 200}}) {
    std::vector<half_t> const a(std::size_t(m) * k, half_t(1.F));
    std::vector<half_t> const b(std::size_t(n) * k, half_t(2.F));
    std::vector<half_t> c(std::size_t(m) * n);
    simulator::Checks checks;
    checks.add_buffer("A", a);
    checks.add_buffer("B", b);
    checks.add_buffer("C", c);
    sm80_gemm({m, n, k, a.data(), k, b.data(), k, c.data(), n});

    EXPECT_EQ(float(c.back()), float(2 * k));
    EXPECT_TRUE(checks.findings().empty()) << checks;
    EXPECT_GT(checks.total([](simulator::Site const& site) { return site.access == Access::matrix_load; }).wavefronts,
              0);
    EXPECT_EQ(checks.total().conflicts, 0) << checks;
    for (simulator::Site const& site : checks.sites()) {
      EXPECT_NE(site.where.file.find("algorithms/gemm/"), std::string_view::npos) << site;
    }
  }
}

}  // namespace
