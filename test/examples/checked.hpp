// In the simulator, a scope whose kernels must stay within their buffers, race nowhere and meet no bank conflict.
#pragma once

#include "support/target.hpp"

#if defined(__CUDACC__)
struct Checked {
  bool may_conflict = false;

  void add_buffer(char const* /*name*/, void const* /*data*/, std::size_t /*bytes*/) {}
};
#else
#include "simulator/checks.hpp"

struct Checked : tilework::simulator::Checks {
  bool may_conflict = false;

  ~Checked() {
    EXPECT_TRUE(findings().empty()) << *this;
    EXPECT_GT(total().wavefronts, 0);
    EXPECT_TRUE(may_conflict || total().conflicts == 0) << *this;
  }
};
#endif
