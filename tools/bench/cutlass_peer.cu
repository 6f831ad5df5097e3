#include <cutlass/gemm/device/gemm.h>

#include "../support/device.hpp"
#include "peers.hpp"

namespace tools {
namespace {

using cutlass::gemm::GemmShape;
using Element = cutlass::half_t;

template <class Block, class Warp, int Stages, bool Split>
using Peer =
    cutlass::gemm::device::Gemm<Element, cutlass::layout::RowMajor, Element, cutlass::layout::ColumnMajor, Element,
                                cutlass::layout::RowMajor, float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
                                Block, Warp, GemmShape<16, 8, 16>,
                                cutlass::epilogue::thread::LinearCombination<Element, 8, float, float>,
                                cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<8>, Stages, 8, 8, Split>;

/// Serial split-K rounds each partial sum to half, so many splits may fail the check; those are then not timed.
template <class Block, class Warp, int Stages, bool Split = false>
Candidate candidate(int m, int n, int splits = 1) {
  std::string const name = "cutlass " + std::to_string(Block::kM) + "x" + std::to_string(Block::kN) + "x" +
                           std::to_string(Block::kK) + "_" + std::to_string(Stages) +
                           (Split ? " split " + std::to_string(splits) : "");
  auto const semaphores = std::make_shared<DeviceArray<int>>(std::size_t(m / Block::kM + 1) * (n / Block::kN + 1));
  return {name, [=](GemmArguments const& p) {
            auto* const c = reinterpret_cast<Element*>(p.c);
            cutlass::Status const status =
                Peer<Block, Warp, Stages, Split>{}({{p.m, p.n, p.k},
                                                    {reinterpret_cast<Element const*>(p.a), p.lda},
                                                    {reinterpret_cast<Element const*>(p.b), p.ldb},
                                                    {c, p.ldc},
                                                    {c, p.ldc},
                                                    {1.0F, 0.0F},
                                                    splits},
                                                   semaphores->get());
            if (status != cutlass::Status::kSuccess)
              throw std::runtime_error(name + ": " + cutlassGetStatusString(status));
          }};
}

}  // namespace

std::vector<Candidate> cutlass_candidates(int m, int n, int k) {
  std::vector<Candidate> candidates = {candidate<GemmShape<128, 256, 64>, GemmShape<64, 64, 64>, 3>(m, n),
                                       candidate<GemmShape<256, 128, 64>, GemmShape<64, 64, 64>, 3>(m, n),
                                       candidate<GemmShape<128, 256, 32>, GemmShape<64, 64, 32>, 3>(m, n),
                                       candidate<GemmShape<128, 128, 64>, GemmShape<64, 64, 64>, 3>(m, n),
                                       candidate<GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, 4>(m, n),
                                       candidate<GemmShape<64, 64, 64>, GemmShape<32, 32, 64>, 4>(m, n)};
  int64_t const tiles = int64_t(tilework::ceil_div(m, 64)) * tilework::ceil_div(n, 64);
  for (int splits = 2;
       splits <= 16 && tiles * splits <= 4 * device_properties().multiProcessorCount && splits * 256 <= k;
       splits *= 2) {
    candidates.push_back(candidate<GemmShape<64, 64, 64>, GemmShape<32, 32, 64>, 4, true>(m, n, splits));
  }
  return candidates;
}

}  // namespace tools
