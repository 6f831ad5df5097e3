// A TiledCopy whose atom and arrangement are known only at run time. It runs the typed one's operations on Terms.
#pragma once

#include "../../atom/tiling/access.hpp"
#include "../banks.hpp"
#include "copy_atom.hpp"
#include "mma.hpp"

namespace tilework::detail::calculator {

enum class CopySideName { source, destination };

class CopyTiling {
 public:
  using enum CopySideName;
  CopyAtom atom;
  Term layout;                    ///< (thread, value) to the tile's column-major index, on the atom's reference side
  Term tiler;                     ///< the tile
  std::optional<int64_t> thread;  ///< set by `slice`

  CopyTiling(CopyAtom of, Term thread_values, Term tile)
      : atom(std::move(of)), layout(std::move(thread_values)), tiler(std::move(tile)) {
    if (!layout.is_plain_layout() || layout.modes().size() != 2 || count_of(layout) == 0)
      throw LayoutError(layout.to_string() + " is not a layout with the two modes (thread, value)");
    if (!tiler.is_tuple() || tiler.modes().empty() || count_of(tile_shape()) == 0)
      throw LayoutError("the tile " + tiler.to_string() + " is not a tuple with an extent or a layout for each mode");
    // A typed tiling refuses only where it is used. Here, one that has no use is refused at once.
    this->thread_values(source);
    this->thread_values(destination);
  }

  /// Threads arranged as `threads`, each with a block arranged as `values`.
  static CopyTiling of_blocks(CopyAtom atom, Term const& threads, Term const& values) {
    Term const tiling = perform<op::copy_tiling>(arrangement(threads), arrangement(values));
    return {std::move(atom), tiling.at(0), tiling.at(1)};
  }

  int64_t thread_count() const { return count_of(layout.at(0)); }

  Term tile_shape() const {
    std::vector<Term> extents = tiler.modes();
    for (Term& extent : extents) extent = count_of(extent);
    return Term::tuple(extents);
  }

  /// (thread, value) to the index in the tile that the thread reads, or writes.
  Term thread_values(CopySideName side) const {
    return perform<op::side_thread_values>(layout, atom.reference, of(side));
  }

  /// One thread's view. Refuses a thread that the tiling lacks.
  CopyTiling slice(int64_t number) const {
    CopyTiling result = *this;
    result.thread = number;
    require_thread(number, column_major(thread_count()));
    return result;
  }

  /// (the share's layout, its offset) of `thread`, or of thread 0.
  Term partition(CopySideName side, Term const& tile) const {
    return Term::apply(side == source ? op::partition_S::definition() : op::partition_D::definition(),
                       {tile, thread.value_or(0), layout, tiler, atom.reference, of(side), 1})
        .at(0);
  }

  /// A fragment's layout, regrouped to match the partitions.
  Term retile(Term const& fragment) const {
    return perform<op::retile>(fragment, layout, tiler, count_of(atom.reference.at(1)));
  }

  /// The side that lies in `space`, which is "shared" or "global": the source, unless the instruction writes there.
  CopySideName side_in(std::string const& space) const { return atom.writes_to(space) ? destination : source; }

  /// The offsets in `tile` that all threads touch on one side.
  VectorAccess access(CopySideName side, Term const& tile) const {
    Term const found = perform<op::copy_access>(tile, description(side));
    return {found.at(0), int(found.at(1).integer())};
  }

  /// Whether each instruction finds its adjacent values in `tile`.
  bool fits(CopySideName side, Term const& tile) const { return perform<op::copy_fits>(tile, description(side)) == 1; }

  /// The tiling as one large atom, whose lanes are thread numbers.
  AtomDescription described() const {
    AtomDescription whole = atom.described();
    whole.operands[0].layout = thread_values(source);
    whole.operands[1].layout = thread_values(destination);
    for (AtomOperand& side : whole.operands) side.tile = as_matrix(tile_shape());
    whole.name = "TiledCopy " + tile_shape().to_string() + " of " + whole.name;
    whole.shape = perform<op::shape>(whole.operands[0].tile);
    whole.threads = column_major(thread_count());
    return whole;
  }

 private:
  Term const& of(CopySideName side) const { return side == source ? atom.source : atom.destination; }

  /// What `engine::copy_access` reads.
  Term description(CopySideName side) const {
    return Term::tuple({layout, tiler, atom.reference, of(side), atom.element.bits, int(atom.chooses_its_width)});
  }
};

}  // namespace tilework::detail::calculator
