// Equal shares of work whose sizes may be known only on the device, such as the keys of each sequence in a cache.
#pragma once

#include "../reduce_across.hpp"

namespace tilework {

/// Each batch has `units` of the same number of steps, at least one. All steps are laid end to end, and each worker
/// takes a stretch of the same length, which may begin and end inside units. So it has at most two incomplete units.
/// @code
/// for (Stretch mine(blockIdx.x, gridDim.x, batches, heads, steps_of); !mine.done();)
///   work_on(mine.take(steps_of(mine.batch())));
/// @endcode
class Stretch {
 public:
  /// What a worker has of one unit.
  struct Piece {
    int batch, unit;
    int first_step, steps;
    int parts;  ///< in the first piece of a unit, how many workers in a row share it; in the others, 0
  };

  /// For batches that all have `steps`, with stretches of a given `length`.
  TILEWORK_HOST_DEVICE Stretch(int worker, int64_t length, int batches, int units, int steps)
      : length_(length), units_(units) {
    int64_t const each = int64_t(units) * steps;
    int64_t const start = worker * length;
    if (!begin(start, batches * each)) return;
    batch_ = int(start / each);
    enter(start % each, steps);
  }

  /// For batches that have `steps_of(batch)`, shared among all `workers`. All lanes of a warp call it together.
  template <std::invocable<int> StepsOf>
  TILEWORK_DEVICE Stretch(int worker, int workers, int batches, int units, StepsOf const& steps_of) : units_(units) {
    int const lane = int(detail::thread_in_block() % warp_size);
    int64_t total = 0;
    for (int batch = lane; batch < batches; batch += warp_size) total += steps_of(batch);
    total = reduce_across_warp(total) * units;
    length_ = (total + workers - 1) / workers;
    int64_t start = worker * length_;
    if (!begin(start, total)) return;
    for (;; batch_ += warp_size) {
      int const steps = batch_ + lane < batches ? steps_of(batch_ + lane) : 0;
      int64_t const end = sum_up_to(lane, steps) * units;
      if (int const found = reduce_across_warp(int(end <= start)); found < warp_size) {
        batch_ += found;
        enter(start - __shfl_sync(~0U, end - int64_t(steps) * units, found), __shfl_sync(~0U, steps, found));
        return;
      }
      start -= __shfl_sync(~0U, end, warp_size - 1);
    }
  }

  TILEWORK_HOST_DEVICE bool done() const { return left_ == 0; }
  /// That of the next piece.
  TILEWORK_HOST_DEVICE int batch() const { return batch_; }

  /// The next piece, where a unit of its batch has `steps`.
  TILEWORK_HOST_DEVICE Piece take(int steps) {
    int const taken = left_ < steps - step_ ? int(left_) : steps - step_;
    int const parts = step_ > 0 ? 0 : taken == steps ? 1 : 2 + int((steps - taken - 1) / length_);
    Piece const piece{batch_, unit_, step_, taken, parts};
    left_ -= taken;
    step_ = 0;
    if (++unit_ == units_) unit_ = 0, ++batch_;
    return piece;
  }

 private:
  TILEWORK_HOST_DEVICE bool begin(int64_t start, int64_t total) {
    left_ = start >= total ? 0 : total - start < length_ ? total - start : length_;
    return !done();
  }
  TILEWORK_HOST_DEVICE void enter(int64_t within_batch, int steps) {
    unit_ = int(within_batch / steps);
    step_ = int(within_batch % steps);
  }
  /// Of this lane and those before it.
  TILEWORK_DEVICE static int64_t sum_up_to(int lane, int64_t sum) {
    TILEWORK_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      int64_t const before = __shfl_up_sync(~0U, sum, distance);
      if (lane >= distance) sum += before;
    }
    return sum;
  }

  int64_t length_ = 0, left_ = 0;
  int units_;
  int batch_ = 0, unit_ = 0, step_ = 0;
};

}  // namespace tilework
