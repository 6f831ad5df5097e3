// The algebra of a TiledMMA, which the calculator shares. Needs no CUDA header.
#pragma once

#include "../../layout/algebra/inverse.hpp"
#include "../../layout/algebra/product.hpp"
#include "../../layout/local.hpp"

namespace tilework::detail {
namespace engine {

/// One operand's view of a TiledMMA. It is passed as (atom's TV layout, the operand's two modes among M, N and K,
/// atom's shape, thread layout (V,M,N,K), permutation).
struct MmaOperand {
  Node atom_layout, atom_shape, threads, permutation;
  int modes[2];  // NOLINT(modernize-use-default-member-init): it comes from the constructor's argument

  TILEWORK_CONSTEXPR explicit MmaOperand(Node const& of)
      : atom_layout(of[0]),
        atom_shape(of[2]),
        threads(of[3]),
        permutation(of[4]),
        modes{int(of[1][0].extent.number), int(of[1][1].extent.number)} {}

  /// The tiler of the operand's mode `i`: the permutation, or else what the atoms cover.
  TILEWORK_CONSTEXPR Node tile(Workspace& w, int i) const {
    Value const covered = atom_shape[modes[i]].extent * size(threads[modes[i] + 1]);
    if (modes[i] >= permutation.rank || permutation[modes[i]].is(Kind::keep)) return number(covered);
    w.require(divides(covered, size(permutation[modes[i]])),
              "the permutation {} is no multiple of the {} elements that the atoms cover", permutation[modes[i]],
              covered);
    return permutation[modes[i]];
  }

  /// The shape of the tile that the tiling covers at once.
  TILEWORK_CONSTEXPR Node whole_tile(Workspace& w) const {
    return branch(w, Kind::tuple, number(size(tile(w, 0))), number(size(tile(w, 1))));
  }

  template <class Function>
  static TILEWORK_CONSTEXPR Node for_both(Workspace& w, Function function) {
    return branch(w, Kind::tuple, function(0), function(1));
  }

  /// ((thread in atom, atom i, atom j), (value in atom, (rest i, rest j, ...)))
  TILEWORK_CONSTEXPR Node thread_values(Workspace& w, Node const& layout) const {
    Node const permuted = logical_divide(w, layout, for_both(w, [&](int i) { return tile(w, i); }));
    Node const atoms = zipped_divide(w, permuted, for_both(w, [&](int i) { return atom_shape[modes[i]]; }));
    Node const within = compose(w, atoms[0], atom_layout);
    Node const across =
        zipped_divide(w, atoms[1], for_both(w, [&](int i) { return number(size(threads[modes[i] + 1])); }));
    if (w.refused) return pair(w, padded(w, unit(), 3), pair(w, within[1], padded(w, unit(), layout.rank)));
    return pair(w, branch(w, Kind::nest, within[0], across[0][0], across[0][1]), pair(w, within[1], across[1]));
  }
};

/// Refuses static extents that the tiling would overhang. Run-time extents are for the kernel's predicates to guard.
TILEWORK_CONSTEXPR void require_whole_tiles(Workspace& w, Node const& layout, Value rows, Value columns) {
  auto const ragged = [](Value extent, Value tile) { return extent.known() && divides(tile, extent).is(0); };
  if ((size(layout[0]) < rows).is(1) || (size(layout[1]) < columns).is(1)) {
    w.refuse(
        "the tile is smaller than the {}x{} that the TiledMMA covers; use fewer atoms, or pad it with local_tile and "
        "guard it with predicates",
        rows, columns);
  } else if (ragged(size(layout[0]), rows) || ragged(size(layout[1]), columns)) {
    w.refuse(
        "the tile is no multiple of the {}x{} that the TiledMMA covers; arrange the atoms otherwise, or pad it with "
        "local_tile and guard it with predicates",
        rows, columns);
  }
}

TILEWORK_CONSTEXPR Node partition_mma(Workspace& w, Node const& layout, Node const& thread, Node const& description) {
  MmaOperand const operand(description);
  Node const plain = domain(layout);
  Node const parts = operand.thread_values(w, plain);
  // A tensor of coordinates may overhang: that is how predicates are made.
  if (!w.refused && !has_axes(plain)) require_whole_tiles(w, plain, size(operand.tile(w, 0)), size(operand.tile(w, 1)));
  Node const at = thread_coord(w, operand.threads, thread);
  Node const mine = branch(w, Kind::tuple, at[0], at[operand.modes[0] + 1], at[operand.modes[1] + 1]);
  Node const coord = branch(w, Kind::tuple, mine, branch(w, Kind::tuple, keep(), all_modes(w, parts[1][1])));
  return slice_and_offset(w, coord, with_domain(w, layout, parts));
}

/// Every thread's share at once: ((thread in atom, (atom i, atom j)), (value in atom, (rest i, rest j, ...))).
template <class W = Workspace>
TILEWORK_CONSTEXPR Node all_shares(W& w, Node const& layout, Node const& description) {
  MmaOperand const operand(description);
  auto const parts = operand.thread_values(w, layout);
  if (!w.refused && !has_axes(layout))
    require_whole_tiles(w, layout, size(operand.tile(w, 0)), size(operand.tile(w, 1)));
  return pair(w, pair(w, parts[0][0], pair(w, parts[0][1], parts[0][2])), parts[1]);
}

/// (thread number, value) to the column-major index in `tile`. Threads that share an element have stride 0.
TILEWORK_CONSTEXPR Node thread_values_over(Workspace& w, MmaOperand const& operand, Node const& tile) {
  Node const parts = operand.thread_values(w, column_major(w, tile));
  Node const absent = complement(w, operand.threads, keep());  // lanes that no atom uses
  List by_role(w);
  by_role.push(parts[0][0]);
  for (int mode = 0; mode < 3; ++mode) by_role.push(leaf(size(operand.threads[mode + 1]), 0));
  for (int i = 0; i < 2; ++i) by_role[operand.modes[i] + 1] = parts[0][i + 1];
  by_role.push(leaf(size(absent), 0));
  return pair(w, compose(w, by_role.nest(), right_inverse(w, pair(w, operand.threads, absent))), parts[1]);
}

TILEWORK_CONSTEXPR Node mma_thread_values(Workspace& w, Node const& description) {
  MmaOperand const operand(description);
  return thread_values_over(w, operand, operand.whole_tile(w));
}

TILEWORK_CONSTEXPR Node mma_threads(Workspace& w, Node const& lanes, Node const& atoms) {
  if (atoms.rank > 3) w.refuse("atoms are arranged along M, N and K, not along {} modes", atoms.rank);
  return tiled_product(w, lanes, padded(w, atoms, 3));
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(partition_A, "partition_A", "AI|*", partition_mma)
TILEWORK_DETAIL_NAMED_OPERATION(partition_B, "partition_B", "AI|*", partition_mma)
TILEWORK_DETAIL_NAMED_OPERATION(partition_C, "partition_C", "AI|*", partition_mma)
TILEWORK_DETAIL_NAMED_OPERATION(thrfrg, "thrfrg", "D|*", all_shares<>)
TILEWORK_DETAIL_NAMED_OPERATION(mma_thread_values, "get_layout_TV", "|*", mma_thread_values)
TILEWORK_DETAIL_NAMED_OPERATION(mma_threads, "make_tiled_mma", "LL", mma_threads)

}  // namespace tilework::detail
