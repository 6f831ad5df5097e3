// Kernels and devices as plain values, which is all that a plan needs to know of them.
#pragma once

#include <string>

#include "arguments.hpp"

namespace tilework {

/// What limits a GEMM on one GPU.
struct GemmDevice {
  int architecture;  ///< of the program's code that runs there, as 80 for sm_80; at most the GPU's own
  int multiprocessors;
  int shared_bytes;        ///< the most that a block may have
  bool has_wgmma = false;  ///< whether that code is sm_90a
};

/// A policy's choices, and what follows from them.
struct GemmKernel {
  int architecture;   ///< the least that has its instructions
  int generation;     ///< of its tensor cores, as 80 for sm_80; 0 for outer products
  char const* type;   ///< of A and B, as PTX spells it
  int element_bytes;  ///< of A and B
  int sum_bytes;
  Order order_a, order_b, order_c;
  int block_m, block_n, block_k, warp_m, warp_n, stages, alignment, blocks_per_multiprocessor, cluster_m;
  int shared_bytes;
  bool uses_wgmma = false;
  bool superseded = false;  ///< not compiled for sm_90a, where its list has better kernels

  /// Instruction, type, tile, stages, layout and alignment, as in `sm80_f16_128x256x64_3_tn_align8`.
  std::string name() const {
    using std::to_string;
    return (generation == 0 ? "simt" : std::string("sm") + to_string(generation)) + "_" + type +
           (sum_bytes == 2 ? "sum16_" : "_") + to_string(block_m) + "x" + to_string(block_n) + "x" +
           to_string(block_k) + "_" + to_string(stages) + "_" + char(order_a) + char(order_b) + "_align" +
           to_string(alignment);
  }

  /// The same kernel as the caller sees it when it computes Cᵀ = Bᵀ * Aᵀ.
  GemmKernel transposed() const {
    GemmKernel result = *this;
    result.order_a = tilework::transposed(order_b);
    result.order_b = tilework::transposed(order_a);
    result.order_c = tilework::transposed(order_c);
    std::swap(result.block_m, result.block_n);
    std::swap(result.warp_m, result.warp_n);
    return result;
  }
};

}  // namespace tilework
