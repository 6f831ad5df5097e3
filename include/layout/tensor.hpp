// Tensor: a layout over data that it either points at or owns.
#pragma once

#include "algebra/cast.hpp"
#include "modes.hpp"
#include "pointer.hpp"

namespace tilework {
namespace detail {

/// A copy that cannot be assigned to, since that would do nothing. A built-in type needs no `const` for this.
template <class T>
using ReadOnly = std::conditional_t<std::is_class_v<T>, T const, T>;

}  // namespace detail

/// The engine of a tensor that points at its data.
template <IteratorLike Iterator>
struct ViewEngine {
  using element_type = typename detail::IteratorTraits<Iterator>::element_type;
  using value_type = std::remove_cv_t<element_type>;
  Iterator iterator;

  TILEWORK_HOST_DEVICE constexpr Iterator& begin() & { return iterator; }
  TILEWORK_HOST_DEVICE constexpr detail::ReadOnly<Iterator> begin() const& { return iterator; }
};

/// The engine of a tensor that owns its `N` elements, which a kernel keeps in registers. It has no constructor, so
/// it may also be a `__shared__` variable; it is the tensor that sets the elements to zero.
template <class T, int N>
struct ArrayEngine {
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  alignas(16) T elements[N == 0 ? 1 : Subbyte<T> ? (N * sizeof_bits_v<T> + 7) / 8 : N];

  TILEWORK_HOST_DEVICE constexpr auto const begin() { return make_rmem_ptr(elements); }
  TILEWORK_HOST_DEVICE constexpr auto const begin() const { return make_rmem_ptr(elements); }
};

/// A view of `layout` from `iterator` on.
template <IteratorLike Iterator, LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto make_tensor(Iterator iterator, L const& layout) {
  using Engine = ViewEngine<decltype(detail::as_iterator(iterator))>;
  return Tensor<Engine, L>(Engine{detail::as_iterator(iterator)}, layout);
}

/// A view of the layout that `make_layout(shape, more...)` gives.
template <IteratorLike Iterator, IntTuple S, class... More>
TILEWORK_HOST_DEVICE constexpr auto make_tensor(Iterator iterator, S const& shape, More const&... more) {
  return make_tensor(iterator, make_layout(shape, more...));
}

namespace detail {

/// The view of an operation that gives (layout, offset).
template <class Iterator, class L, class Offset>
TILEWORK_HOST_DEVICE constexpr auto view_at(Iterator iterator, tuple<L, Offset> const& part) {
  return make_tensor(iterator + slot<1>(part), slot<0>(part));
}

/// The iterator at the element `coord`.
template <class Iterator, class L, class Coordinate>
TILEWORK_HOST_DEVICE constexpr auto locate(Iterator iterator, L const& layout, Coordinate const& coord) {
  auto const offset = perform<op::index_in_two>(layout, coord);
  return iterator + slot<0>(offset) + slot<1>(offset);
}

template <class Iterator, class L, class Coordinate>
TILEWORK_HOST_DEVICE constexpr decltype(auto) access(Iterator iterator, L const& layout, Coordinate const& coord) {
  if constexpr (has_underscore<Coordinate>) {
    return view_at(iterator, perform<op::slice_and_offset>(coord, layout));
  } else {
    return *locate(iterator, layout, coord);
  }
}

namespace engine {

/// The number of elements that an owning tensor holds.
TILEWORK_CONSTEXPR Node owned_elements(Workspace& w, Node const& layout) {
  if (!is_known(layout)) {
    w.refuse(
        "a tensor that owns its elements lives in registers, so each `?` must be static; use Int<N>, or give it a "
        "pointer");
    return number(1);
  }
  for (Node const& mode : leaves(w, domain(layout))) {
    w.require(either(0 <= mode.stride, mode.extent <= 1), "the stride {} would reach before the tensor's own storage",
              mode.stride);
  }
  return cosize(w, layout);
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(owned_elements, "make_tensor", "A", owned_elements)

}  // namespace detail

/// Data seen through a layout. Copying a view shares the data, and copying an owning tensor copies it.
template <class Engine, class L>
struct Tensor : private detail::Parts<L> {
  using engine_type = Engine;
  using layout_type = L;
  using element_type = typename Engine::element_type;
  using value_type = std::remove_cv_t<element_type>;
  using iterator = detail::Bare<decltype(detail::declval<Engine&>().begin())>;
  static constexpr int rank = rank_v<L>;
  static constexpr Space space = detail::IteratorTraits<iterator>::space;

  TILEWORK_HOST_DEVICE constexpr Tensor() : detail::Parts<L>{}, engine_{} {}
  TILEWORK_HOST_DEVICE constexpr Tensor(Engine const& engine, L const& layout)
      : detail::Parts<L>(0, layout), engine_(engine) {}

  /// The iterator that the layout's offsets count from. Assigning to that of a view moves the view.
  TILEWORK_HOST_DEVICE constexpr decltype(auto) data() & { return engine_.begin(); }
  TILEWORK_HOST_DEVICE constexpr detail::ReadOnly<iterator> data() && { return engine_.begin(); }
  TILEWORK_HOST_DEVICE constexpr decltype(auto) data() const& { return engine_.begin(); }
  TILEWORK_HOST_DEVICE constexpr Engine& engine() { return engine_; }
  TILEWORK_HOST_DEVICE constexpr Engine const& engine() const { return engine_; }
  TILEWORK_HOST_DEVICE constexpr L layout() const {
    return detail::slot<0>(static_cast<detail::Parts<L> const&>(*this));
  }
  TILEWORK_HOST_DEVICE constexpr auto shape() const { return layout().shape(); }
  TILEWORK_HOST_DEVICE constexpr auto stride() const { return layout().stride(); }
  TILEWORK_HOST_DEVICE constexpr auto size() const { return tilework::size(layout()); }

  /// The element at an index or coordinate; or, if that has a `_`, a view of the slice.
  template <CoordLike... Coordinate>
  TILEWORK_HOST_DEVICE constexpr decltype(auto) operator()(Coordinate const&... coord) {
    return detail::access(data(), layout(), detail::as_coord(coord...));
  }
  template <CoordLike... Coordinate>
  TILEWORK_HOST_DEVICE constexpr decltype(auto) operator()(Coordinate const&... coord) const {
    return detail::access(data(), layout(), detail::as_coord(coord...));
  }
  template <CoordLike Coordinate>
  TILEWORK_HOST_DEVICE constexpr decltype(auto) operator[](Coordinate const& coord) {
    return detail::access(data(), layout(), coord);
  }
  template <CoordLike Coordinate>
  TILEWORK_HOST_DEVICE constexpr decltype(auto) operator[](Coordinate const& coord) const {
    return detail::access(data(), layout(), coord);
  }

  /// A view through `layout().compose(tiler...)`.
  template <Tiler... T>
  TILEWORK_HOST_DEVICE constexpr auto compose(T const&... tiler) {
    return make_tensor(data(), layout().compose(tiler...));
  }
  template <Tiler... T>
  TILEWORK_HOST_DEVICE constexpr auto compose(T const&... tiler) const {
    return make_tensor(data(), layout().compose(tiler...));
  }

 private:
  Engine engine_;
};

namespace detail {

/// Strides of 64 bits, and a static 1 for the last mode.
template <class S, class Modes = IndicesTo<modes_in<S>>>
struct AdjacentInLastMode {
  using type = _1;
};
template <class... Extent, int... Mode>
struct AdjacentInLastMode<Shape<Extent...>, Indices<Mode...>> {
  using type = Stride<std::conditional_t<Mode + 1 == sizeof...(Mode), _1, int64_t>...>;
};

}  // namespace detail

/// The type of a view of global memory, for a parameter. By default the last mode is contiguous, and the other strides
/// are any `int64_t`.
/// @code
/// GlobalTensor<float const, Shape<int, _64>>  // (?,_64):(?,_1)
/// @endcode
template <class T, class S, class D = typename detail::AdjacentInLastMode<S>::type>
using GlobalTensor = Tensor<ViewEngine<decltype(make_gmem_ptr(static_cast<T*>(nullptr)))>, Layout<S, D>>;

/// A tensor that owns elements of type `T`, all zero. The layout must be static. The compiler drops the zeros that are
/// overwritten.
template <class T, LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto make_tensor(L const& layout) {
  return Tensor<ArrayEngine<T, decltype(detail::perform<detail::op::owned_elements>(layout))::value>, L>();
}

/// An owning tensor of the layout that `make_layout(shape, more...)` gives.
template <class T, IntTuple S, class... More>
TILEWORK_HOST_DEVICE constexpr auto make_tensor(S const& shape, More const&... more) {
  return make_tensor<T>(make_layout(shape, more...));
}

namespace detail {

/// `T`, or the tensor's value type where `T` was left out.
template <class T, class Like>
struct ValueOr {
  using type = T;
};
template <TensorLike Like>
struct ValueOr<void, Like> {
  using type = typename Like::value_type;
};

}  // namespace detail

/// An owning tensor with `make_layout_like` of the layout.
template <class T = void, Arranged Like>
TILEWORK_HOST_DEVICE constexpr auto make_tensor_like(Like const& like) {
  return make_tensor<typename detail::ValueOr<T, Like>::type>(make_layout_like(like.layout()));
}

/// An owning tensor with `make_fragment_like` of the layout.
template <class T = void, Arranged Like>
  requires TensorLike<Like> || (!std::is_void_v<T>)
TILEWORK_HOST_DEVICE constexpr auto make_fragment_like(Like const& like) {
  return make_tensor<typename detail::ValueOr<T, Like>::type>(
      detail::perform<detail::op::make_fragment_like>(like.layout()));
}

/// An owning column-major tensor of a shape.
template <class T, TypedIntTuple S>
TILEWORK_HOST_DEVICE constexpr auto make_fragment_like(S const& shape) {
  return make_tensor<T>(shape);
}

/// A view of the same bytes as elements of type `T`, or a refusal.
template <class T, TensorLike From>
TILEWORK_HOST_DEVICE constexpr auto recast(From&& tensor) {
  constexpr int from_bits = sizeof_bits_v<typename detail::Bare<From>::value_type>;
  auto const view =
      detail::perform<detail::op::recast_view>(tensor.layout(), Int<from_bits>{}, Int<sizeof_bits_v<T>>{});
  return make_tensor(recast_ptr<T>(tensor.data() + get<1>(view)), get<0>(view));
}

namespace detail {
namespace engine {

TILEWORK_CONSTEXPR Node domain_offset(Workspace& w, Node const& coord, Node const& layout) {
  if (layout.is_plain_layout()) return branch(w, Kind::tuple, layout, index(w, layout, coord));
  Node const inner = domain_offset(w, coord, layout[2]);
  Node const moved = branch(w, Kind::composed, layout[0], number(layout[1].extent + inner[1].extent), inner[0]);
  return branch(w, Kind::tuple, moved, number(0));
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(domain_offset, "CA")

}  // namespace detail

/// A view with the same shape whose first element is `tensor(coord)`.
template <IntTuple Coordinate, TensorLike T>
TILEWORK_HOST_DEVICE constexpr auto domain_offset(Coordinate const& coord, T&& tensor) {
  return detail::view_at(tensor.data(), detail::perform<detail::op::domain_offset>(coord, tensor.layout()));
}

/// @name Memory spaces
/// Whether a tensor's type says that its elements are in global memory, in shared memory or in registers.
/// @{
template <class T>
constexpr bool is_gmem_v = detail::Bare<T>::space == Space::global;
template <class T>
constexpr bool is_smem_v = detail::Bare<T>::space == Space::shared;
template <class T>
constexpr bool is_rmem_v = detail::Bare<T>::space == Space::registers;
/// @}

}  // namespace tilework
