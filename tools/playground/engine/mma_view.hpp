// The view of a TiledMMA, and of the TiledCopy between one of its operands and a tile in shared memory.
#pragma once

#include "question.hpp"

namespace playground {

/// Fields: `atom`, `atoms` and `permutation`; `operand`, `tile` and `thread`; `copy` and `element`.
class MmaView {
 public:
  static void fill(Question const& question, Answer& answer) {
    MmaView view(question, answer);
    if (!question.has("tile") && !question.has("copy")) return;
    view.partition();
    if (question.has("copy")) view.feed();
  }

 private:
  MmaView(Question const& question, Answer& answer) : question_(question), answer_(answer), mma_(build()) {
    answer.facts.push_back({"TiledMMA", counted(detail::count_of(mma_.threads), "thread covers ", "threads cover ") +
                                            mma_.tile_shape().to_string() + " of (M,N,K)"});
    answer.figures.push_back({"The TiledMMA", [mma = mma_] { return picture(mma.described()); }});
    answer.program.show("tile_shape(mma)", mma_.tile_shape());
  }

  /// Each field is added in turn, so that a refusal lands on the one that caused it.
  MmaTiling build() {
    TilingCall call{"make_tiled_mma", {}, {question_.parsed("atom").value}};
    auto const made = [&](char const* field) {
      return blame(field, [&] { return std::get<MmaTiling>(*make_tiling(call)); });
    };
    made("atom");
    Term const atoms = question_.has("atoms") ? question_.layout("atoms") : evaluate("(1,1,1):(0,0,0)");
    call.operands.emplace_back(atoms);
    made("atoms");
    call.operands.emplace_back(question_.term_or("permutation", Tile<X, X, X>{}));
    MmaTiling mma = made("permutation");
    std::string source = "make_tiled_mma(" + operation_type(text_of(call.operands[0])) + "{}";
    std::string const next_line = ",\n" + std::string(28, ' ');
    if (question_.has("atoms") || question_.has("permutation")) source += next_line + literal(atoms);
    if (question_.has("permutation")) source += next_line + type_of(call.term(2), "Tile") + "{}";
    answer_.program.define("mma", source + ")");
    return mma;
  }

  void partition() {
    operand_ = question_.choice("operand", {"A", "B", "C"});
    letter_ = question_.text("operand");
    tile_ = question_.layout("tile");
    thread_ = blame("thread", [&] { return question_.term_or("thread", 0).integer(); });
    MmaTiling const mine = blame("thread", [&] { return mma_.slice(thread_); });
    Term const share = blame("tile", [&] { return mine.partition(operand_, tile_); });
    fragment_ = mine.fragment(operand_, tile_);

    answer_.facts.push_back({"partition_" + letter_, with_offset(share)});
    answer_.facts.push_back({"partition_fragment_" + letter_, fragment_.to_string()});
    answer_.figures.push_back(
        {"What thread " + std::to_string(thread_) + " holds",
         [mine, member = "partition_" + letter_, tile = tile_] { return share_picture(mine, member, tile); }});
    Program& program = answer_.program;
    program.add("auto thread = " + literal(thread_) + ";  // in a kernel, threadIdx.x");
    program.define("tile", literal(tile_));
    program.add("Tensor shared = " + tensor_over(tile_, "tile") + ";  // in a kernel, over make_smem_ptr(data)");
    program.add("Tensor fragment = mma.get_slice(thread).partition_fragment_" + letter_ + "(shared);");
    program.show("fragment.layout()", fragment_);
  }

  void feed() {
    AtomOperand const& operand = mma_.atom.operands[operand_];
    if (operand.in_shared_memory)
      throw FieldError("copy",
                       "the instruction reads " + letter_ + " in shared memory, so no copy feeds it; leave this empty");
    element_ = TypeScanner::whole_type(question_.has("element") ? question_.element("element").name : operand.type);
    Value const named = question_.parsed("copy").value;
    CopyTiling const copy = blame("copy", [&] {
      if (std::holds_alternative<CopyAtom>(named))
        throw LayoutError("write the operation alone here, and its element in the field for that");
      CopyAtom const atom(as<NamedOperation>(named, "an operation that copies").spelled, element_);
      require_enough_values(atom);
      return tiled(atom);
    });
    CopySideName const side = shared_side(copy.atom);
    bool const loads = side == CopySideName::source;
    std::string const partition = loads ? "partition_S" : "partition_D";
    std::string const retile = loads ? "retile_D" : "retile_S";
    CopyTiling const mine = blame("thread", [&] { return copy.slice(thread_); });

    answer_.figures.insert(answer_.figures.begin(), {"The copy", [copy] { return picture(copy.described()); }});
    answer_.figures.push_back({"Where thread " + std::to_string(thread_) + (loads ? " reads" : " writes"),
                               [mine, partition, tile = tile_] { return share_picture(mine, partition, tile); }});
    Term const share = blame("tile", [&] { return mine.partition(side, tile_); });
    Term const retiled = blame("copy", [&] { return mine.retile(fragment_); });
    answer_.facts.push_back({partition, with_offset(share)});
    answer_.facts.push_back({retile, retiled.to_string()});
    if (!copy.fits(side, tile_)) throw FieldError("copy", misfit(copy));

    Program& program = answer_.program;
    program.define("tiled_copy", "make_tiled_copy_" + letter_ + "(" + literal(copy.atom) + ", mma)");
    program.add("Tensor from = tiled_copy.get_slice(thread)." +
                (loads ? partition + "(shared);" : retile + "(fragment);"));
    program.add("Tensor to = tiled_copy.get_slice(thread)." +
                (loads ? retile + "(fragment);" : partition + "(shared);"));
    program.add("// A kernel now calls copy(tiled_copy, from, to).");
    program.show("from.layout()", loads ? share.at(0) : retiled);
    program.show("to.layout()", loads ? retiled : share.at(0));
    count_conflicts(copy, side);
  }

  void count_conflicts(CopyTiling const& copy, CopySideName side) {
    int const bits = copy.atom.element.bits;
    VectorAccess const access = copy.access(side, tile_);
    int64_t const conflicts = blame("tile", [&] { return bank_conflicts(access, bits); });
    answer_.program.show("bank_conflicts(tiled_copy, tile)", conflicts);
    std::string sentence = conflicts == 0 ? "none" : std::to_string(conflicts);
    try {
      if (conflicts > 0) {
        Term const plain = detail::without_swizzle(tile_);
        sentence += "; none with the tile " + conflict_free(plain, {copy.access(side, plain)}, bits).to_string();
      }
    } catch (LayoutError const&) {
      sentence += "; no swizzle or padding removes them";
    }
    answer_.facts.push_back({"Bank conflicts", sentence});
  }

  CopyTiling tiled(CopyAtom const& atom) const { return {atom, mma_.thread_values(operand_), mma_.tile_of(operand_)}; }

  /// A and B are loaded and C is stored, unless the instruction says otherwise.
  CopySideName shared_side(CopyAtom const& atom) const {
    bool const stores = detail::count_of(atom.threads) > 1 ? atom.writes_to("shared") : operand_ == 2;
    return stores ? CopySideName::destination : CopySideName::source;
  }

  void require_enough_values(CopyAtom const& atom) const {
    int64_t const held = detail::count_of(mma_.thread_values(operand_).at(1));
    int64_t const moved = detail::count_of(atom.reference.at(1));
    if (held % moved == 0) return;
    throw FieldError("copy", atom.operation + " moves " + std::to_string(moved) +
                                 " values for each thread, but the TiledMMA gives each " + std::to_string(held) +
                                 " of " + letter_ + "; a larger permutation gives more, and " +
                                 those_that_fit(shared_side(atom)));
  }

  std::string misfit(CopyTiling const& copy) const {
    CopySideName const side = shared_side(copy.atom);
    std::string const run = std::to_string(copy.access(side, tile_).vector);
    return copy.atom.operation + " needs runs of " + run + " adjacent values that start at multiples of " + run +
           ", which this tile's strides do not give it; " + those_that_fit(side);
  }

  /// The copies in one direction that can use the tile.
  std::string those_that_fit(CopySideName side) const {
    std::vector<std::string> others;
    for (AtomDescription const& entry : atom_catalogue()) {
      if (!entry.instruction.starts_with(side == CopySideName::source ? "ldmatrix" : "stmatrix")) continue;
      try {
        if (tiled(CopyAtom({entry.name}, element_)).fits(side, tile_)) others.push_back(entry.name);
      } catch (LayoutError const&) {
        continue;  // it does not fit the TiledMMA
      }
    }
    others.emplace_back("DefaultCopy");
    return "these fit: " + joined(others);
  }

  static std::string with_offset(Term const& share) {
    return share.at(0).to_string() + " at " + share.at(1).to_string();
  }

  Question const& question_;
  Answer& answer_;
  MmaTiling mma_;
  int operand_ = 0;
  std::string letter_;
  int64_t thread_ = 0;
  Term tile_ = 0;
  Term fragment_ = 0;
  SpelledType element_;
};

}  // namespace playground
