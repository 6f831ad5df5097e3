// What a caller may choose about a GEMM, and what the library then plans to do.
#pragma once

#include <optional>
#include <span>

#include "../../runtime/workspace.hpp"
#include "description.hpp"

namespace tilework {

/// The workspace of a GEMM.
using GemmWorkspace = DeviceWorkspace;

/// How a GEMM is to run. Whatever is left out is chosen for the device and the shape.
struct GemmOptions {
  cudaStream_t stream = nullptr;
  /// Without one, a call that needs some takes it from a memory pool. An empty one allows only plans that
  /// need none, and so does a device without pools.
  std::optional<GemmWorkspace> workspace = {};
  int splits = 0;  ///< parts of K; no more are made than K has steps
  Reduction reduction = Reduction::parallel;
  std::string kernel = {};                ///< a name from `describe_kernels`
  std::optional<GemmDevice> device = {};  ///< in place of the current one
  /// Makes the bits of a row of C the same whatever M and the other rows are, by never splitting K.
  bool batch_invariant = false;
};

/// What a call does.
struct GemmPlan {
  GemmKernel kernel;  ///< as the caller sees it, also if it computes the transpose
  int index;          ///< of its policy in the list
  bool transposed;    ///< whether it does
  bool repacks_a, repacks_b;
  int splits;
  std::size_t workspace_bytes;
  double cycles;  ///< an estimate, good for comparing plans

  /// The kernel's name with the layout that the caller passed, then any repacking and splitting.
  std::string name;
};

}  // namespace tilework
