// Whether two batches of matrices have a byte in common. Blocks of one matrix interleave without having any.
#pragma once

#include "../../layout/integer.hpp"

namespace tilework::detail {

/// Memory as `batches` times `runs` stretches of `run` bytes. The runs of one matrix do not overlap.
struct Footprint {
  int64_t first, run, runs, run_stride, batches, batch_stride;

  /// From the first byte of a matrix to past its last, and the same for the batch.
  int64_t span() const { return (runs - 1) * run_stride + run; }
  int64_t end() const { return first + (batches - 1) * batch_stride + span(); }
};

/// The first of some stretches of `length` bytes, which start at 0 and `stride` apart, that ends after `offset`.
inline int64_t first_ending_after(int64_t offset, int64_t length, int64_t stride) {
  return offset < length ? 0 : stride == 0 ? INT32_MAX : (offset - length) / stride + 1;
}

/// Looks for a common byte, and gives up after a few thousand steps. That is reached only by batches or long matrices
/// that interleave with different strides.
class OverlapSearch {
 public:
  bool finds(Footprint const& x, Footprint const& y) {
    if (x.end() <= y.first || y.end() <= x.first) return false;
    if (y.first > x.first) return finds(y, x);
    for (int64_t i = 0; i < x.batches && steps_left_ > 0; ++i, --steps_left_) {
      int64_t const start = x.first + i * x.batch_stride - y.first;
      for (int64_t j = first_ending_after(start, y.span(), y.batch_stride);
           j < y.batches && j * y.batch_stride < start + x.span() && steps_left_ > 0; ++j) {
        if (in_matrices(x, y, start - j * y.batch_stride)) return true;
      }
    }
    return false;
  }

 private:
  /// One matrix of each, of which that of `x` starts `distance` bytes later.
  bool in_matrices(Footprint const& x, Footprint const& y, int64_t distance) {
    if (distance < 0) return in_matrices(y, x, -distance);
    // With equal strides, each later run of x lies to y's runs as the first does.
    int64_t const runs = x.run_stride == y.run_stride ? 1 : x.runs;
    for (int64_t i = 0; i < runs && steps_left_-- > 0; ++i, distance += x.run_stride) {
      int64_t const other = first_ending_after(distance, y.run, y.run_stride);
      if (other >= y.runs) return false;
      if (other * y.run_stride < distance + x.run) return true;
    }
    return false;
  }

  int steps_left_ = 4096;
};

}  // namespace tilework::detail
