// The operands of an int4 product, and what a call plans to do.
#pragma once

#include "../common/arguments.hpp"
#include "format.hpp"

namespace tilework {

/// C = alpha * A * Wᵀ + beta * C, where A is M×K and C is M×N. The weights W are N×K, and their format has N and K.
template <Int4Input Input, class Output = Input>
struct Int4GemmArguments {
  int m = 0;
  Matrix<Input const> a;
  Int4Weights<Input> weights;
  Matrix<Output> c;
  float alpha = 1;  ///< with 0, A and the weights are not read
  float beta = 0;   ///< with 0, C is not read
};

/// The kernels that an int4 call compiles and chooses among.
enum class Int4Kernels {
  native,    ///< wgmma for the target sm_90a, and mma.sync for any other and in the simulator
  mma_sync,  ///< needs sm_80
  wgmma,     ///< needs sm_90a
};

/// What an int4 call does.
struct Int4GemmPlan {
  std::string name;  ///< the kernel's, then any repacking of A and any split through the workspace
  int splits;        ///< the most parts of K that a tile has
  std::size_t workspace_bytes;
  double cycles;  ///< an estimate, good for comparing plans
};

}  // namespace tilework
