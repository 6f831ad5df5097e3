// An atom, or a tiling of one, as run-time data. Host only, and it needs no CUDA header.
#pragma once

#include <map>

#include "../atom/number_names.hpp"
#include "term.hpp"

namespace tilework {

/// One matrix of an atom: A, B or C, or a copy's source or destination.
struct AtomOperand {
  std::string name;
  std::string type;               ///< of an element
  int bits;                       ///< of an element
  Term layout;                    ///< (thread, value) to an element's index
  Term tile;                      ///< (row, column) to an element's index
  bool in_shared_memory = false;  ///< the instruction reads it there, so no thread holds it
};

/// What an atom's traits say. The catalogue describes a copy in 16-bit elements, and a `Word` as `uint128_t`.
struct AtomDescription {
  enum class Kind { mma, copy };
  Kind kind = Kind::mma;
  std::string name{};
  std::string parameters{};   ///< such as `<Word>`, if the operation is a template
  std::string instruction{};  ///< its PTX, without operands; empty if the compiler chooses
  std::string remark{};
  int architecture = 0;  ///< the least that it compiles for, as 80 for sm_80; 0 for any
  Term shape;            ///< (M,N,K), or a copy's (rows, columns)
  Term threads;          ///< the lane of each thread
  std::vector<AtomOperand> operands{};
};

/// A thread's lane in the warp, and the number of one of its values.
struct Holder {
  int lane;
  int value;
  friend bool operator==(Holder const&, Holder const&) = default;
};

/// Who holds each element of an operand, by row and column. The lowest lane comes first.
inline std::vector<std::vector<std::vector<Holder>>> holders(AtomDescription const& atom, AtomOperand const& operand) {
  std::map<int64_t, std::vector<Holder>> by_index;
  int64_t const rows = detail::count_of(operand.tile.at(0));
  int64_t const columns = detail::count_of(operand.tile.at(1));
  std::vector<std::vector<Holder>*> elements(rows * columns);
  for (int64_t i = 0; i < rows * columns; ++i) elements[i] = &by_index[operand.tile(i).integer()];

  std::multimap<int, int> threads;
  for (int thread = 0; thread < detail::count_of(atom.threads); ++thread)
    threads.emplace(int(atom.threads(thread).integer()), thread);
  int64_t const values = detail::count_of(operand.layout.at(1));
  for (auto const& [lane, thread] : threads) {
    for (int value = 0; value < values; ++value) {
      int64_t const index = operand.layout(thread, value).integer();
      if (!by_index.contains(index)) {
        throw LayoutError("thread " + std::to_string(lane) + " has the index " + std::to_string(index) +
                          ", which is not in the tile " + operand.tile.to_string());
      }
      by_index[index].push_back({lane, value});
    }
  }
  std::vector<std::vector<std::vector<Holder>>> result(rows);
  for (int64_t i = 0; i < rows * columns; ++i) result[i % rows].push_back(*elements[i]);
  return result;
}

namespace detail {

/// An operand without its tile, which the atom's shape gives.
template <class T, class ThreadValues>
AtomOperand operand_of(char const* name) {
  return {name, TypeName<T>::text, TypeName<T>::bits, ThreadValues{}, 0};
}

/// The two modes among M, N and K that each of A, B and C has.
constexpr int mma_operand_modes[3][2] = {{0, 2}, {1, 2}, {0, 1}};

inline AtomDescription mma_description(char const* name, int architecture, char const* instruction, Term const& shape,
                                       Term const& threads, std::vector<AtomOperand> operands) {
  for (int i = 0; i < 3; ++i)
    operands[i].tile =
        column_major(Term::tuple({shape.at(mma_operand_modes[i][0]), shape.at(mma_operand_modes[i][1])}));
  return {AtomDescription::Kind::mma, name, "", instruction, "", architecture, shape, threads, std::move(operands)};
}

/// A tiling of `atom` as one large atom. `layouts` are the tiling's `get_layoutA_TV` and its like for B and C.
inline AtomDescription tiled_mma_description(AtomDescription atom, Term const& tile, Term const& threads,
                                             std::vector<Term> const& layouts) {
  for (int i = 0; i < 3; ++i) {
    Term const by_thread = perform<op::coalesce>(perform<op::composition>(layouts[i].at(0), threads));
    atom.operands[i].layout = Term::nest({by_thread, layouts[i].at(1)});
  }
  std::string const name = "TiledMMA " + tile.to_string() + " of " + atom.name + atom.parameters;
  return mma_description(name.c_str(), atom.architecture, atom.instruction.c_str(), tile, threads, atom.operands);
}

/// A shape or a layout as a layout of two modes: one row, if it has a single mode, and otherwise mode 0 by the rest.
inline Term as_matrix(Term const& tile) {
  Term layout = tile.is_layout() ? tile : column_major(tile);
  std::vector<Term> const modes = layout.modes();
  if (modes.size() == 2) return layout;
  if (modes.size() < 2) return perform<op::composition>(layout, column_major(Term::tuple({1, count_of(layout)})));
  return layout.with_modes({modes[0], Term::nest({modes.begin() + 1, modes.end()})});
}

/// An atom's elements in rows of 16 bytes.
inline Term in_rows(Term const& thread_values, int bits) {
  int64_t const count = perform<op::cosize>(thread_values).integer();
  int64_t const columns = bits <= 128 && count % (128 / bits) == 0 ? 128 / bits : count;
  return row_major(count / columns, columns);
}

template <class T>
concept TypedMma = requires { typename T::LayoutC_TV; };
template <class T>
concept TypedCopy = requires { typename T::ValLayoutRef; };

}  // namespace detail

/// Describes any `MMA_Traits`, a user's own too.
template <class Traits>
AtomDescription describe_mma(char const* name, int architecture, char const* instruction) {
  return detail::mma_description(name, architecture, instruction, typename Traits::Shape_MNK{},
                                 typename Traits::ThrID{},
                                 {detail::operand_of<typename Traits::ValTypeA, typename Traits::ALayout>("A"),
                                  detail::operand_of<typename Traits::ValTypeB, typename Traits::BLayout>("B"),
                                  detail::operand_of<typename Traits::ValTypeC, typename Traits::CLayout>("C")});
}

/// An `MMA_Atom`, a `Copy_Atom`, or a tiling of one.
template <class T>
concept Describable = detail::TypedMma<T> || detail::TypedCopy<T>;

/// Describes an `MMA_Atom`; or a `TiledMMA`, as if it were one large atom whose lanes are thread numbers.
template <detail::TypedMma Mma>
AtomDescription describe(Mma const& mma) {
  AtomDescription atom = describe_mma<typename Mma::Traits>("MMA_Atom", 0, "");
  atom.name += " " + atom.shape.to_string();
  if constexpr (requires { mma.get_thr_layout_vmnk(); }) {
    return detail::tiled_mma_description(atom, tile_shape(mma), mma.get_thr_layout_vmnk(),
                                         {mma.get_layoutA_TV(), mma.get_layoutB_TV(), mma.get_layoutC_TV()});
  } else {
    return atom;
  }
}

/// Describes a `Copy_Atom` or a `TiledCopy`, in its own elements.
template <detail::TypedCopy Copy>
AtomDescription describe([[maybe_unused]] Copy const& copy) {
  using T = typename Copy::ValType;
  AtomDescription atom{.kind = AtomDescription::Kind::copy, .shape = 0, .threads = typename Copy::ThrID{}};
  if constexpr (requires { typename Copy::Tiler_MN; }) {
    atom.operands = {detail::operand_of<T, decltype(copy.get_layoutS_TV())>("source"),
                     detail::operand_of<T, decltype(copy.get_layoutD_TV())>("destination")};
    std::vector<Term> extents = Term(typename Copy::Tiler_MN{}).modes();
    for (Term& extent : extents) extent = detail::count_of(extent);
    for (AtomOperand& side : atom.operands) side.tile = detail::as_matrix(Term::tuple(extents));
    atom.threads = detail::column_major(typename Copy::TiledNumThr{});
    atom.name = "TiledCopy " + Term::tuple(extents).to_string();
  } else {
    atom.operands = {detail::operand_of<T, typename Copy::ValLayoutSrc>("source"),
                     detail::operand_of<T, typename Copy::ValLayoutDst>("destination")};
    for (AtomOperand& side : atom.operands) side.tile = detail::in_rows(typename Copy::ValLayoutRef{}, side.bits);
    atom.name = "Copy_Atom";
  }
  atom.shape = detail::perform<detail::op::shape>(atom.operands[0].tile);
  return atom;
}

}  // namespace tilework
