// Atoms and their tilings as text: a heading, then a line for each layout.
#pragma once

#include "../layout/print.hpp"
#include "tiled_copy.hpp"

namespace tilework {
namespace detail {

template <class T>
concept AtomOrTiling = MmaLike<T> || CopyLike<T>;

template <class Sink, MmaLike Mma>
TILEWORK_COLD void write_atom(Formatter<Sink> const& out, Mma const& mma) {
  if constexpr (TiledMmaLike<Mma>) {
    out.all("TiledMMA\n  ThrLayoutVMNK:  ", mma.get_thr_layout_vmnk(),
            "\n  PermutationMNK: ", append<3>(typename Mma::PermutationMNK{}, X{}), "\n");
  }
  out.all("MMA_Atom\n  ThrID:      ", typename Mma::ThrID{}, "\n  Shape_MNK:  ", typename Mma::Shape_MNK{});
  out.all("\n  LayoutA_TV: ", typename Mma::LayoutA_TV{}, "\n  LayoutB_TV: ", typename Mma::LayoutB_TV{});
  out.all("\n  LayoutC_TV: ", typename Mma::LayoutC_TV{}, "\n");
}

template <class Sink, CopyLike Copy>
TILEWORK_COLD void write_atom(Formatter<Sink> const& out, Copy const&) {
  if constexpr (TiledCopyLike<Copy>) {
    out.all("TiledCopy\n  Tiler_MN:       ", typename Copy::Tiler_MN{},
            "\n  TiledLayout_TV: ", typename Copy::TiledLayout_TV{}, "\n");
  }
  out.all("Copy_Atom\n  ThrID:        ", typename Copy::ThrID{}, "\n  ValLayoutSrc: ", typename Copy::ValLayoutSrc{});
  out.all("\n  ValLayoutDst: ", typename Copy::ValLayoutDst{}, "\n  ValLayoutRef: ", typename Copy::ValLayoutRef{});
  out.all("\n  ValueType:    ", int(sizeof_bits_v<typename Copy::ValType>), "b\n");
}

}  // namespace detail

/// Prints an `MMA_Atom`, a `Copy_Atom`, or a tiling followed by its atom.
template <detail::AtomOrTiling T>
TILEWORK_HOST_DEVICE void print(T const& atom) {
  detail::PrintfSink sink;
  detail::write_atom(detail::Formatter<detail::PrintfSink>{sink}, atom);
}

#if !defined(__CUDACC_RTC__)
/// The same on a stream.
template <class Char, class Traits, detail::AtomOrTiling T>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, T const& atom) {
  detail::write_atom(detail::Formatter<std::basic_ostream<Char, Traits>>{stream}, atom);
  return stream;
}
#endif

}  // namespace tilework
