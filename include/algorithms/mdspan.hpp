// Tensors to and from `cuda::std::mdspan`. `tilework.hpp` leaves this header out, for its compile time.
#pragma once

#include <cuda/std/array>
#include <cuda/std/mdspan>

#include "../layout/tensor.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// The standard's layout policies. `proven` stands for the first of the others that suits a layout's type.
enum class Mapping { left, right, stride, proven };

/// Each mode as one leaf, as an mdspan needs it.
constexpr List single_leaves(Workspace& w, Node const& layout) {
  List modes(w);
  for (int i = 0; i < layout.rank; ++i) {
    Node const mode = coalesce(w, layout[i]);
    if (mode.branches()) {
      w.refuse("the mode {} has no single stride; flatten the tensor, so that each leaf is a mode", layout[i]);
    }
    modes.push(mode[0]);
  }
  return modes;
}

/// Whether the modes follow one another without gaps.
constexpr Value is_packed(List const& modes, Mapping order) {
  Value packed = 1;
  Value next = 1;
  for (int i = 0; i < modes.size(); ++i) {
    Node const& mode = modes[order == Mapping::left ? i : modes.size() - 1 - i];
    packed = both(packed, either(mode.extent <= 1, equal(mode.stride, next)));
    next = next * mode.extent;
  }
  return packed;
}

/// The standard's preconditions of `layout_stride`: strides are positive, and each steps over the smaller ones' modes.
constexpr void require_strided(Workspace& w, List const& modes, Value empty) {
  for (int i = 0; i < modes.size(); ++i) {
    Node const& a = modes[i];
    Value const still = either(empty, a.extent <= 1);
    w.require(either(still, 0 < a.stride), "an mdspan's strides are positive, but a mode is {}:{}", a.extent, a.stride);
    for (int j = 0; j < i; ++j) {
      Node const& b = modes[j];
      Value const apart = either(a.extent * a.stride <= b.stride, b.extent * b.stride <= a.stride);
      w.require(either(either(still, b.extent <= 1), apart),
                "the modes {}:{} and {}:{} overlap or interleave, which an mdspan's may not", b.extent, b.stride,
                a.extent, a.stride);
    }
  }
}

/// What an mdspan is made of: (its `Mapping`, whether its index has 64 bits, extents, strides).
constexpr Node mdspan_parts(Workspace& w, Node const& layout, Node const& wanted) {
  if (!layout.is_plain_layout()) w.refuse("an mdspan has one stride for each mode, and no swizzle or outer function");
  List const modes = single_leaves(w, domain(layout));
  Value const empty = is_empty(modes.nest());
  require_strided(w, modes, empty);

  auto mapping = Mapping(wanted.extent.number);
  if (mapping == Mapping::proven) {
    mapping = is_packed(modes, Mapping::left).is(1)    ? Mapping::left
              : is_packed(modes, Mapping::right).is(1) ? Mapping::right
                                                       : Mapping::stride;
  } else if (mapping != Mapping::stride) {
    w.require(either(empty, is_packed(modes, mapping)),
              mapping == Mapping::left ? "layout_left is column-major without gaps, and this is not; use layout_stride"
                                       : "layout_right is row-major without gaps, and this is not; use layout_stride");
  }

  Value reach = 0;
  bool const wide = needs_64_bits(domain(layout), reach) || is_wide(reach + 1);
  w.require(either(empty, span(w, modes.nest()) <= (wide ? INT64_MAX : INT32_MAX)),
            "it spans more elements than an int can count; int64_t extents and strides give 64 bits");

  // A stride that is never taken may be anything in a layout, but not in an mdspan.
  List strides(w);
  for (Node const& mode : modes) strides.push(number(choose(mode.extent <= 1, 1, max(mode.stride, 1))));
  return branch(w, Kind::tuple, number(int(mapping)), number(wide), shape(w, modes.nest()), strides.tuple());
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(mdspan_parts, "make_mdspan", "A|I", mdspan_parts)

template <class Policy>
constexpr engine::Mapping mapping_of = std::is_same_v<Policy, cuda::std::layout_left>     ? engine::Mapping::left
                                       : std::is_same_v<Policy, cuda::std::layout_right>  ? engine::Mapping::right
                                       : std::is_same_v<Policy, cuda::std::layout_stride> ? engine::Mapping::stride
                                                                                          : engine::Mapping::proven;

template <class Policy>
concept StandardPolicyOrVoid = (std::is_void_v<Policy> || mapping_of<Policy> != engine::Mapping::proven);

template <class Extent>
constexpr std::size_t static_extent_of = cuda::std::dynamic_extent;
template <auto V>
constexpr std::size_t static_extent_of<C<V>> = V;

template <engine::Mapping M, class Index, class Element, class... Extent, class Strides, int... I>
TILEWORK_HOST_DEVICE constexpr auto mdspan_of(Element* data, [[maybe_unused]] tuple<Extent...> const& shape,
                                              [[maybe_unused]] Strides const& strides, Indices<I...>) {
  using Extents = cuda::std::extents<Index, static_extent_of<Extent>...>;
  Extents const extents{Index(slot<I>(shape))...};
  if constexpr (M == engine::Mapping::left) {
    return cuda::std::mdspan<Element, Extents, cuda::std::layout_left>(data, extents);
  } else if constexpr (M == engine::Mapping::right) {
    return cuda::std::mdspan<Element, Extents, cuda::std::layout_right>(data, extents);
  } else {
    cuda::std::array<Index, sizeof...(I)> const steps{Index(slot<I>(strides))...};
    return cuda::std::mdspan<Element, Extents, cuda::std::layout_stride>(data, {extents, steps});
  }
}

/// The run-time integer of a layout that holds every value of an mdspan's index type.
template <class Span>
using LeafFor = std::conditional_t<std::is_same_v<decltype(+typename Span::index_type{}), int>, int, int64_t>;

template <int I, class Span>
TILEWORK_HOST_DEVICE constexpr auto extent_of([[maybe_unused]] Span const& span) {
  if constexpr (Span::static_extent(I) == cuda::std::dynamic_extent) {
    return LeafFor<Span>(span.extent(I));
  } else {
    return Static<int64_t(Span::static_extent(I))>{};
  }
}

/// An mdspan's (layout, offset of the first element).
template <class Span, int... I>
TILEWORK_HOST_DEVICE constexpr auto layout_and_offset_of(Span const& span, Indices<I...>) {
  using Leaf = LeafFor<Span>;
  constexpr engine::Mapping mapping = mapping_of<typename Span::layout_type>;
  auto const shape = make_shape(extent_of<I>(span)...);
  if constexpr (mapping == engine::Mapping::left || sizeof...(I) == 0) {
    return make_tuple(make_layout(shape, LayoutLeft{}), _0{});
  } else if constexpr (mapping == engine::Mapping::right) {
    return make_tuple(make_layout(shape, LayoutRight{}), _0{});
  } else {
    // A mapping that is not the standard's need not start at 0.
    Leaf const first = span.empty() ? 0 : Leaf(span.mapping()((0 * I)...));
    return make_tuple(make_layout(shape, make_stride(Leaf(span.stride(I))...)), first);
  }
}

}  // namespace detail

/// A view of an mdspan's elements, with a mode for each extent. `S` tags the pointer with its memory space.
///
/// Law: `make_tensor(span)(i, j)` is the element `span(i, j)`. Static extents stay static, and so do the strides of
/// `layout_left` and `layout_right` that follow from them. The mapping must be strided.
/// @code
/// make_tensor(cuda::std::mdspan<float, cuda::std::extents<int, 4, 6>>(data))  // (_4,_6):(_6,_1)
/// @endcode
template <Space S = Space::generic, class Element, class Extents, class Policy, class Accessor>
TILEWORK_HOST_DEVICE constexpr auto make_tensor(cuda::std::mdspan<Element, Extents, Policy, Accessor> const& span) {
  static_assert(Policy::template mapping<Extents>::is_always_strided(),
                "make_tensor: this mdspan's mapping has no strides, so no layout describes it");
  static_assert(std::is_convertible_v<Accessor, cuda::std::default_accessor<Element>> &&
                    std::is_same_v<typename Accessor::reference, Element&>,
                "make_tensor: this mdspan's accessor does more than index a pointer, which a tensor would skip");
  static_assert(!Subbyte<Element>,
                "make_tensor: a tensor packs sub-byte elements, but an mdspan holds one in each byte");
  auto const parts = detail::layout_and_offset_of(span, detail::IndicesTo<int(Extents::rank())>{});
  return detail::view_at(detail::tag<S, void>(static_cast<Element*>(span.data_handle())), parts);
}

/// An mdspan of a tensor's elements, with an extent for each mode; or a refusal, if no mdspan describes them.
///
/// Law: `make_mdspan(tensor)(i, j)` is the element `tensor(i, j)`. Static extents stay static. Without a `Policy`, it
/// is `layout_left` or `layout_right` where the layout's type proves that, and otherwise `layout_stride`.
/// @code
/// make_mdspan(make_tensor(data, Shape<_4, _6>{}))  // mdspan<float, extents<int, 4, 6>, layout_left>
/// @endcode
template <detail::StandardPolicyOrVoid Policy = void, TensorLike T>
TILEWORK_HOST_DEVICE constexpr auto make_mdspan(T&& tensor) {
  if constexpr (Subbyte<typename detail::Bare<T>::value_type>) {
    static_assert(sizeof(T) == 0, "make_mdspan: an mdspan cannot point at packed elements; recast the tensor to bytes");
  } else if constexpr (!requires { raw_pointer_cast(tensor.data()); }) {
    static_assert(sizeof(T) == 0, "make_mdspan: no pointer holds this tensor's elements; copy them to one that has");
  } else {
    using detail::slot;
    auto const parts =
        detail::perform<detail::op::mdspan_parts>(tensor.layout(), Int<int(detail::mapping_of<Policy>)>{});
    using Index = std::conditional_t<decltype(slot<1>(parts))::value == 1, int64_t, int>;
    return detail::mdspan_of<detail::engine::Mapping(decltype(slot<0>(parts))::value), Index>(
        raw_pointer_cast(tensor.data()), slot<2>(parts), slot<3>(parts), detail::IndicesTo<detail::Bare<T>::rank>{});
  }
}

}  // namespace tilework
