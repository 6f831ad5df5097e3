// Kernels whose costs are both counted by the simulator and measured by Nsight Compute.
#pragma once

#include <random>
#include <string>

#include "algorithms/launch.hpp"
#include "atom/builtins.hpp"
#include "atom/copy/sm75.hpp"
#include "atom/copy/sm80.hpp"

namespace profiled {

using namespace tilework;

/// Ints in each of the two global buffers.
constexpr int buffer_size = 4096;

/// The word that each lane touches, or -1.
struct Pattern {
  int words[warp_size];
};

enum class Instruction { load, store, atomic, matrix, transposed_matrix, async, async_past_l1 };

/// One request of the pattern, among plain accesses that set it up and keep it from being optimised away.
template <Instruction Kind, int Bytes>
__global__ void one_request(Pattern const pattern, int const* in, int* out) {
  using Word = uint_byte_t<Bytes>;
  __shared__ __align__(128) int memory[1024];
  int const lane = int(threadIdx.x);
  for (int i = lane; i < 1024; i += warp_size) memory[i] = i;
  __syncwarp();
  int const index = pattern.words[lane];
  if constexpr (Kind == Instruction::matrix || Kind == Instruction::transposed_matrix) {
    std::uint32_t values[Bytes / 4];
    SM75_LDSM<Bytes / 4, Kind == Instruction::transposed_matrix>::copy(reinterpret_cast<uint128_t(*)[1]>(memory)[index],
                                                                       values);
    out[lane] = int(values[0] ^ values[Bytes / 4 - 1] << 1);
  } else if (index >= 0) {
    auto& word = reinterpret_cast<Word(*)[1]>(memory)[index];
    auto const* const sources = reinterpret_cast<Word const(*)[1]>(in);
    if constexpr (Kind == Instruction::load) detail::move_word<Word>(reinterpret_cast<Word*>(out) + index, word);
    if constexpr (Kind == Instruction::store) detail::move_word<Word>(word, sources[index]);
    if constexpr (Kind == Instruction::atomic) out[lane] = atomicMax(memory + index, lane);
    if constexpr (Kind == Instruction::async) SM80_CP_ASYNC_CACHEALWAYS<Word>::copy(sources[lane], word);
    if constexpr (Kind == Instruction::async_past_l1) SM80_CP_ASYNC_CACHEGLOBAL<Word>::copy(sources[lane], word);
  }
  cp_async_wait<0>();
  __syncwarp();
  out[1024 + lane] = memory[lane];
}

template <int Padding>
__global__ void transpose(int const* in, int* out) {
  __shared__ int tile[32][32 + Padding];
  for (unsigned y = threadIdx.y; y < 32; y += blockDim.y) tile[y][threadIdx.x] = in[32 * y + threadIdx.x];
  __syncthreads();
  for (unsigned y = threadIdx.y; y < 32; y += blockDim.y) out[32 * y + threadIdx.x] = tile[threadIdx.x][y];
}

/// A tree of sums, over neighbours or over halves.
template <bool Interleaved>
__global__ void reduce(int const* in, int* out) {
  extern __shared__ int sums[];
  sums[threadIdx.x] = in[threadIdx.x];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    unsigned const pairs = blockDim.x / 2 / step;
    unsigned const mine = Interleaved ? 2 * step * threadIdx.x : threadIdx.x;
    if (threadIdx.x < pairs) sums[mine] += sums[mine + (Interleaved ? step : pairs)];
  }
  __syncthreads();
  out[threadIdx.x] = sums[0];
}

/// A loop whose turns some lanes skip, as at the edge of a ragged matrix.
template <int Stride>
__global__ void ragged(int const* in, int* out) {
  __shared__ int tile[6][32 * Stride];
  TILEWORK_NO_UNROLL
  for (unsigned turn = 0; turn < 6; ++turn) {
    if (turn % 2 == 1 || threadIdx.x < 20)
      tile[turn][Stride * ((threadIdx.x + turn) % 32)] = in[32 * turn + threadIdx.x];
  }
  __syncwarp();
  out[threadIdx.x] = tile[1][Stride * threadIdx.x];
}

/// Calls `visit(name, pattern)` for regular patterns and for seeded ones, within the first 256 words.
template <class Visit>
void for_each_pattern(Visit visit) {
  auto const give = [&](std::string const& name, auto word_of) {
    Pattern pattern{};
    for (int lane = 0; lane < warp_size; ++lane) pattern.words[lane] = word_of(lane);
    visit(name, pattern);
  };
  for (int const stride : {0, 1, 2, 3, 8})
    give("stride_" + std::to_string(stride), [=](int lane) { return stride * lane; });
  give("pairs", [](int lane) { return lane / 2; });
  give("pairs_apart", [](int lane) { return lane / 2 * 16; });
  give("alternating", [](int lane) { return lane / 4 * 2 + lane % 2; });
  give("eights", [](int lane) { return lane % 8; });
  give("half_in_pairs", [](int lane) { return lane < 16 ? lane / 2 : lane; });
  give("first_8_lanes", [](int lane) { return lane < 8 ? lane : -1; });
  give("first_8_apart", [](int lane) { return lane < 8 ? 32 * lane : -1; });
  give("even_lanes", [](int lane) { return lane % 2 == 0 ? lane : -1; });
  std::mt19937 random(1);
  give("random", [&](int) { return int(random() % 256); });
  give("random_lanes", [&](int) { return random() % 2 == 0 ? int(random() % 256) : -1; });
}

/// Calls `visit(name, run)`, where `run()` launches one kernel.
template <class Visit>
void for_each_kernel(int const* in, int* out, Visit visit) {
  auto const whole = [&](char const* name, void (*kernel)(int const*, int*), dim3 threads) {
    visit(name, [=] { launch(kernel, 1, threads, LaunchOptions{1024}, in, out); });
  };
  whole("transpose", transpose<0>, dim3(32, 8));
  whole("transpose_padded", transpose<1>, dim3(32, 8));
  whole("reduce_interleaved", reduce<true>, 256);
  whole("reduce_halves", reduce<false>, 256);
  whole("ragged", ragged<1>, 32);
  whole("ragged_stride_2", ragged<2>, 32);

  auto const patterned = [&](std::string const& name, void (*kernel)(Pattern, int const*, int*),
                             bool needs_all_lanes = false) {
    for_each_pattern([&](std::string const& pattern_name, Pattern const& pattern) {
      for (int const word : pattern.words) {
        if (needs_all_lanes && word < 0) return;
      }
      visit(name + "_" + pattern_name, [=] { launch(kernel, 1, warp_size, pattern, in, out); });
    });
  };
  using enum Instruction;
  patterned("load_2", one_request<load, 2>);
  patterned("load_4", one_request<load, 4>);
  patterned("load_8", one_request<load, 8>);
  patterned("load_16", one_request<load, 16>);
  patterned("store_4", one_request<store, 4>);
  patterned("store_8", one_request<store, 8>);
  patterned("store_16", one_request<store, 16>);
  patterned("atomic_4", one_request<atomic, 4>);
  patterned("ldmatrix_x1", one_request<matrix, 4>, true);
  patterned("ldmatrix_x4", one_request<matrix, 16>, true);
  patterned("ldmatrix_x2_trans", one_request<transposed_matrix, 8>, true);
  patterned("cp_async_ca_4", one_request<async, 4>);
  patterned("cp_async_ca_16", one_request<async, 16>);
  patterned("cp_async_cg_16", one_request<async_past_l1, 16>);
}

}  // namespace profiled
