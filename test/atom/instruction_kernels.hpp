// A kernel named run_<atom> for each instruction, with nothing else in it. sass.sh reads their machine code.
#pragma once

#include "atom/copy/hinted.hpp"
#include "atom/copy/movmatrix.hpp"
#include "atom/copy/sm75.hpp"
#include "atom/copy/sm80.hpp"
#include "atom/mma/operations.hpp"
#include "instructions.hpp"

template <class Registers>
TILEWORK_DEVICE Registers& as(unsigned char* bytes) {
  return *reinterpret_cast<Registers*>(bytes);
}

template <class Op>
TILEWORK_DEVICE void execute(Lane& lane) {
  using tilework::Space;
  lane.architecture = tilework::detail::target_architecture;
  if constexpr (Op::architecture > tilework::detail::target_architecture) {
    return;
  } else if constexpr (tilework::MmaOperation<Op>) {
    Op::fma(as<typename Op::DRegisters>(lane.result), as<typename Op::ARegisters>(lane.operands[0]),
            as<typename Op::BRegisters>(lane.operands[1]), as<typename Op::CRegisters>(lane.operands[2]));
  } else if constexpr (Op::source == Space::shared) {
    __shared__ tilework::uint128_t rows[32][1];
    rows[threadIdx.x][0] = as<tilework::uint128_t>(lane.operands[0]);
    __syncthreads();
    Op::copy(rows[threadIdx.x], as<typename Op::DRegisters>(lane.result));
  } else if constexpr (Op::destination == Space::shared) {
    __shared__ tilework::uint128_t rows[32][1];
    Op::copy(as<typename Op::SRegisters>(lane.operands[0]), rows[threadIdx.x]);
    tilework::cp_async_wait<0>();
    as<tilework::uint128_t>(lane.result) = rows[threadIdx.x][0];
  } else {
    Op::copy(as<typename Op::SRegisters>(lane.operands[0]), as<typename Op::DRegisters>(lane.result));
  }
}

#define EACH_INSTRUCTION(PLAIN, OF_WORDS)    \
  TILEWORK_DETAIL_MMA_TABLE(PLAIN)           \
  TILEWORK_DETAIL_MATRIX_COPY_TABLE(PLAIN)   \
  TILEWORK_DETAIL_ASYNC_COPY_TABLE(OF_WORDS) \
  TILEWORK_DETAIL_LOAD_TABLE(OF_WORDS)       \
  TILEWORK_DETAIL_STORE_TABLE(OF_WORDS)

#define KERNEL(NAME, ...) \
  extern "C" __global__ void run_##NAME(Lane* lanes) { execute<tilework::__VA_ARGS__>(lanes[threadIdx.x]); }
#define PLAIN_KERNEL(NAME, ...) KERNEL(NAME, NAME)
#define WORD_KERNEL(NAME, ...) KERNEL(NAME, NAME<tilework::uint128_t>)
EACH_INSTRUCTION(PLAIN_KERNEL, WORD_KERNEL)
