// The kinds of picture, from run-time values. Bad or oversized input throws `std::invalid_argument`.
#pragma once

#include "../atom_description.hpp"
#include "model.hpp"

namespace tilework {

/// A layout's offsets: a row for each index of mode 0, a column for each of mode 1, and a panel for each of the rest.
/// Nested modes show their coordinates, with lines between their parts.
Picture layout_picture(Term const& layout);

/// The same, coloured by the bank of shared memory that each element of `bits` starts in. A swizzle alone is shown on
/// consecutive offsets.
Picture bank_picture(Term const& layout_or_swizzle, int bits);

/// Who holds each element of a tile. `thread_values` maps (thread, value) to an index, and `tile` is a shape, or a
/// layout from (row, column) to that index.
Picture thread_value_picture(Term const& thread_values, Term const& tile);

/// Who holds each element of A, B and C; or of a copy's source and destination.
Picture atom_picture(AtomDescription const& atom);

/// A layout, and beside it what `operation` makes of it: `"composition"`, or a divide such as `"zipped_divide"`.
Picture step_picture(std::string const& operation, Term const& layout, Term const& tiler);

/// How a GEMM is shared among blocks, warps and threads. `problem` and `block` are (M,N,K), and `mma` is repeated over
/// the block's tile.
Picture gemm_picture(Term const& problem, Term const& block, AtomDescription const& mma);

/// The same when each warp and each thread takes one rectangle of C, of the shape (M,N).
Picture gemm_picture(Term const& problem, Term const& block, Term const& warp, Term const& thread);

/// One thread's access to one word of memory.
struct Touch {
  int thread;
  int64_t byte;  ///< where the word starts
};

/// What one place in a kernel does to one array. Each thread's touches are in its own order.
struct Touches {
  std::string heading;
  int width;  ///< of a word, in bytes
  std::vector<Touch> touches{};
};

/// Memory in rows of 128 bytes, so that a column of shared memory stays in its banks, and who touches each word.
Picture memory_picture(std::vector<Touches> const& places);

/// The same for a layout from (thread, value) to the offset of an element of `bits`, moved `vector` values at a time.
Picture access_picture(Term const& access, int bits, int vector = 1);

}  // namespace tilework
