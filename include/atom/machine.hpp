// What instructions need from the machine under them. On a GPU that is the hardware; on the host, the simulator.
#pragma once

#if !defined(__CUDACC_RTC__)
#include <driver_types.h>
#include <vector_types.h>

#include <source_location>
#endif

#include "../layout/integer.hpp"

#if defined(__CUDACC__)
#define TILEWORK_TARGET on_gpu
#else
/// The name of an inline namespace, which differs between nvcc and a host compiler. With kernels and their callers
/// in it, one program can link both the GPU's and the simulator's build of a kernel.
#define TILEWORK_TARGET on_cpu
#endif

// Static shared arrays are zero-initialised thread-local variables. A section of initialised data keeps the variables
// that kernels may read out of the gaps between them, where an overrun must not find anything lawful.
#if defined(TILEWORK_SIMULATOR_CHECKS)
#define TILEWORK_DETAIL_BUILTIN(name) __attribute__((section(".tdata.tilework_" #name)))
#else
#define TILEWORK_DETAIL_BUILTIN(name)
#endif

namespace tilework {

/// The lanes of a warp. Unlike `warpSize` on a GPU, it is a constant expression.
constexpr int warp_size = 32;

#if !defined(__CUDACC_RTC__)
/// What `launch` takes besides the grid and the block. The simulator ignores the stream, and runs the kernel at once.
struct LaunchOptions {
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool overlap = false;  ///< on sm_90 and later, start early; the kernel must call `wait_for_previous_kernel`
  int cluster = 1;       ///< on sm_90 and later, the blocks along x that run together; it must divide the grid
  int cluster_y = 1;     ///< the same along y; a cluster has at most 8 blocks in all
  int cluster_z = 1;     ///< the same along z
};

/// How an instruction touches memory. A cp.async is an `async_load` and an `async_store`; ldmatrix is a `matrix_load`.
enum class Access { load, store, atomic, matrix_load, async_load, async_store, tma_load, tma_store, wgmma, mbarrier };

class HopperMachine;

namespace detail {

/// The threads for which an atomic is atomic, or a fence orders. The simulator has one device, so that is the system
/// too.
enum class Scope { block, device };

/// What an atomic access does, and what it orders. The defaults are those of `atomicAdd` and its kin.
struct Atomic {
  enum class Kind { load, store, update };
  /// `unstated` is for CUDA's C functions, which have no memory order. The checks take them to acquire.
  enum class Order { unstated, relaxed, acquire, release, both };

  Kind kind = Kind::update;
  Order order = Order::unstated;
  Scope scope = Scope::device;
};

/// Is told of the memory that host calls allocate for themselves in the simulator, so that checks know its bounds.
class MemoryWatcher {
 public:
  static inline thread_local MemoryWatcher* current = nullptr;

  virtual void allocated(void const* data, std::size_t bytes) = 0;
  virtual void freed(void const* data) = 0;

 protected:
  ~MemoryWatcher() = default;
};

}  // namespace detail

/// The hook through which instructions run on a CPU. The simulator implements it.
class Machine {
 public:
  /// The CPU model of a warp-wide instruction. It gets the operands of each lane, and runs once for the warp.
  using WarpModel = void (*)(void* const* lanes);

  /// The lanes that met at a shuffle or a vote, and what each gave. The others' values have all bits set.
  struct WarpValues {
    unsigned lanes;
    std::uint64_t values[warp_size];
  };

  /// How many threads met at a barrier, and how many of them voted yes.
  struct Votes {
    int threads;
    int yes;
  };

  /// Waits for all lanes of the warp to arrive with the same model, and runs it.
  virtual void converge(WarpModel model, void* operands) = 0;
  /// Waits for the lanes of `mask` that have not returned to arrive at the same `instruction`.
  virtual WarpValues exchange(char const* instruction, unsigned mask, std::uint64_t value) = 0;
  /// The lanes that reach this source line once the whole warp has gone as far as it can.
  virtual unsigned active_lanes(int line) = 0;
  virtual Votes synchronize_block(bool vote) = 0;
  /// The same, with the place, whose column tells two barriers on one line apart.
  virtual Votes synchronize_block_at(bool vote, std::source_location /*at*/) { return synchronize_block(vote); }

  /// Queues a copy of `bytes`, of which those past `valid_bytes` are zero. It lands when it is waited for.
  virtual void copy_async(void* to, void const* from, int bytes, int valid_bytes) = 0;
  virtual void commit_copies() = 0;
  virtual void wait_for_copies(int groups_left) = 0;

  /// Runs `change(context)`, which reads and writes the word at `address`, as one atomic access.
  virtual void atomically(void* address, int bytes, void (*change)(void*), void* context) = 0;
  /// The same for any kind of atomic access.
  virtual void atomically_as(detail::Atomic /*how*/, void* address, int bytes, void (*change)(void*), void* context) {
    atomically(address, bytes, change, context);
  }
  virtual void fence() = 0;
  virtual void fence_within(detail::Scope /*scope*/) { fence(); }
  /// Says that this thread may be waiting for `address` to change. If it asks again, other threads get a turn.
  virtual void poll(void const* address) = 0;
  /// Tells the checks of a word that a model will touch for this thread; they do not see into models. A `matrix_load`
  /// happens at the `converge` that follows.
  virtual void observe(Access access, void const* address, int bytes) = 0;
  /// Tells the checks that the next load goes through the read-only cache.
  virtual void observe_read_only(void const* /*address*/, int /*bytes*/) {}
  /// Tells the checks that this thread was about to move a misaligned word.
  virtual void misaligned(void const* address, int bytes) = 0;

  virtual void wait_for_previous_kernel() {}
  virtual void release_next_kernel() {}

  virtual HopperMachine& hopper() = 0;
  virtual void* dynamic_shared_memory() = 0;
  virtual int thread_number() const = 0;
  virtual int block_number() const = 0;

  /// The simulation that this host thread is running, if any.
  TILEWORK_DETAIL_BUILTIN(running) static inline thread_local Machine* running = nullptr;

  static Machine& current() {
    if (running == nullptr)
      throw std::logic_error("a GPU instruction ran outside a kernel; start it with tilework::launch");
    return *running;
  }

 protected:
  ~Machine() = default;
};
#endif

namespace detail {

/// The compute capability being compiled for, as 80 for sm_80. The simulator has every instruction.
#if defined(__CUDA_ARCH__)
constexpr int target_architecture = __CUDA_ARCH__ / 10;
#else
constexpr int target_architecture = 10000;
#endif

template <int Needed, int Target = target_architecture>
struct RequireArchitecture {
  static_assert(Target >= Needed, "the target lacks this atom's instruction; compile with -arch=sm_<Needed> or later");
  static constexpr bool value = true;
};

TILEWORK_HOST_DEVICE bool is_aligned(void const* address, int bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

#if defined(__CUDACC__)
TILEWORK_DEVICE std::uint32_t shared_address(void const* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}
#endif

}  // namespace detail

/// The block's dynamic shared memory, as much as the launch asked for, aligned to 128 bytes, or to 1024 if `T` needs
/// more.
template <class T>
TILEWORK_HOST_DEVICE T* dynamic_shared_memory() {
#if defined(__CUDA_ARCH__)
  if constexpr (alignof(T) <= 128) {
    extern __shared__ __align__(128) unsigned char tilework_dynamic_shared[];
    return reinterpret_cast<T*>(tilework_dynamic_shared);
  } else {
    extern __shared__ __align__(1024) unsigned char tilework_aligned_dynamic_shared[];
    return reinterpret_cast<T*>(tilework_aligned_dynamic_shared);
  }
#else
  return static_cast<T*>(Machine::current().dynamic_shared_memory());
#endif
}

/// Whether this is the given thread of the given block, each counted with x fastest. The host is thread 0 of block 0.
TILEWORK_HOST_DEVICE bool thread(int thread_number, int block_number = 0) {
#if defined(__CUDA_ARCH__)
  return int(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) == thread_number &&
         int(blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) == block_number;
#else
  Machine const* const machine = Machine::running;
  return machine == nullptr ? thread_number == 0 && block_number == 0
                            : machine->thread_number() == thread_number && machine->block_number() == block_number;
#endif
}

/// Whether this is the first thread of the first block: the one to print from.
TILEWORK_HOST_DEVICE bool thread0() { return thread(0, 0); }

}  // namespace tilework
