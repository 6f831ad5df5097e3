// Copies that move 16-byte vectors although their rows start anywhere. A misaligned vector is loaded as the two aligned
// ones that cover it, and shifted in registers.
#pragma once

#include "cooperative_copy.hpp"
#include "vector_run.hpp"

namespace tilework {
namespace detail {

template <class From, class To>
concept MovesInVectors = MovesAsBits<From, Bare<To>> && !Subbyte<typename From::value_type> &&
                         16 % sizeof(typename From::value_type) == 0 && From::space != Space::registers;

template <class L>
concept Strided = requires(L layout) { layout.stride(); };

/// The type of a mode's stride, which may be under a swizzle.
template <int Mode, class L>
TILEWORK_HOST_DEVICE constexpr auto stride_of_mode(L const& layout) {
  if constexpr (Strided<L>) {
    return stride<Mode>(layout);
  } else {
    return stride<Mode>(layout.layout_b());
  }
}
template <int Mode, class T>
using StrideOfMode = Bare<decltype(stride_of_mode<Mode>(declval<T>().layout()))>;

/// One run of adjacent elements, or several that are all aligned alike.
template <class T, int Width>
concept Runs = std::is_same_v<StrideOfMode<0, T>, _1> &&
               (Bare<T>::rank == 1 || (Bare<T>::rank == 2 && is_multiple_of_v<Width, StrideOfMode<1, T>>));

template <TensorLike T>
TILEWORK_HOST_DEVICE auto count_of_runs([[maybe_unused]] T const& runs) {
  if constexpr (T::rank == 1) {
    return _1{};
  } else {
    return size<1>(runs);
  }
}

template <TensorLike T>
TILEWORK_HOST_DEVICE auto address_in_run(T& runs, int run, int place) {
  if constexpr (Bare<T>::rank == 1) {
    return address_of(runs, place);
  } else {
    return raw_pointer_cast(locate(runs.data(), runs.layout(), make_coord(place, run)));
  }
}

/// The address of the 16 bytes from `place` on.
template <TensorLike T>
TILEWORK_HOST_DEVICE auto vector_in_run(T const& runs, int run, int place) {
  auto const* const start = address_in_run(runs, run, place);
  for (int i = 1; checked && !Strided<typename T::layout_type> && i < int(16 / sizeof(*start)); ++i) {
    if (address_in_run(runs, run, place + i) != start + i)
      fail("copy_misaligned: the source's swizzle splits vectors of 16 bytes");
  }
  require_aligned(start, 16);
  return start;
}

/// For a vector whose covers may not be read: its first `bytes`, one by one, and zeros after them.
TILEWORK_HOST_DEVICE uint128_t load_bytes(void const* from, int bytes) {
  std::uint64_t low = 0, high = 0;  // an array would be indexed at run time
  TILEWORK_NO_UNROLL
  while (bytes-- > 0) {
    high = high << 8 | low >> 56;
    low = low << 8 | static_cast<std::uint8_t const*>(from)[bytes];
  }
  return {std::uint32_t(low), std::uint32_t(low >> 32), std::uint32_t(high), std::uint32_t(high >> 32)};
}

}  // namespace detail

/// `to(i) = matrix(where(i))`, where that lies in the row-major `matrix`. The other values of `to` are unspecified.
///
/// `to` is a thread's registers, and `where` its partition of an identity tensor, in which each 16 bytes of values lie
/// along a row. Loads may reach into the gaps between rows, but never before the first element or past the last.
template <TensorLike Matrix, TensorLike Where, TensorLike To>
  requires detail::MovesInVectors<Matrix, To>
TILEWORK_HOST_DEVICE void load_misaligned(Matrix const& matrix, Where const& where, To&& to) {
  using T = typename Matrix::value_type;
  constexpr int width = 16 / sizeof(T), count = size_v<typename detail::Bare<To>::layout_type> / width;
  static_assert(Matrix::rank == 2 && detail::Strided<typename Matrix::layout_type> &&
                    std::is_same_v<detail::StrideOfMode<1, Matrix>, _1>,
                "load_misaligned: the matrix must have two modes, and the stride _1 along its rows");
  static_assert(
      count * width == size_v<typename Where::layout_type> &&
          count * width == size_v<typename detail::Bare<To>::layout_type>,
      "load_misaligned: the coordinates and the registers must have one static size, of whole 16-byte vectors");
  T const* const data = raw_pointer_cast(matrix.data());
  int const rows = size<0>(matrix), columns = size<1>(matrix);
  int64_t const leading = stride<0>(matrix);
  if (detail::checked && leading < 0) detail::fail("load_misaligned: the stride from row to row is negative");
  for (int i = 0; detail::checked && i < count * width; ++i) {
    auto const first = where(i / width * width);
    if (get<0>(where(i)) != get<0>(first) || get<1>(where(i)) != get<1>(first) + i % width || get<1>(first) < 0)
      detail::fail(
          "load_misaligned: each 16 bytes of a thread's values must lie along a row, from a column of 0 or more");
  }
  if (rows == 0 || columns == 0) return;

  // A vector outside the matrix is loaded from its edge instead, so that no load needs a test.
  auto const clamped = [](int index, int extent) {
    return int(unsigned(index) < unsigned(extent - 1) ? index : extent - 1);
  };
  auto const row_of = [&](int i) { return clamped(get<0>(where(i * width)), rows); };
  auto const column_of = [&](int i) { return clamped(get<1>(where(i * width)), columns); };
  auto const start = [&](int i) { return data + column_of(i) + unsigned(row_of(i)) * leading; };
  int const margin = leading >= 2 * width ? 1 : leading > 0 ? 2 * width : rows;  // rows that may be near either end
  auto const covered = [&](int i) -> bool {
    bool const at_start = row_of(i) >= margin || column_of(i) >= width;
    bool const at_end = row_of(i) < rows - margin || column_of(i) <= columns - 2 * width;
    return at_start & at_end;
  };
  bool all_covered = true;
  detail::repeat(Int<count>{}, [&](int i) { all_covered &= covered(i); });

  // The shifts come after the branch. Within it, ptxas would wait for the first loads before it issues the last.
  detail::Straddle<16> fetched[count];
  unsigned offsets[count]{};
  auto const fetch = [&](int i) {
    offsets[i] = detail::bytes_past_boundary<16>(start(i));
    fetched[i].load(start(i), offsets[i]);
  };
  if (all_covered) {
    detail::repeat(Int<count>{}, fetch);
  } else {
    detail::repeat(Int<count>{}, [&](int i) {
      if (covered(i)) return fetch(i);
      int const left = row_of(i) == get<0>(where(i * width)) ? columns - get<1>(where(i * width)) : 0;
      uint128_t const values = detail::load_bytes(start(i), (left < width ? left : width) * int(sizeof(T)));
      fetched[i].load(&values, 0);
    });
  }
  detail::repeat(Int<count>{}, [&](int i) {
    uint128_t const values[] = {fetched[i].shifted(offsets[i])};
    detail::scatter(values, to, i * width);
  });
}

/// Threads 0 to `Threads - 1` each call this, and together they fill `to` from `from(first)` on. It has no barrier.
///
/// Both are runs of adjacent elements at any alignment, and `from` may also be a slice of a swizzled tile. Only the
/// ends of `to` that fill no aligned vector are stored as single elements, and nothing outside `from` is read. A second
/// mode repeats the copy; the type of its stride must be a multiple of 16 bytes.
template <int Threads, TensorLike From, TensorLike To>
  requires detail::MovesInVectors<From, To>
TILEWORK_HOST_DEVICE void copy_misaligned(int thread, From const& from, To&& to, int first = 0) {
  using T = typename From::value_type;
  constexpr int width = 16 / sizeof(T);
  constexpr bool swizzled = !detail::Strided<typename From::layout_type>;
  static_assert(detail::Runs<From, width> && detail::Runs<To, width>,
                "copy_misaligned: both tensors need the stride _1 in mode 0, and any mode 1 needs a stride whose type "
                "is a multiple of 16 bytes");
  static_assert(detail::Strided<typename detail::Bare<To>::layout_type> && detail::Bare<To>::space != Space::registers,
                "copy_misaligned: the destination must lie in memory, with no swizzle");
  detail::require_thread<Threads>(thread);
  int const length = size<0>(to), available = size<0>(from), count = detail::count_of_runs(to);
  if (detail::checked && (first < 0 || length > available - first || count > detail::count_of_runs(from)))
    detail::fail("copy_misaligned: the source ends before the destination does");
  if (detail::checked && swizzled && available % width != 0)
    detail::fail("copy_misaligned: a swizzled source must consist of whole vectors of 16 bytes");

  unsigned const phase = swizzled ? 0 : detail::bytes_past_boundary<16>(raw_pointer_cast(from.data())) / sizeof(T);
  auto const split = detail::VectorRun<width>::of(length, raw_pointer_cast(to.data()));
  TILEWORK_NO_UNROLL
  for (int vector = thread; vector < split.vectors; vector += Threads) {
    int const place = split.start_of_vector(vector);
    unsigned const past = (first + place + phase) % width;
    int const cover = first + place - past;
    int const second = past == 0 ? cover : cover + width;  // a tile is read again rather than branch
    bool const covered = swizzled || past == 0 || (cover >= 0 && cover <= available - 2 * width);
#if defined(__CUDA_ARCH__)
#pragma unroll 4
#endif
    for (int run = 0; run < count; ++run) {
      detail::Straddle<16> fetched;
      if (covered)
        fetched.load_covers(detail::vector_in_run(from, run, cover), swizzled || past != 0,
                            [&] { return detail::vector_in_run(from, run, second); });
      uint128_t const values = covered ? fetched.shifted(past * sizeof(T))
                                       : detail::load_bytes(detail::address_in_run(from, run, first + place), 16);
      detail::move_word<uint128_t>(detail::address_in_run(to, run, place), &values);
    }
  }
  TILEWORK_NO_UNROLL
  for (int end = thread; end < split.ends; end += Threads) {
    int const place = split.place_of_end(end);
    TILEWORK_NO_UNROLL
    for (int run = 0; run < count; ++run)
      *detail::address_in_run(to, run, place) = *detail::address_in_run(from, run, first + place);
  }
}

}  // namespace tilework
