// CUDA's built-in functions give the same results in the simulator as on a GPU. The file is built for both.
#include "atom/builtins.hpp"

#include "algorithms/launch.hpp"
#include "atom/numbers.hpp"
#include "support/target.hpp"

using namespace tilework;

// Notes the first line at which a thread's value is not the expected one.
#define SAME(value, expected) \
  if ((value) != (expected)) atomicCAS(wrong_line, 0, __LINE__)

namespace {

template <class... Parameters>
void expect_all_same(void (*kernel)(int*, Parameters...), int blocks, int threads, Parameters... arguments) {
  Buffer<int> wrong_line(std::vector<int>{0});
  launch(kernel, blocks, threads, LaunchOptions{1024}, wrong_line.get(), arguments...);
  EXPECT_EQ(wrong_line.to_host()[0], 0);
}

__global__ void shuffles(int* wrong_line) {
  int const me = int(threadIdx.x) % warpSize;
  SAME(__shfl_sync(~0U, me, 37), 5);
  SAME(__shfl_sync(~0U, me, -1, 8), me / 8 * 8 + 7);
  SAME(__shfl_sync(~0U, me + 0.5, 31 - me), 31.5 - me);
  SAME(__shfl_up_sync(~0U, me, 3, 16), me % 16 < 3 ? me : me - 3);
  SAME(__shfl_down_sync(~0U, float(me), 3, 16), float(me % 16 > 12 ? me : me + 3));
  SAME(__shfl_down_sync(~0U, me, 33), me == 31 ? me : me + 1);
  SAME(__shfl_xor_sync(~0U, me, 5), me ^ 5);
  SAME(__shfl_xor_sync(~0U, me, 9, 8), (me & 8) != 0 ? me ^ 9 : me);
  SAME(__half2float(__shfl_xor_sync(~0U, __float2half(float(me)), 1)), float(me ^ 1));
  if (me % 2 == 0) SAME(__shfl_xor_sync(0x55555555, me, 2), me ^ 2);
  if (me % 2 == 1) SAME(__shfl_sync(0xaaaaaaaa, me, 1), 1);
}

__global__ void votes(int* wrong_line) {
  int const me = int(threadIdx.x) % warpSize;
  unsigned const half = me < 16 ? 0xffff : 0xffff0000;
  int same = 0;
  SAME(__ballot_sync(half, me % 4), half & 0xeeeeeeee);
  SAME(__any_sync(half, me == 3), int(me < 16));
  SAME(__all_sync(half, me != 3), int(me >= 16));
  SAME(__uni_sync(half, me == 3), int(me >= 16));
  SAME(__match_any_sync(~0U, me / 4), 0xfU << me / 4 * 4);
  SAME(__match_all_sync(half, me == 3 ? 1.0 : 2.0, &same), me < 16 ? 0 : half);
  SAME(same, int(me >= 16));
  SAME(__reduce_add_sync(half, me), me < 16 ? 120 : 376);
  SAME(__reduce_min_sync(~0U, 5 - me), -26);
  SAME(__reduce_max_sync(~0U, unsigned(5 - me)), ~0U);
  SAME(__reduce_or_sync(half, 1U << me), half);
  SAME(__reduce_and_sync(half, ~(1U << me)), ~half);
  SAME(__reduce_xor_sync(~0U, me < 3 ? 6U : 0U), 6U);
  SAME(__syncthreads_count(me < 5), 10);
  SAME(__syncthreads_or(threadIdx.x == 40) != 0, true);
  SAME(__syncthreads_or(0), 0);
  SAME(__syncthreads_and(threadIdx.x != 40), 0);
  SAME(__syncthreads_and(7) != 0, true);
  if (me < 7) SAME(__activemask(), 0x7fU);
}

/// The block has 40 threads, of which 4 leave.
__global__ void partial_warp(int* wrong_line) {
  if (threadIdx.x >= 36) return;
  SAME(__syncthreads_count(1), 36);
  SAME(__ballot_sync(~0U, 1), threadIdx.x < 32 ? ~0U : 0xfU);
}

TEST(Builtins, ShufflesVotesAndBarriers) {
  REQUIRE_TARGET();
  expect_all_same(shuffles, 1, 64);
  expect_all_same(votes, 1, 64);
  expect_all_same(partial_warp, 1, 40);
}

/// Each `extern __shared__` array is the block's dynamic shared memory.
__global__ void atomics(int* wrong_line) {
  extern __shared__ int words[];
  extern __shared__ unsigned naturals[];
  int const me = int(threadIdx.x);
  auto* const real = dynamic_shared_memory<float>() + 9;
  words[me] = me == 5 ? -1 : 0;
  __syncthreads();
  atomicAdd(&words[0], me), atomicSub(&words[1], me), atomicMin(&words[2], 3 - me), atomicMax(&words[3], me);
  atomicOr(&words[4], 1 << me % 8), atomicAnd(&words[5], ~(1 << me % 8)), atomicXor(&words[6], me + 1);
  atomicInc(&naturals[7], 9), atomicDec(&naturals[8], 9), atomicAdd(real, 0.5F);
  SAME(__syncthreads_count(atomicCAS(&words[10], 0, me + 1) == 0), 1);
  SAME(__syncthreads_count(atomicExch(&words[11], 1) == 0), 1);
  int const expected[] = {2016, -2016, -60, 63, 255, -256, 64, 4, 6, __float_as_int(32.F)};
  if (me < 10) SAME(words[me], expected[me]);
}

/// Blocks take turns by a flag, and within one the first warp waits for the second.
__global__ void take_turns(int* wrong_line, int* turn, int* value) {
  int const mine = 2 * int(blockIdx.x) + (threadIdx.x == 0 ? 1 : 0);
  if (threadIdx.x % 32 != 0) return;
  while (atomicAdd(turn, 0) != mine) __nanosleep(20);
  __threadfence();
  SAME(__ldcg(value), mine * mine);
  __stcg(value, (mine + 1) * (mine + 1));
  __threadfence();
  atomicAdd(turn, 1);
}

TEST(Builtins, AtomicsAndFlags) {
  REQUIRE_TARGET();
  expect_all_same(atomics, 2, 64);
  Buffer<int> words(std::vector<int>{0, 0});
  expect_all_same(take_turns, 3, 64, words.get(), words.get() + 1);
  EXPECT_EQ(words.to_host(), (std::vector<int>{6, 36}));
}

__global__ void intrinsics(int* wrong_line, unsigned bits, float x) {
  auto const near = [](float a, float b) { return fabsf(a - b) < 1e-5F; };
  SAME(__popc(bits) + __popcll(~0ULL), 13 + 64);
  SAME(__clz(int(bits)) + __clzll(0), 3 + 64);
  SAME(__ffs(int(bits)) + __ffsll(0), 4);
  SAME(__brev(bits), 0x1e6a2c48U);
  SAME(__byte_perm(bits, 0xaabbccdd, 0x7c21), 0xaadd3456U);
  SAME(__funnelshift_l(bits, 0xaabbccdd, 40), 0xbbccdd12U);
  SAME(__funnelshift_r(bits, 0xaabbccdd, 8), 0xdd123456U);
  SAME(__umulhi(bits, 256), 0x12U);
  SAME(__mulhi(-int(bits), 256), -0x13);
  SAME(__umul64hi(bits, 1ULL << 60), 0x1234567ULL);
  SAME(__mul64hi(-1, bits), -1);
  SAME(__mul24(int(bits | 0xffffff), 3), -3);
  SAME(__umul24(bits, 2), 0x68acf0U);
  SAME(min(bits, -1), bits);
  SAME(max(x * NAN, 1.F), 1.F);
  SAME(__float2int_rn(x) + __float2int_ru(x) * 10 + __float2int_rd(-x) * 100, 2 + 30 - 300);
  SAME(__float2int_rz(x * 1e20F), INT32_MAX);
  SAME(__saturatef(x) + __saturatef(x * NAN), 1.F);
  SAME(near(__expf(__logf(x)), x) && near(__exp10f(__log10f(x)), x) && near(__powf(2, __log2f(x)), x), true);
  SAME(near(__fdividef(__sinf(x), __cosf(x)), __tanf(x)) && near(rsqrtf(x) * __fsqrt_rn(x), 1), true);
}

TEST(Builtins, Intrinsics) {
  REQUIRE_TARGET();
  expect_all_same(intrinsics, 1, 1, 0x12345678U, 2.5F);
}

}  // namespace
