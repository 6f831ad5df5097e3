// Copy_Atom: one copy instruction, counted in elements and applied to tensors.
#pragma once

#include "../layout/gather.hpp"
#include "copy/traits.hpp"
#include "copy/whole_elements.hpp"
#include "registers.hpp"
#include "share.hpp"

namespace tilework {
namespace detail {

template <class Op, class T>
using WholeElements = Call<op::whole_elements, Word<TypeName<T>>, Int<sizeof_bits_v<T>>,
                           typename Copy_Traits<Op>::SrcLayout, typename Copy_Traits<Op>::DstLayout>;

template <class Op>
concept ChoosesItsWidth = requires { Op::assumed_bits; };

template <class Op>
concept NeedsVectors = Op::needs_vectors;

template <class Op>
concept FillsWithZeros = Op::fills_with_zeros;

/// Whether one side of an instruction is a single word in place, whose values must be adjacent. Otherwise they are
/// gathered into registers, or scattered from them, in any layout.
template <class Op, bool Source>
constexpr bool is_word_in_place =
    std::extent_v<std::conditional_t<Source, typename Op::SRegisters, typename Op::DRegisters>> == 1 &&
    !(requires { requires Op::on_fragments; } && (Source ? Op::source : Op::destination) == Space::generic);

/// Whether every element arrives in one piece.
template <class Op, class T>
concept MovesWholeElements = ChoosesItsWidth<Op> || !contents<WholeElements<Op, T>>.refused;

/// An atom's layout of bits in elements. An operation that chooses its own width is tiled one element at a time. So is
/// one that was refused, which keeps its uses from failing too.
template <class Op, class BitLayout, class T>
using InElements =
    std::conditional_t<ChoosesItsWidth<Op> || !MovesWholeElements<Op, T>, Layout<Shape<_1, _1>, Stride<_0, _0>>,
                       Result<Call<op::upcast, BitLayout, Int<sizeof_bits_v<T>>>>>;

/// The number of elements to which an atom needs, or was promised, each source or destination vector to be aligned.
template <class Atom, bool Source>
TILEWORK_HOST_DEVICE constexpr int aligned_elements() {
  using Op = typename Atom::Operation;
  int bits = 0;
  if constexpr (ChoosesItsWidth<Op>) {
    bits = Op::assumed_bits;
  } else if constexpr ((Source ? Atom::NumValSrc : Atom::NumValDst) > 1) {
    using Registers = std::conditional_t<Source, typename Op::SRegisters, typename Op::DRegisters>;
    if (is_word_in_place<Op, Source>) bits = 8 * int(alignof(Registers));
  }
  int const elements = bits / sizeof_bits_v<typename Atom::ValType>;
  return elements > 1 ? elements : 1;
}

TILEWORK_HOST_DEVICE void require_aligned([[maybe_unused]] void const* address, [[maybe_unused]] int bytes) {
  if constexpr (checked) {
    if (is_aligned(address, bytes)) return;
#if !defined(__CUDA_ARCH__)
    if (Machine::running != nullptr) Machine::running->misaligned(address, bytes);
#endif
    char text[128] = {};
    Writer out{text, sizeof(text) - 1};
    out.put("copy: a word of ");
    out.put_number(bytes);
    out.put(" bytes is misaligned by ");
    out.put_number(int64_t(reinterpret_cast<std::uintptr_t>(address) % bytes));
    out.put("; align the pointer and every stride, or copy narrower words");
    fail(text);
  }
}

/// The address of the `Count` adjacent values from `first` on. The user's function is asked only if they are `used`,
/// because its table may end before them. That it keeps them adjacent is a run-time condition.
template <int Count, TensorLike T, Integral Index>
TILEWORK_HOST_DEVICE auto address_of_run(T& tensor, Index first, [[maybe_unused]] bool used = true) {
  if constexpr (Indirect<T>) {
    auto const start = used ? locate(tensor.data(), tensor.layout(), first).direct() : tensor.data().base;
    if constexpr (checked && !Gathered<T>) {
      auto const offset = [&](int i) {
        auto const at = locate(tensor.data(), tensor.layout(), first + i);
        return int64_t(call_given(at.function, at.position));
      };
      for (int i = 1; used && i < Count; ++i) {
        if (offset(i) != offset(0) + i)
          fail("copy: the layout's function separates the values of one instruction; copy narrower words");
      }
    }
    return raw_pointer_cast(start);
  } else {
    return address_of(tensor, first);
  }
}

}  // namespace detail

template <class Op, class T>
struct Copy_Atom;

template <class Op, class T>
struct Copy_Atom<Copy_Traits<Op>, T> : Copy_Atom<Op, T> {};

/// An instruction with the layouts that say which thread reads and which writes each element of type `T`.
template <class Op, class T>
struct Copy_Atom : Copy_Traits<Op> {
  using Operation = Op;
  using Traits = Copy_Traits<Op>;
  using ValType = T;
  using ValLayoutSrc = detail::InElements<Op, typename Traits::SrcLayout, T>;
  using ValLayoutDst = detail::InElements<Op, typename Traits::DstLayout, T>;
  using ValLayoutRef = detail::InElements<Op, typename Traits::RefLayout, T>;
  static_assert(std::conditional_t<detail::MovesWholeElements<Op, T>, true_type,
                                   detail::Refused<detail::WholeElements<Op, T>>>::value);
  static constexpr int NumValSrc = decltype(size<1>(ValLayoutSrc{}))::value;
  static constexpr int NumValDst = decltype(size<1>(ValLayoutDst{}))::value;

  /// Instruction number `call` of a copy between two tensors. `copy` tests the operands and calls this.
  /// An instruction that fills with zeros also takes whether the source is valid.
  template <TensorLike From, TensorLike To, Integral Index, std::same_as<bool>... Valid>
  TILEWORK_HOST_DEVICE static void call_at(From const& from, To& to, Index call, Valid... valid) {
    using Source = typename Op::SRegisters;
    if ((valid && ...)) detail::require_in_tile(from, call * NumValSrc, NumValSrc);
    detail::require_in_tile(to, call * NumValDst, NumValDst);
    if constexpr (NumValSrc == 1 && (Subbyte<T> || Subbyte<typename To::value_type>)) {
      // One packed element has no address of its own.
      to(call) = typename To::value_type(typename From::value_type(from(call)));
    } else if constexpr (!detail::is_word_in_place<Op, true>) {
      Source words;
      detail::gather(words, from, int(call * NumValSrc));
      issue(words, to, call);
    } else {
      auto const* source = detail::address_of_run<NumValSrc>(from, call * NumValSrc, (valid && ...));
      if ((valid && ...)) detail::require_aligned(source, alignof(Source));
      issue(*reinterpret_cast<Source const*>(source), to, call, valid...);
    }
  }

 private:
  template <class Source, TensorLike To, Integral Index, std::same_as<bool>... Valid>
  TILEWORK_HOST_DEVICE static void issue(Source const& source, To& to, Index call, Valid... valid) {
    using Destination = typename Op::DRegisters;
    if constexpr (detail::is_word_in_place<Op, false>) {
      auto* destination = detail::address_of_run<NumValDst>(to, call * NumValDst);
      detail::require_aligned(destination, alignof(Destination));
      Op::copy(source, *reinterpret_cast<Destination*>(destination), valid...);
    } else {
      Destination words;
      Op::copy(source, words, valid...);
      detail::scatter(words, to, int(call * NumValDst));
    }
  }
};

/// A `Copy_Atom` or a `TiledCopy`.
template <class T>
concept CopyLike = requires {
  typename T::ValLayoutRef;
  typename T::Operation;
};

}  // namespace tilework
