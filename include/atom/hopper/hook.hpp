// What Hopper's instructions need from the machine under them, besides `Machine`. On the host that is the simulator,
// which gets each instruction's operands as the hardware does.
#pragma once

#include "../machine.hpp"
#include "tma_tensor.hpp"

namespace tilework {

/// What a map's elements are, which matters only to a reducing store. The others move `unsigned_integer`s.
enum class TmaNumber { unsigned_integer, signed_integer, f16, bf16, f32 };

/// How a reducing store combines a shared element with the global one.
enum class TmaReduction { add, min, max };

/// A tensor map, before the driver encodes it. Dimension 0 is the contiguous one.
struct TensorMapFields {
  static constexpr int most_dimensions = detail::most_tma_dimensions;
  void const* data;
  int dimensions;
  int element_bytes;
  int swizzle_bytes;         ///< 32, 64 or 128; 0 for none
  int box[most_dimensions];  ///< the elements that one instruction moves
  std::uint32_t extents[most_dimensions];
  int64_t strides[most_dimensions];  ///< in bytes
  TmaNumber number = TmaNumber::unsigned_integer;
  int64_t version = 0;  ///< in the simulator, which change in a kernel this is the result of
};

/// The element types of wgmma, as PTX spells them.
enum class WgmmaType { f16, bf16, tf32, e4m3, e5m2, s8, u8, f32, s32 };

#if !defined(__CUDACC_RTC__)
/// A matrix descriptor on the host, where its 18 bits of address count from `origin`, a multiple of 1024.
struct SharedMatrix {
  std::uint64_t descriptor;
  void const* origin;

  bool operator==(SharedMatrix const&) const = default;
};

/// One thread's operands of one wgmma, which adds A * B to `sums` or overwrites them.
struct WgmmaOperands {
  int n;
  WgmmaType sum_type, a_type, b_type;
  void* sums;                        ///< the thread's registers, which the instruction changes until it is waited for
  std::uint32_t const* a_registers;  ///< four of them; null if A is in shared memory
  SharedMatrix a, b;
  bool a_transposed, b_transposed;  ///< whether it is contiguous along M or N, and not along K
  bool adds = true;
  bool negated = false;    ///< whether exactly one of A and B has the scale -1
  bool saturates = false;  ///< whether an integer sum is clamped, and does not wrap
};

/// The hook through which Hopper's instructions run on a CPU. Pointers to shared memory are the calling block's own; a
/// `rank` names the same place in another block of the cluster.
class HopperMachine {
 public:
  virtual int block_rank_in_cluster() const = 0;
  virtual int cluster_size() const = 0;
  virtual dim3 cluster_shape() const = 0;
  /// The same place in the shared memory of the cluster's block `rank`.
  virtual void* map_shared(void const* pointer, int rank) = 0;
  virtual void cluster_arrive() = 0;
  virtual void cluster_arrive_relaxed() { cluster_arrive(); }
  virtual void cluster_wait() = 0;
  /// Arrives at one of the block's barriers 1 to 15, which `threads` share, and waits for them if `wait`.
  virtual void named_barrier(int number, int threads, bool wait) = 0;

  virtual void initialize_barrier(std::uint64_t* barrier, int arrivals) = 0;
  virtual void fence_barrier_init() {}
  /// Arrives once, after adding `expected_bytes` to what the phase waits for.
  virtual void arrive(std::uint64_t* barrier, int rank, int expected_bytes) = 0;
  /// Arrives once, when the cp.asyncs that this thread has started so far have landed.
  virtual void arrive_after_copies(std::uint64_t* barrier) = 0;
  /// Counts bytes that this thread has just stored to the block `rank`.
  virtual void count_stored(std::uint64_t* barrier, int rank, int bytes) = 0;
  /// Waits until the phase of this parity is over.
  virtual void wait(std::uint64_t* barrier, int parity) = 0;

  /// Orders this thread's earlier accesses to shared memory before later ones of TMA and wgmma.
  virtual void fence_async_proxy() = 0;
  /// Ends the launch unless this block may use the map with a corner of so many coordinates.
  virtual void require_map(TensorMapFields const* map, int dimensions) = 0;
  /// Starts a box at `corner` towards each block in `ranks`, a mask; or with 0, towards this block.
  virtual void load_box(TensorMapFields const& map, int const* corner, void* to, std::uint64_t* barrier,
                        unsigned ranks) = 0;
  virtual void store_box(TensorMapFields const& map, int const* corner, void const* from) = 0;
  virtual void reduce_box(TensorMapFields const& map, int const* corner, void const* from, TmaReduction reduction) = 0;
  virtual void prefetch_box(TensorMapFields const& map, int const* corner) = 0;
  virtual void commit_stores() = 0;
  /// Waits until all but the latest groups have read their shared memory.
  virtual void wait_for_stores(int groups_left) = 0;
  /// Waits until they have also written global memory.
  virtual void complete_stores(int groups_left) = 0;
  /// Writes a map to global memory. A block may use it after `acquire_map`.
  virtual void change_map(TensorMapFields* slot, TensorMapFields const& map) = 0;
  virtual void acquire_map(TensorMapFields const* slot) = 0;

  virtual void wgmma_fence() = 0;
  virtual void wgmma(WgmmaOperands const& operands) = 0;
  virtual void wgmma_commit() = 0;
  virtual void wgmma_wait(int groups_left) = 0;
  /// Sets the registers of each of the warp's threads. To grow, it waits until others have given up enough.
  virtual void set_registers(int /*count*/, bool /*grows*/) {}

  static HopperMachine& current() { return Machine::current().hopper(); }

 protected:
  ~HopperMachine() = default;
};

namespace detail {

/// The simulator defines it. It is a template so that only a program that calls it compiles the models.
template <class Unused = void>
bool install_hopper_models() noexcept;

}  // namespace detail
#endif

}  // namespace tilework
