// Where a thread's fragment lies in C, and access to the same elements of other vectors and matrices.
//
// A kernel may compute the transpose of the caller's product. All that is public here is in the caller's terms.
#pragma once

#include "../../../atom/prefetch.hpp"
#include "../../../layout/tensor.hpp"
#include "arguments.hpp"

namespace tilework {

/// An element of C, as the caller numbers it.
struct Position {
  int row, column, batch;
};

/// Whether a vector has a value for each row of C, for each column, or one for the whole matrix.
enum class Each { row, column, matrix };

/// A tile of C whose sums are not ready yet. All threads of its team make the same calls.
struct TilePlace {
  Position corner;
  int rows, columns;    ///< that exist
  int thread, threads;  ///< the caller's number in its team, and the team's size

  /// Asks for the tile's part of a vector to be fetched into the L1 cache.
  template <class T>
  TILEWORK_DEVICE void prefetch(T const* vector, Each each) const {
    if (rows <= 0 || columns <= 0) return;
    int const count = each == Each::row ? rows : each == Each::column ? columns : 1;
    T const* const first = vector + (each == Each::row ? corner.row : each == Each::column ? corner.column : 0);
    constexpr int sector = 32 / int(sizeof(T));
    if (int const i = thread * sector; i < count + sector - 1) prefetch_to_l1(first + (i < count ? i : count - 1));
  }

  /// Asks for the tile's part of a matrix to be fetched into the L2 cache.
  template <class T>
  TILEWORK_DEVICE void prefetch(Matrix<T const> const& matrix) const {
    bool const by_rows = matrix.order == Order::t;
    T const* const first = matrix.data + corner.batch * matrix.batch_stride + (by_rows ? corner.column : corner.row);
    TILEWORK_NO_UNROLL
    for (int run = thread; run < (by_rows ? rows : columns); run += threads) {
      TILEWORK_NO_UNROLL
      for (int i = 0; i < (by_rows ? columns : rows); i += 64 / int(sizeof(T)))
        prefetch_to_l2(first + ((by_rows ? corner.row : corner.column) + run) * matrix.leading + i);
    }
  }
};

/// The place of each value of a fragment. `Coordinates` is a thread's part of a tile's identity tensor. Values past the
/// edge of C are meaningless: they read nothing outside a vector or matrix, and are never stored.
template <TensorLike Coordinates>
class FragmentPlace {
 public:
  static constexpr int count = size_v<typename Coordinates::layout_type>;

  /// `corner` and `left`, which is what exists from there on, are in the kernel's terms.
  TILEWORK_HOST_DEVICE FragmentPlace(Coordinates const& coordinates, Position corner, Shape<int, int> left,
                                     bool transposed)
      : coordinates_(coordinates), corner_(corner), left_(left), transposed_(transposed) {}

  TILEWORK_HOST_DEVICE int batch() const { return corner_.batch; }
  /// Whether value `i` is an element of C.
  TILEWORK_HOST_DEVICE bool exists(int i) const { return offset<0>(i) < room<0>() && offset<1>(i) < room<1>(); }
  /// Whether they all are.
  TILEWORK_HOST_DEVICE bool whole() const { return exists(count - 1); }
  TILEWORK_HOST_DEVICE Position position(int i) const { return position(i, transposed_); }

  /// Calls `visit(i, position)` for each value that exists. A whole fragment takes a path without bounds tests.
  TILEWORK_DETAIL_MAY_CALL_DEVICE
  template <detail::Callable<int, Position> Visit>
  TILEWORK_HOST_DEVICE void for_each_position(Visit const& visit) const {
    if (count > 1 && whole()) return transposed_ ? visit_whole(visit, true) : visit_whole(visit, false);
    TILEWORK_UNROLL
    for (int i = 0; i < count; ++i) {
      if (exists(i)) visit(i, position(i));
    }
  }

  /// Calls `visit(i, element)` for each value, with its element of a vector. Each element is loaded once. A value
  /// past the edge gets the last element or a zero.
  template <class T, detail::Callable<int, T> Visit>
  TILEWORK_HOST_DEVICE void for_each_in(T const* vector, Each each, Visit const& visit) const {
    if (each != Each::matrix && (each == Each::column) != transposed_) {
      T const* const first = vector + start<1>();
      if (count > 1 && offset<1>(count - 1) < room<1>()) return visit_vector<1, false>(first, 0, visit);
      return visit_vector<1, true>(first, room<1>() - 1, visit);
    }
    // A fragment has few of the kernel's rows, so keeping each index in range costs little.
    bool const one = each == Each::matrix;
    visit_vector<0, true>(vector + (one ? 0 : start<0>()), one ? 0 : room<0>() - 1, visit);
  }

  /// The fragment's elements of an M×N matrix, and zeros past the edge. All threads of a team call it together.
  template <class T>
  TILEWORK_HOST_DEVICE auto load(Matrix<T const> const& matrix) const {
    Tensor values = make_tensor<T>(Int<count>{});
    clear(values);
    for_each_address(matrix, [&](int i, T const* element) { values(i) = *element; });
    return values;
  }

  /// Writes a fragment to its elements of an M×N matrix. All threads of a team call it together.
  template <TensorLike Values, class T>
  TILEWORK_HOST_DEVICE void store(Values const& values, Matrix<T> const& matrix) const {
    for_each_address(matrix, [&](int i, T* element) { *element = values(i); });
  }

 protected:
  /// Along one of the kernel's modes: from value 0 to value `i`, which is a constant once loops are unrolled; the place
  /// of value 0; and what exists from there on.
  template <int Mode>
  TILEWORK_HOST_DEVICE int offset(int i) const {
    return int(get<Mode>(coordinates_(i))) - int(get<Mode>(coordinates_(0)));
  }
  template <int Mode>
  TILEWORK_HOST_DEVICE int start() const {
    return (Mode == 0 ? corner_.row : corner_.column) + int(get<Mode>(coordinates_(0)));
  }
  template <int Mode>
  TILEWORK_HOST_DEVICE int room() const {
    return get<Mode>(left_) - int(get<Mode>(coordinates_(0)));
  }

  template <class T, class Visit>
  TILEWORK_HOST_DEVICE void for_each_address(Matrix<T> const& matrix, Visit const& visit) const {
    bool const by_rows = (matrix.order == Order::t) != transposed_;
    int64_t const down = by_rows ? matrix.leading : 1;
    int64_t const across = by_rows ? 1 : matrix.leading;
    T* const first = matrix.data + batch() * matrix.batch_stride + start<0>() * down + start<1>() * across;
    if (count > 1 && by_rows && whole()) {
      TILEWORK_UNROLL
      for (int i = 0; i < count; ++i) visit(i, first + offset<0>(i) * down + offset<1>(i));
      return;
    }
    TILEWORK_UNROLL
    for (int i = 0; i < count; ++i) {
      if (exists(i)) visit(i, first + offset<0>(i) * down + offset<1>(i) * across);
    }
  }

  Coordinates coordinates_;
  Position corner_;
  Shape<int, int> left_;
  bool transposed_;

 private:
  TILEWORK_HOST_DEVICE Position position(int i, bool transposed) const {
    int const row = start<0>() + offset<0>(i);
    int const column = start<1>() + offset<1>(i);
    return {transposed ? column : row, transposed ? row : column, corner_.batch};
  }

  /// `transposed` is a constant here, so the compiler sees which values share a row or a column.
  TILEWORK_DETAIL_MAY_CALL_DEVICE
  template <class Visit>
  TILEWORK_HOST_DEVICE void visit_whole(Visit const& visit, bool transposed) const {
    TILEWORK_UNROLL
    for (int i = 0; i < count; ++i) visit(i, position(i, transposed));
  }

  TILEWORK_DETAIL_MAY_CALL_DEVICE
  template <int Mode, bool Bounded, class T, class Visit>
  TILEWORK_HOST_DEVICE void visit_vector(T const* first, int last, Visit const& visit) const {
    TILEWORK_UNROLL
    for (int i = 0; i < count; ++i) {
      int const at = offset<Mode>(i);
      if constexpr (Mode == 0) {
        visit(i, first[at > last ? last : at]);
      } else {
        // Columns are many, and each clamped index would take two registers for its address.
        visit(i, Bounded && at > last ? T{} : first[at]);
      }
    }
  }
};

}  // namespace tilework
