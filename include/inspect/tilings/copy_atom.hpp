// A Copy_Atom whose operation and element are known only at run time.
#pragma once

#include "../../atom/copy/whole_elements.hpp"
#include "../atoms.hpp"
#include "types.hpp"

namespace tilework::detail::calculator {

class CopyAtom {
 public:
  std::string operation;  ///< with its template arguments
  ElementType element;
  bool chooses_its_width = false;
  Term threads = Layout<_1, _0>{};
  /// (thread, value) to an element's number within the instruction
  Term source = 0, destination = 0, reference = 0;

  CopyAtom(SpelledType const& spelled, SpelledType const& type)
      : operation(spelled.to_string()), element(element_type(type)), entry_(&find_atom(spelled.name)) {
    if (entry_->kind != AtomDescription::Kind::copy)
      throw std::invalid_argument(spelled.name + " multiplies, and a Copy_Atom takes an operation that copies");
    bool const is_of_a_warp = count_of(entry_->threads) > 1;
    chooses_its_width = !is_of_a_warp && (entry_->parameters.empty() || entry_->parameters == "<Bits>");
    if (entry_->parameters.empty() && !spelled.arguments.empty())
      throw std::invalid_argument(spelled.name + " is written without <...>");
    if (chooses_its_width) {
      require_width(spelled);
      source = destination = reference = Layout<Shape<_1, _1>, Stride<_0, _0>>{};
      return;
    }
    if (is_of_a_warp) {
      take_matrix_layouts();
    } else {
      source = destination = reference =
          perform<op::make_layout>(Term::tuple({1, word_bits(spelled)}), Term::tuple({0, 1}));
    }
    require_whole_elements();
    for (Term* side : {&source, &destination, &reference}) *side = perform<op::upcast>(*side, element.bits);
  }

  std::string name() const { return "Copy_Atom<" + operation + "," + element.name + ">"; }

  /// Whether the instruction can only write its destination in the memory that PTX calls `space`.
  bool writes_to(std::string const& space) const {
    std::string const& ptx = entry_->instruction;
    return (ptx.starts_with("st") && ptx.find("." + space) != std::string::npos) ||
           ptx.find("." + space + ".global") != std::string::npos;
  }

  AtomDescription described() const {
    AtomDescription atom = *entry_;
    atom.name = name();
    atom.parameters.clear();
    Term const tile = in_rows(reference, element.bits);
    atom.operands = {{"source", element.name, element.bits, source, tile},
                     {"destination", element.name, element.bits, destination, tile}};
    atom.shape = perform<op::shape>(tile);
    return atom;
  }

 private:
  template <class Traits>
  void take() {
    threads = typename Traits::ThrID{};
    source = typename Traits::SrcLayout{};
    destination = typename Traits::DstLayout{};
    reference = typename Traits::RefLayout{};
  }

  /// The catalogue has them in elements, and these count bits.
  void take_matrix_layouts() {
#define TILEWORK_DETAIL_ROW(NAME, ARCHITECTURE, TEXT, ...) \
  if (entry_->name == #NAME) take<__VA_ARGS__>();
    TILEWORK_DETAIL_MATRIX_COPY_TABLE(TILEWORK_DETAIL_ROW)
    TILEWORK_DETAIL_STMATRIX_TABLE(TILEWORK_DETAIL_ROW)
#undef TILEWORK_DETAIL_ROW
  }

  static void require_width(SpelledType const& spelled) {
    if (spelled.arguments.empty()) return;
    int const least = spelled.name == "VectorCopy" ? 16 : 8;
    for (int bits = least; bits <= 128; bits *= 2) {
      if (spelled.to_string() == spelled.name + "<" + std::to_string(bits) + ">") return;
    }
    throw std::invalid_argument(spelled.name + " takes a power of two from " + std::to_string(least) + " to 128 bits");
  }

  int word_bits(SpelledType const& spelled) const {
    bool const universal = spelled.name == "UniversalCopy";
    if (spelled.arguments.empty() || std::ssize(spelled.arguments) > (universal ? 2 : 1))
      throw std::invalid_argument(spelled.name + " takes the word that it moves, as in " + spelled.name +
                                  "<uint128_t>");
    element_type(spelled.arguments.back());
    int const bits = element_type(spelled.arguments[0]).bits;
    bool const is_async = entry_->instruction.starts_with("cp.async");
    if (is_async && bits < (entry_->instruction.starts_with("cp.async.cg") ? 128 : 32))
      throw std::invalid_argument("cp.async moves 16 bytes; CACHEALWAYS also moves 4 or 8");
    return universal ? bits : std::max(bits, 8);
  }

  void require_whole_elements() const {
    try {
      perform<op::whole_elements>(0, element.bits, source, destination);
    } catch (LayoutError const& refusal) {
      std::string const sentence = refusal.what();  // of a call that shows 0 for the type, since no Term holds a name
      throw LayoutError(name() + sentence.substr(sentence.find(':')));
    }
  }

  AtomDescription const* entry_;
};

}  // namespace tilework::detail::calculator
