// The functions that make or take a tiling, and a tiling's members, under their names in C++.
#pragma once

#include "../functions.hpp"
#include "../scanner.hpp"
#include "value.hpp"

namespace tilework::detail::calculator {

using Values = std::vector<Value>;

/// `name<parameters>(operands)`, where an operand may be an atom or a tiling.
struct TilingCall {
  std::string name;
  Terms parameters;
  Values operands;

  /// `form` has the operands, as a refusal shows them.
  void takes(int least, int most, char const* form, std::size_t most_parameters = 0) const {
    if (std::ssize(operands) < least || std::ssize(operands) > most || parameters.size() > most_parameters)
      throw LayoutError(name + " is written " + name + form);
  }
  Term term(std::size_t i) const { return term_of(operands[i]); }
  Term term_or(std::size_t i, Term const& otherwise) const { return i < operands.size() ? term(i) : otherwise; }
  MmaTiling mma(std::size_t i) const { return as<MmaTiling>(operands[i], "a TiledMMA; make_tiled_mma makes one"); }
  CopyTiling copy(std::size_t i) const { return as<CopyTiling>(operands[i], "a TiledCopy; make_tiled_copy makes one"); }
  CopyAtom copy_atom() const {
    return as<CopyAtom>(operands[0],
                        "a Copy_Atom; write one with its element, as Copy_Atom<SM75_U32x4_LDSM_N, half_t>");
  }

  /// If the name is `pattern` with one of `letters` in the place of its `?`, the number of that letter.
  std::optional<int> matches(std::string pattern, std::string_view letters) const {
    std::size_t const place = pattern.find('?');
    for (int i = 0; i < std::ssize(letters); ++i) {
      pattern[place] = letters[i];
      if (name == pattern) return i;
    }
    return {};
  }
};

/// The functions that `tilework eval --help` lists, in order.
inline std::vector<std::string> const& function_names() {
  static std::vector<std::string> const names = [] {
    std::vector<std::string> all = {"get",
                                    "group",
                                    "make_layout",
                                    "select",
                                    "take",
                                    "conflict_free",
                                    "make_tiled_mma",
                                    "make_tiled_copy",
                                    "make_tiled_copy_impl",
                                    "partition_fragment_C",
                                    "tile_shape",
                                    "tile_size"};
    for (char const letter : std::string_view("ABCSD")) all.push_back(std::string("make_tiled_copy_") + letter);
    for (char const letter : std::string_view("ABC")) all.push_back(std::string("partition_shape_") + letter);
    for (auto const& [name, operation] : operations()) all.emplace_back(name);
    std::sort(all.begin(), all.end());
    return all;
  }();
  return names;
}

/// Whether a function or a type has this name.
inline bool is_function(std::string const& name) {
  if (std::binary_search(function_names().begin(), function_names().end(), name)) return true;
  try {
    return invoke({name, {}, {}}).has_value();
  } catch (LayoutError const&) {
    return true;  // it wants operands
  }
}

inline std::optional<Value> make_tiling(TilingCall const& call) {
  if (call.name == "make_tiled_mma") {
    call.takes(1, 3, "(atom, layout of atoms, permutation), of which the later may be left out");
    AtomDescription atom = as<NamedOperation>(call.operands[0], "an MMA atom").described();
    if (atom.kind != AtomDescription::Kind::mma) throw LayoutError(atom.name + " copies, and is not an MMA atom");
    if (atom.parameters == "<N,Sum,A,B>")
      throw LayoutError(atom.name + " needs its N and its types, as in " + atom.name + "<128,float,half_t>");
    return MmaTiling(std::move(atom), call.term_or(1, Layout<Shape<_1, _1, _1>, Stride<_0, _0, _0>>{}),
                     call.term_or(2, Tile<X, X, X>{}));
  }
  if (call.name == "make_tiled_copy") {
    call.takes(2, 3, "(copy atom, layout of threads, layout of values), of which the last may be left out");
    return CopyTiling::of_blocks(call.copy_atom(), call.term(1), call.term_or(2, Layout<_1, _0>{}));
  }
  if (call.name == "make_tiled_copy_impl") {
    call.takes(3, 3, "(copy atom, thread-value layout, tile)");
    return CopyTiling(call.copy_atom(), call.term(1), call.term(2));
  }
  if (std::optional<int> const operand = call.matches("make_tiled_copy_?", "ABC")) {
    call.takes(2, 2, "(copy atom, TiledMMA)");
    return CopyTiling(call.copy_atom(), call.mma(1).thread_values(*operand), call.mma(1).tile_of(*operand));
  }
  if (std::optional<int> const side = call.matches("make_tiled_copy_?", "SD")) {
    call.takes(2, 2, "(copy atom, TiledCopy)");
    return CopyTiling(call.copy_atom(), call.copy(1).thread_values(CopySideName(*side)), call.copy(1).tiler);
  }
  return {};
}

inline Term free_of_conflicts(TilingCall const& call) {
  call.takes(2, ExpressionLimits::modes, "(layout, TiledCopy, ...)");
  int const bits = call.copy(1).atom.element.bits;
  std::vector<VectorAccess> accesses;
  for (std::size_t i = 1; i < call.operands.size(); ++i) {
    CopyTiling const copy = call.copy(i);
    if (copy.atom.element.bits != bits) throw LayoutError("conflict_free: the copies' elements differ in width");
    accesses.push_back(copy.access(copy.side_in("shared"), call.term(0)));
  }
  return conflict_free(call.term(0), accesses, bits);
}

/// The value of a call that makes or takes a tiling, or nothing if no such function has that name.
inline std::optional<Value> invoke_on_tilings(TilingCall const& call) {
  if (std::optional<Value> made = make_tiling(call)) return made;
  if (call.name == "conflict_free") return free_of_conflicts(call);
  if (call.name == "tile_shape") {
    call.takes(1, 1, "(tiling)");
    if (auto const* copy = std::get_if<CopyTiling>(&call.operands[0])) return copy->tile_shape();
    return call.mma(0).tile_shape();
  }
  if (call.name == "tile_size") {
    call.takes(1, call.parameters.empty() ? 0 : 1, "<mode>(TiledMMA)", 1);
    return call.mma(0).tile_shape().at(call.parameters[0].integer());
  }
  if (std::optional<int> const operand = call.matches("partition_shape_?", "ABC")) {
    call.takes(2, 2, "(TiledMMA, shape)");
    return perform<op::shape>(call.mma(0).partition(*operand, column_major(call.term(1))).at(0));
  }
  if (call.name == "partition_fragment_C") {
    call.takes(2, 2, "(TiledMMA, shape)");
    return call.mma(0).fragment(2, column_major(call.term(1)));
  }

  // The algebra has these names too.
  if (call.operands.empty() || std::holds_alternative<Term>(call.operands[0])) return {};
  if (call.name == "size") {
    call.takes(1, 1, "(tiling)", std::holds_alternative<MmaTiling>(call.operands[0]) ? 1 : 0);
    if (auto const* copy = std::get_if<CopyTiling>(&call.operands[0])) return Term(copy->thread_count());
    return invoke({"size", call.parameters, {call.mma(0).threads}});
  }
  if (is_one_of(call.name, {"bank_conflicts", "sectors_touched"})) {
    call.takes(2, 2, "(TiledCopy, layout)");
    CopyTiling const copy = call.copy(0);
    VectorAccess const access =
        copy.access(copy.side_in(call.name == "bank_conflicts" ? "shared" : "global"), call.term(1));
    return invoke({call.name, {}, {access.layout, copy.atom.element.bits, access.vector}});
  }
  return {};
}

/// `subject.name(operands)`
class MemberCall {
 public:
  static Value invoke(Value const& subject, TilingCall const& call) {
    MemberCall const member(call);
    if (auto const* mma = std::get_if<MmaTiling>(&subject)) return member.of(*mma);
    return member.of(as<CopyTiling>(subject, "a TiledMMA or a TiledCopy, so it has no member `" + call.name + "`"));
  }

 private:
  explicit MemberCall(TilingCall const& call) : call_(call) {}

  bool slices() const { return is_one_of(call_.name, {"get_slice", "get_thread_slice"}); }
  int64_t thread() const { return call_.takes(1, 1, "(thread)"), call_.term(0).integer(); }
  void takes_nothing() const { call_.takes(0, 0, "()"); }

  /// The one operand. A shape stands for its compact layout.
  Term layout() const {
    call_.takes(1, 1, "(layout)");
    return call_.term(0).is_layout() ? call_.term(0) : column_major(call_.term(0));
  }
  /// The same for a member that only a thread's view has.
  Term layout(std::optional<int64_t> thread) const {
    if (!thread) throw LayoutError(call_.name + " belongs to one thread, so write get_slice(thread)." + call_.name);
    return layout();
  }

  Value of(MmaTiling const& mma) const {
    if (slices()) return mma.slice(thread());
    if (call_.name == "get_thr_layout_vmnk") return takes_nothing(), mma.threads;
    if (auto const operand = call_.matches("get_layout?_TV", "ABC"))
      return takes_nothing(), mma.thread_values(*operand);
    if (auto const operand = call_.matches("thrfrg_?", "ABC")) return mma.all_shares(*operand, layout());
    if (auto const operand = call_.matches("partition_?", "ABC")) return mma.partition(*operand, layout(mma.thread));
    if (auto const operand = call_.matches("partition_fragment_?", "ABC"))
      return mma.fragment(*operand, layout(mma.thread));
    throw LayoutError("a TiledMMA has no member `" + call_.name +
                      "`; it has get_slice, get_thr_layout_vmnk, and get_layoutA_TV, thrfrg_A, partition_A and "
                      "partition_fragment_A with their like for B and C");
  }

  Value of(CopyTiling const& copy) const {
    if (slices()) return copy.slice(thread());
    if (auto const side = call_.matches("get_layout?_TV", "SD"))
      return takes_nothing(), copy.thread_values(CopySideName(*side));
    if (auto const side = call_.matches("partition_?", "SD"))
      return copy.partition(CopySideName(*side), layout(copy.thread));
    if (call_.matches("retile_?", "SD")) return copy.retile(layout(copy.thread));
    throw LayoutError("a TiledCopy has no member `" + call_.name +
                      "`; it has get_slice, and get_layoutS_TV, partition_S and retile_S with their like for D");
  }

  TilingCall const& call_;
};

}  // namespace tilework::detail::calculator
