// Several tensors of one shape as one, so that they are tiled and partitioned together.
//
// The zipped tensor is an identity tensor whose iterator also carries the parts. Tiling it changes only coordinates,
// and an element is each part's element at its coordinate. So the parts may have any strides, and a swizzle.
#pragma once

#include "../layout/computed.hpp"
#include "tuples.hpp"

namespace tilework {
namespace detail {

template <class Coordinate, class... Views>
struct ZipIterator {
  using element_type = tuple<decltype(declval<Views const&>()(declval<Coordinate>()))...>;
  Coordinate coord;
  tuple<Views...> views;

  TILEWORK_HOST_DEVICE constexpr element_type operator*() const { return elements(IndicesTo<sizeof...(Views)>{}); }
  template <IntTuple Offset>
  TILEWORK_HOST_DEVICE constexpr auto operator+(Offset const& offset) const {
    return ZipIterator<decltype(add_coords(coord, offset)), Views...>{add_coords(coord, offset), views};
  }

 private:
  template <int... I>
  TILEWORK_HOST_DEVICE constexpr element_type elements(Indices<I...>) const {
    return {slot<I>(views)(coord)...};
  }
};

/// Turns a stride of the zipped tensor, which is a step along one leaf of the shape, into a stride of one part.
template <class Strides>
struct StrideOfPart {
  Strides strides;

  template <class T, int... Axis>
  TILEWORK_HOST_DEVICE constexpr auto operator()(ScaledBasis<T, Axis...> const& step) const {
    return step.value() * element_at<Axis...>(strides);
  }
  template <Integral T>
  TILEWORK_HOST_DEVICE constexpr auto operator()(T step) const {
    if constexpr (TupleLike<Strides>) {
      return step;  // it is 0, which has no axis
    } else {
      return step * strides;
    }
  }
};

/// `part` with the layout under its swizzle replaced by the zipped tensor's `places`.
template <class Part, class Places>
TILEWORK_HOST_DEVICE constexpr auto placed_like(Part const& part, Places const& places) {
  if constexpr (Is<Part, Sort::composed>) {
    auto const inner = placed_like(part.layout_b(), places);
    return ComposedLayout<decltype(part.layout_a()), decltype(part.offset()), Bare<decltype(inner)>>(
        part.layout_a(), part.offset(), inner);
  } else {
    return make_layout(places.shape(),
                       transform_leaf(places.stride(), StrideOfPart<decltype(part.stride())>{part.stride()}));
  }
}

template <class View, class Places>
TILEWORK_HOST_DEVICE constexpr auto view_like(View const& view, Places const& places) {
  return make_tensor(view.data(), placed_like(view.layout(), places));
}

template <class Iterator, class Places, int... I>
TILEWORK_HOST_DEVICE constexpr auto unzipped(Iterator const& first, Places const& places, Indices<I...>) {
  return tilework::make_tuple(view_like(domain_offset(first.coord, slot<I>(first.views)), places)...);
}

}  // namespace detail

/// A view whose element is the tuple of the tensors' elements, which are references where those are. The shapes must be
/// equal, nesting included.
template <TensorLike First, TensorLike... More>
TILEWORK_HOST_DEVICE constexpr auto make_zip_tensor(First&& first, More&&... more) {
  using S = decltype(first.shape());
  static_assert((!is_constant_v<false, decltype(detail::Equal{}(first.shape(), more.shape()))> && ...),
                "make_zip_tensor: the tensors differ in shape; give them the same extents and nesting, as compose can");
  if (detail::checked && !(bool(detail::Equal{}(first.shape(), more.shape())) && ...))
    detail::fail("make_zip_tensor: the tensors differ in shape");
  using Iterator =
      detail::ZipIterator<typename detail::Zeros<S>::type, decltype(make_tensor(first.data(), first.layout())),
                          decltype(make_tensor(more.data(), more.layout()))...>;
  return make_tensor(
      Iterator{{}, {make_tensor(first.data(), first.layout()), make_tensor(more.data(), more.layout())...}},
      make_identity_layout(first.shape()));
}

/// The tuple of the tensors that were zipped, each tiled, partitioned and sliced as `zipped` has been since.
template <class Coordinate, class... Views, class L>
TILEWORK_HOST_DEVICE constexpr auto unzip_tensor(
    Tensor<ViewEngine<detail::ZipIterator<Coordinate, Views...>>, L> const& zipped) {
  return detail::unzipped(zipped.data(), zipped.layout(), detail::IndicesTo<sizeof...(Views)>{});
}

}  // namespace tilework
