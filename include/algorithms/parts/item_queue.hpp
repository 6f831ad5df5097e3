// Work that a block finds as it runs: its producer draws a ticket, works out the item, and hands that to the consumers.
#pragma once

#include "../../atom/hopper/pipeline.hpp"

namespace tilework {

/// Shares the numbers below `count` among the blocks of a grid, in rising order.
struct Tickets {
  int count;
  /// With a counter, which is 0 when the kernel starts, a number goes to the block that asks first. That evens out
  /// items of unequal cost. Without one, the blocks take turns.
  int* counter = nullptr;

  TILEWORK_DEVICE static int first() { return int(blockIdx.x); }
  /// A number from `count` on means that none is left. One thread of a block calls it.
  TILEWORK_DEVICE int after(int ticket) const {
    return int(gridDim.x) + (counter != nullptr ? atomicAdd(counter, 1) : ticket);
  }
};

/// The shared memory through which items pass from one thread to a team.
template <class Item, int Slots = 4>
  requires std::is_trivially_copyable_v<Item>
class ItemQueue {
 public:
  /// By one thread, before a barrier of the block.
  TILEWORK_DEVICE void initialize(int reading_warps) { pipeline_.initialize(reading_warps * warp_size); }

  /// The producer's end, for one thread.
  class Writer {
   public:
    TILEWORK_DEVICE explicit Writer(ItemQueue& queue) : queue_(queue) {}

    TILEWORK_DEVICE void push(Item const& item) { put(&item); }
    /// Says that no more items will come.
    TILEWORK_DEVICE void close() { put(nullptr); }

   private:
    TILEWORK_DEVICE void put(Item const* item) {
      wait_barrier(queue_.pipeline_.empty[next_.index], next_.phase ^ 1);
      if (item != nullptr) queue_.items_[next_.index] = *item;
      queue_.exists_[next_.index] = item != nullptr;
      arrive_barrier(queue_.pipeline_.full[next_.index]);
      ++next_;
    }

    ItemQueue& queue_;
    PipelineState<Slots> next_;
  };

  /// A consumer's end. All lanes of a warp make the same calls.
  class Reader {
   public:
    TILEWORK_DEVICE explicit Reader(ItemQueue& queue) : queue_(queue) {}

    /// Waits for the next item, and returns null if there is none. The item stays in shared memory, where it takes no
    /// registers, until it is released.
    TILEWORK_DEVICE Item const* pop() {
      queue_.pipeline_.consumer_wait(next_);
      int const slot = next_.index;
      ++next_;
      // The vote tells the compiler that the warp stays together.
      return __any_sync(~0U, queue_.exists_[slot]) ? &queue_.items_[slot] : nullptr;
    }
    TILEWORK_DEVICE void release(Item const* item) const {
      arrive_barrier(queue_.pipeline_.empty[item - queue_.items_]);
    }

   private:
    ItemQueue& queue_;
    PipelineState<Slots> next_;
  };

 private:
  TmaPipeline<Slots> pipeline_;
  Item items_[Slots];
  bool exists_[Slots];
};

}  // namespace tilework
