// cuda::atomic and cuda::atomic_ref give the same results in the simulator as on a GPU. The file is built for both.
#include <gmock/gmock.h>

#include <cuda/atomic>

#include "same.hpp"

namespace {

template <class T>
using BlockAtomic = cuda::atomic_ref<T, cuda::thread_scope_block>;
using SmallAtomic = cuda::atomic<unsigned char, cuda::thread_scope_block>;

__global__ void operations(int* wrong_line) {
  __shared__ int words[8];
  __shared__ float real;
  __shared__ int* pointer;
  __shared__ SmallAtomic small;
  int const me = int(threadIdx.x);
  if (me < 8) words[me] = me == 5 ? -1 : 0;
  if (me == 0) real = 0, pointer = words, new (&small) SmallAtomic(200);
  __syncthreads();
  BlockAtomic<int>{words[0]} += me;
  BlockAtomic<int>{words[1]}.fetch_sub(me, cuda::memory_order_relaxed);
  BlockAtomic<int>{words[2]}.fetch_min(3 - me);
  BlockAtomic<int>{words[3]}.fetch_max(me);
  BlockAtomic<int>{words[4]} |= 1 << me % 8;
  BlockAtomic<int>{words[5]} &= ~(1 << me % 8);
  BlockAtomic<int>{words[6]} ^= me + 1;
  BlockAtomic<float>{real}.fetch_add(0.5F);
  if (me < 3) BlockAtomic<int*>{pointer}.fetch_add(2);
  ++small;
  int seen = 0;
  bool const first = BlockAtomic<int>{words[7]}.compare_exchange_strong(seen, 9);
  SAME(seen, first ? 0 : 9);
  SAME(__syncthreads_count(first), 1);
  int const expected[] = {2016, -2016, -60, 63, 255, -256, 64, 9};
  SAME(words[me % 8], expected[me % 8]);
  SAME(real, 32.F);
  SAME(pointer, words + 6);
  SAME(small.load(), 8);
}

/// One warp spins or waits for the other.
__global__ void hand_over(int* wrong_line, unsigned sender, bool waits) {
  __shared__ int flag, data;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  BlockAtomic<int> const ready(flag);
  if (threadIdx.x == sender) {
    data = 7;
    ready.store(1, cuda::memory_order_release);
    ready.notify_all();
  } else if (threadIdx.x == 32 - sender) {
    if (waits) ready.wait(0, cuda::memory_order_acquire);
    while (!waits && ready.load(cuda::memory_order_acquire) == 0) {
    }
    SAME(data, 7);
  }
}

__global__ void under_lock(int* wrong_line) {
  __shared__ int word, count;
  if (threadIdx.x == 0) word = count = 0;
  __syncthreads();
  BlockAtomic<int> const lock(word);
  // After the loop, nvcc would have the lane with the lock wait for those that still spin.
  for (bool done = false; !done;) {
    int free = 0;
    done = lock.compare_exchange_weak(free, 1, cuda::memory_order_acquire);
    if (!done) continue;
    int const before = count;
    __nanosleep(10);
    count = before + 1;
    lock.store(0, cuda::memory_order_release);
  }
  __syncthreads();
  SAME(count, 40);
}

TEST(CudaAtomic, GivesTheSameResults) {
  REQUIRE_TARGET();
  expect_all_same(operations, 2, 64, {});
}

TEST(CudaAtomic, OrdersOtherAccesses) {
  REQUIRE_TARGET();
  expect_all_same(under_lock, 1, 40, {});
  for (unsigned const sender : {0, 32}) {
    expect_all_same(hand_over, 1, 64, {}, sender, false);
    expect_all_same(hand_over, 1, 64, {}, sender, true);
  }
}

TEST(CudaAtomic, WorksOnTheHost) {
  cuda::atomic<int> number(3);
  int expected = 4;
  EXPECT_EQ(number.fetch_max(5), 3);
  EXPECT_FALSE(number.compare_exchange_strong(expected, 6));
  EXPECT_TRUE(number.compare_exchange_strong(expected, 6));
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst);
  number.wait(5);
  EXPECT_EQ(number.exchange(1) + number.load(), 7);
}

#if !defined(__CUDACC__)
using tilework::detail::Atomic;
using tilework::detail::Scope;

/// A machine that has only atomics and fences, and notes what it is told of them.
class Recorder final : public tilework::Machine {
 public:
  Recorder() { running = this; }
  ~Recorder() { running = nullptr; }

  /// What has happened since the last call.
  std::string told() { return std::exchange(told_, ""); }

  void atomically_as(Atomic how, void* /*address*/, int bytes, void (*change)(void*), void* context) override {
    told_ += std::array{"load ", "store ", "update "}[int(how.kind)];
    told_ += std::array{"unstated ", "relaxed ", "acquire ", "release ", "both "}[int(how.order)];
    told_ += name_of(how.scope) + std::to_string(bytes);
    change(context);
  }
  void fence_within(Scope scope) override { told_ += name_of(scope) + "fence"; }

  void converge(WarpModel, void*) override { refuse(); }
  WarpValues exchange(char const*, unsigned, std::uint64_t) override { refuse(); }
  unsigned active_lanes(int) override { refuse(); }
  Votes synchronize_block(bool) override { refuse(); }
  void copy_async(void*, void const*, int, int) override { refuse(); }
  void commit_copies() override { refuse(); }
  void wait_for_copies(int) override { refuse(); }
  void atomically(void*, int, void (*)(void*), void*) override { refuse(); }
  void fence() override { refuse(); }
  void poll(void const*) override { refuse(); }
  void observe(tilework::Access, void const*, int) override { refuse(); }
  void misaligned(void const*, int) override { refuse(); }
  tilework::HopperMachine& hopper() override { refuse(); }
  void* dynamic_shared_memory() override { refuse(); }
  int thread_number() const override { refuse(); }
  int block_number() const override { refuse(); }

 private:
  static std::string name_of(Scope scope) { return scope == Scope::block ? "block " : "device "; }
  [[noreturn]] static void refuse() { throw std::logic_error("not an atomic"); }

  std::string told_;
};

TEST(CudaAtomic, TellsItsKindOrderAndScope) {
  Recorder machine;
  int word = 0;
  int expected = 5;
  BlockAtomic<int> const block(word);
  cuda::atomic<long, cuda::thread_scope_device> volatile device(0);
  cuda::std::atomic<int> system(0);
#define EXPECT_TOLD(operation, text) EXPECT_EQ((operation, machine.told()), text)
  EXPECT_TOLD(block.load(), "load acquire block 4");
  EXPECT_TOLD(block.load(cuda::memory_order_relaxed), "load relaxed block 4");
  EXPECT_TOLD(block = 1, "store release block 4");
  EXPECT_TOLD(block.wait(0), "load acquire block 4");
  EXPECT_TOLD(block.compare_exchange_strong(expected, 2, cuda::memory_order_acq_rel), "load acquire block 4");
  EXPECT_TOLD(block.compare_exchange_weak(expected, 2, cuda::memory_order_release), "update release block 4");
  EXPECT_TOLD(block.fetch_max(0, cuda::memory_order_consume), "update acquire block 4");
  EXPECT_TOLD(device.fetch_min(-1), "update both device 8");
  EXPECT_TOLD(device.load(), "load acquire device 8");
  EXPECT_TOLD(system.exchange(1, cuda::memory_order_relaxed), "update relaxed device 4");
  EXPECT_TOLD(cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_block), "block fence");
  EXPECT_TOLD(cuda::atomic_thread_fence(cuda::memory_order_acquire), "device fence");
  EXPECT_TOLD(cuda::std::atomic_thread_fence(cuda::memory_order_seq_cst), "device fence");
  EXPECT_TOLD(cuda::atomic_thread_fence(cuda::memory_order_relaxed), "");
  EXPECT_EQ(word, 2);
}

__global__ void overrun() {
  __shared__ int words[4];
  BlockAtomic<int>{words[threadIdx.x + 4]}.store(1);
}

__global__ void wait_in_vain(int* flag) { cuda::atomic_ref<int>{*flag}.wait(0); }

TEST(CudaAtomic, IsChecked) {
  tilework::simulator::Checks checks;
  int flag = 0;
  EXPECT_THROW(tilework::launch(overrun, 1, 1), tilework::simulator::KernelError);
  EXPECT_THROW(tilework::launch(wait_in_vain, 1, 1, &flag), tilework::simulator::KernelError);
  ASSERT_EQ(checks.findings().size(), 2);
  EXPECT_EQ(checks.findings()[0].problem, tilework::simulator::Problem::out_of_bounds);
  EXPECT_EQ(checks.findings()[1].problem, tilework::simulator::Problem::endless_spin);
}
#endif

}  // namespace
