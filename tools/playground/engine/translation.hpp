// An expression of the calculator as C++ on static types.
#pragma once

#include <set>

#include "question.hpp"

namespace playground {

/// Writes the same calls. Where C++ has no such call, it writes the call's value.
class Translator {
 public:
  explicit Translator(Program& program) : program_(program) {}

  void define(Definition const& definition) {
    std::string const source = of(definition.value);
    program_.define(names_[definition.name] = unused(definition.name), source);
  }

  void show(Parsed const& result) {
    std::string const name = unused("result");
    if (std::optional<std::string> const share = share_of(result)) {
      program_.add("Tensor " + name + " = " + *share + ";");
      program_.show(name + ".layout()", result.term().at(0));
      if (result.term().at(1).is_integer()) program_.show("*" + name + ".data()", result.term().at(1));
    } else if (auto const* operation = std::get_if<NamedOperation>(&result.value)) {
      show_atom(name, *operation);
    } else {
      program_.define(name, of(result));
      show_value(name, result.value);
    }
  }

  std::string of(Parsed const& parsed) const {
    if (parsed.form == Parsed::Form::variable && names_.contains(parsed.name)) return names_.at(parsed.name);
    if (auto const* operation = std::get_if<NamedOperation>(&parsed.value))
      return operation_type(operation->spelled.to_string()) + "{}";
    if (auto const* atom = std::get_if<CopyAtom>(&parsed.value)) return literal(*atom);
    if (share_of(parsed)) return literal(parsed.term());
    if (parsed.form == Parsed::Form::member) return member(parsed) + (takes_a_tensor(parsed) ? ".layout()" : "");
    std::optional<std::string> const source = parsed.form == Parsed::Form::call ? call(parsed) : std::nullopt;
    return source ? *source : literal(parsed.term());
  }

 private:
  using Sources = std::vector<std::string>;

  /// C++ cannot define a name twice, nor call a function that a variable hides.
  std::string unused(std::string name) {
    while (is_function(name) || !taken_.insert(name).second) name += "_";
    return name;
  }

  void show_atom(std::string const& name, NamedOperation const& operation) {
    AtomDescription const atom = operation.described();
    std::string const type = operation_type(operation.spelled.to_string());
    if (atom.kind == AtomDescription::Kind::mma) {
      program_.add("using Atom = MMA_Atom<" + type + ">;");
      for (AtomOperand const& operand : atom.operands)
        program_.show("Atom::Layout" + operand.name + "_TV{}", operand.layout);
    } else {
      CopyAtom const copy(TypeScanner::whole_type(type), {"half_t"});
      program_.define(name, literal(copy));
      show_value(name, copy);
    }
  }

  void show_value(std::string const& name, Value const& value) {
    if (auto const* term = std::get_if<Term>(&value)) {
      program_.show(name, *term);
    } else if (auto const* atom = std::get_if<CopyAtom>(&value)) {
      program_.show("decltype(" + name + ")::ValLayoutSrc{}", atom->source);
      program_.show("decltype(" + name + ")::ValLayoutDst{}", atom->destination);
    } else if (auto const* mma = std::get_if<MmaTiling>(&value)) {
      for (int i = 0; i < 3; ++i) program_.show(name + ".get_layout" + "ABC"[i] + "_TV()", mma->thread_values(i));
    } else if (auto const& copy = std::get<CopyTiling>(value); !copy.thread) {
      for (int i = 0; i < 2; ++i)
        program_.show(name + ".get_layout" + "SD"[i] + "_TV()", copy.thread_values(CopySideName(i)));
    }
  }

  /// The operand of a function that takes a shape for its compact layout only in the calculator.
  std::string layout_of(Parsed const& parsed) const {
    return parsed.term().is_layout() ? of(parsed) : "Layout<" + type_of(parsed.term(), "Shape") + ">{}";
  }
  std::string tensor_of(Parsed const& parsed) const { return tensor_over(parsed.term(), layout_of(parsed)); }

  Sources operands_of(Parsed const& parsed) const {
    Sources sources;
    for (Parsed const& operand : parsed.operands) sources.push_back(of(operand));
    return sources;
  }

  static bool takes_a_tensor(Parsed const& member) {
    return member.name.starts_with("partition_") || member.name.starts_with("retile_");
  }

  std::string member(Parsed const& parsed) const {
    std::string operand;
    if (parsed.operands.size() > 1) {
      Parsed const& given = parsed.operands[1];
      operand = takes_a_tensor(parsed)           ? tensor_of(given)
                : parsed.name.ends_with("slice") ? of(given)
                                                 : layout_of(given);
    }
    return of(parsed.operands[0]) + "." + parsed.name + "(" + operand + ")";
  }

  /// The tensor that C++ gives where the calculator gives the pair of a layout and an offset.
  std::optional<std::string> share_of(Parsed const& parsed) const {
    if (is_a_partition(parsed)) return member(parsed);
    if (parsed.form != Parsed::Form::call || !parsed.name.starts_with("local_")) return {};
    Sources sources = {tensor_of(parsed.operands[0])};
    for (std::size_t i = 1; i < parsed.operands.size(); ++i) {
      if (i < 3 || parsed.operands[i].term() != _) sources.push_back(of(parsed.operands[i]));
    }
    return parsed.name + "(" + joined(sources) + ")";
  }

  std::optional<std::string> call(Parsed const& parsed) const {
    std::string const& name = parsed.name;
    std::vector<Parsed> const& given = parsed.operands;
    if (name == "get" && parsed.parameters == detail::Terms{0}) {
      if (std::optional<std::string> const share = share_of(given[0])) return *share + ".layout()";
    }
    bool const is_listed = std::binary_search(function_names().begin(), function_names().end(), name);
    if (!is_listed || (name == "composition" && given.size() == 3) ||
        (name == "tile_shape" && std::holds_alternative<CopyTiling>(given[0].value)))
      return {};

    Sources sources = operands_of(parsed);
    Sources parameters;
    for (Term const& parameter : parsed.parameters) parameters.push_back(parameter.to_string());
    if (name == "partition_fragment_C") return name + "(" + joined(sources) + ").layout()";
    if (name == "index") return sources[0] + "(" + sources[1] + ")";
    if (name == "recast") return recast(parsed, sources[0]);
    if (name.ends_with("cast") && sources.size() == 2) {
      parameters = {given[1].term().to_string()};
      sources.pop_back();
    }
    if (detail::is_one_of(name, {"bank_conflicts", "sectors_touched", "vector_width"}) &&
        std::holds_alternative<Term>(given[0].value)) {
      parameters = {"uint_bit_t<" + given[1].term().to_string() + ">"};
      sources.erase(sources.begin() + 1);
    }
    if (name == "make_tiled_mma" && given.size() > 2) sources[2] = type_of(given[2].term(), "Tile") + "{}";
    std::size_t const arrangements = name == "make_tiled_mma" ? 1 : name == "make_tiled_copy" ? 2 : 0;
    for (std::size_t i = 1; i <= arrangements && i < given.size(); ++i) sources[i] = layout_of(given[i]);
    if (leaves_out_its_last(parsed)) sources.pop_back();
    if (parsed.row_major) sources.emplace_back("LayoutRight{}");
    return name + (parameters.empty() ? "" : "<" + joined(parameters) + ">") + "(" + joined(sources) + ")";
  }

  /// The calculator takes `_` for an operand that C++ leaves out.
  static bool leaves_out_its_last(Parsed const& parsed) {
    auto const found = detail::operations().find(parsed.name);
    if (found == detail::operations().end() || parsed.operands.empty()) return false;
    auto const* last = std::get_if<Term>(&parsed.operands.back().value);
    return last != nullptr && *last == _ &&
           detail::engine::is_optional(found->second.signature[parsed.operands.size() - 1]);
  }

  /// C++ recasts tensors alone.
  static std::optional<std::string> recast(Parsed const& parsed, std::string const& layout) {
    int64_t const from = parsed.operands[1].term().integer();
    int64_t const to = parsed.operands[2].term().integer();
    if (to % from == 0) return "upcast<" + std::to_string(to / from) + ">(" + layout + ")";
    if (from % to == 0) return "downcast<" + std::to_string(from / to) + ">(" + layout + ")";
    return {};
  }

  Program& program_;
  std::map<std::string, std::string> names_;  // from the expression's to the program's
  std::set<std::string> taken_;
};

}  // namespace playground
