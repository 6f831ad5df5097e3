// A TiledMMA whose atom and arrangement are known only at run time. It runs the typed one's operations on Terms.
#pragma once

#include <optional>

#include "../../atom/tiling/mma.hpp"
#include "../atom_description.hpp"

namespace tilework::detail::calculator {

/// An arrangement of threads, atoms or values. A shape stands for its compact layout.
inline Term arrangement(Term const& given) {
  Term layout = given.is_layout() ? given : column_major(given);
  if (count_of(layout) == 0) throw LayoutError("the arrangement " + given.to_string() + " is empty");
  return layout;
}

/// Refuses a `number` that the layout of `threads` does not give.
inline void require_thread(int64_t number, Term const& threads) {
  auto const find = [](engine::Workspace& w, engine::Node const& given) {
    return engine::thread_coord(w, given[1], given[0]);
  };
  Term::apply({"get_slice", "C|L", find}, {number, threads});
}

/// Operands are numbered 0, 1 and 2 for A, B and C.
class MmaTiling {
 public:
  AtomDescription atom;
  Term threads;                   ///< (thread in atom, atom m, atom n, atom k) to thread number
  std::optional<int64_t> thread;  ///< set by `slice`

  MmaTiling(AtomDescription of, Term const& atoms, Term const& permutation)
      : atom(std::move(of)),
        threads(perform<op::mma_threads>(atom.threads, arrangement(atoms))),
        permutation_(permutation.modes()) {
    bool lawful = permutation.is_tuple() && permutation_.size() <= 3;
    for (Term const& mode : permutation_)
      lawful = lawful && (mode == _ || ((mode.is_integer() || mode.is_plain_layout()) && count_of(mode) > 0));
    if (!lawful) {
      throw LayoutError("make_tiled_mma: the permutation " + permutation.to_string() +
                        " must be a tuple with an extent, a layout or `_` for each of M, N and K");
    }
    permutation_.resize(3, Term(_));
    // A typed tiling refuses only where it is used. Here, one that has no use is refused at once.
    for (int operand = 0; operand < 3; ++operand) thread_values(operand);
  }

  /// The (M,N,K) that the tiling covers at once.
  Term tile_shape() const {
    std::vector<Term> extents;
    for (int mode = 0; mode < 3; ++mode) {
      Term const covered = Term::tuple({atom.shape.at(mode), count_of(threads.at(mode + 1))});
      extents.emplace_back(count_of(permutation_[mode] == _ ? covered : permutation_[mode]));
    }
    return Term::tuple(extents);
  }

  /// An operand's two extents of `tile_shape`.
  Term tile_of(int operand) const {
    Term const whole = tile_shape();
    return Term::tuple({whole.at(mma_operand_modes[operand][0]), whole.at(mma_operand_modes[operand][1])});
  }

  /// (thread, value) to the column-major index in `tile_of(operand)`.
  Term thread_values(int operand) const { return perform<op::mma_thread_values>(description(operand)); }

  /// Every thread's share at once.
  Term all_shares(int operand, Term const& layout) const { return perform<op::thrfrg>(layout, description(operand)); }

  /// One thread's view. Refuses a thread that the tiling lacks.
  MmaTiling slice(int64_t number) const {
    MmaTiling result = *this;
    result.thread = number;
    require_thread(number, threads);
    return result;
  }

  /// (the share's layout, its offset) of `thread`, or of thread 0.
  Term partition(int operand, Term const& layout) const {
    engine::Operation const operations[] = {op::partition_A::definition(), op::partition_B::definition(),
                                            op::partition_C::definition()};
    return Term::apply(operations[operand], {layout, thread.value_or(0), description(operand)});
  }

  /// The layout of the registers for a share. An operand that the instruction reads in shared memory has none.
  Term fragment(int operand, Term const& layout) const {
    Term share = partition(operand, layout).at(0);
    if (atom.operands[operand].in_shared_memory) return share;
    return operand == 2 ? column_major(perform<op::shape>(share)) : perform<op::make_fragment_like>(share);
  }

  /// The tiling as one large atom, whose lanes are thread numbers.
  AtomDescription described() const {
    return tiled_mma_description(atom, tile_shape(), threads, {thread_values(0), thread_values(1), thread_values(2)});
  }

 private:
  /// What `engine::MmaOperand` reads.
  Term description(int operand) const {
    Term const modes = Term::tuple({mma_operand_modes[operand][0], mma_operand_modes[operand][1]});
    return Term::tuple({atom.operands[operand].layout, modes, atom.shape, threads, Term::tuple(permutation_)});
  }

  std::vector<Term> permutation_;
};

}  // namespace tilework::detail::calculator
