// The views of one expression: the calculator, a divide or a composition, and an atom.
#pragma once

#include "translation.hpp"

namespace playground {

inline void state_atom(AtomDescription const& atom, Answer& answer) {
  if (!atom.instruction.empty()) answer.facts.push_back({"Instruction", atom.instruction});
  if (!atom.remark.empty()) answer.facts.push_back({"Remark", atom.remark});
  answer.facts.push_back({"Target", atom.architecture == 0 ? "any" : "sm_" + std::to_string(atom.architecture)});
  answer.facts.push_back({"Threads", atom.threads.to_string()});
  for (AtomOperand const& operand : atom.operands) {
    answer.facts.push_back({operand.name, operand.layout.to_string() + " of " + operand.type +
                                              (operand.in_shared_memory ? ", in shared memory" : "")});
  }
}

/// The value with its facts, and its usual picture if it has one.
inline void state(Parsed const& result, Answer& answer) {
  answer.facts.push_back({"Result", text_of(result.value)});
  std::optional<AtomDescription> const atom = description_of(result.value);
  if (atom) state_atom(*atom, answer);
  if (!atom && result.term().is_layout())
    answer.facts.push_back({"Size", std::to_string(detail::count_of(result.term()))});
  if (atom || result.term().is_layout() || result.term().is_swizzle() || is_a_partition(result))
    answer.figures.push_back({"Picture", [result] { return picture_of(result); }});
}

/// Fields: `expression`; and for another picture of a layout, `tile` or `bits`.
inline void calculator_view(Question const& question, Answer& answer) {
  std::string const text = question.text("expression");
  if (!question.has("expression")) return;
  blame("expression", [&] {
    Parser parser(text, &answer.steps);
    Parsed const result = parser.whole();
    state(result, answer);
    Translator translator(answer.program);
    for (Definition const& definition : parser.definitions) translator.define(definition);
    translator.show(result);

    if (question.has("bits")) {
      int const bits = question.number("bits", 1, 128);
      answer.figures.insert(answer.figures.begin(), {"Banks", [=] { return bank_picture(result.term(), bits); }});
    }
    if (question.has("tile")) {
      Term const tile = question.term("tile");
      answer.figures.insert(answer.figures.begin(),
                            {"Threads on the tile", [=] { return thread_value_picture(result.term(), tile); }});
    }
  });
}

/// Fields: `layout`, `operation` and `tiler`.
inline void divide_view(Question const& question, Answer& answer) {
  question.choice("operation", {"logical_divide", "zipped_divide", "tiled_divide", "flat_divide", "composition"});
  Term const layout = question.layout("layout");
  Term const tiler = question.term("tiler");
  std::string const call = question.text("operation") + "(" + layout.to_string() + ", " + tiler.to_string() + ")";
  blame("tiler", [&] {
    Parsed const result = Parser(call, &answer.steps).whole();
    state(result, answer);
    Translator(answer.program).show(result);
  });
}

/// Field: `atom`.
inline void atom_view(Question const& question, Answer& answer) {
  Parsed const result = question.parsed("atom");
  blame("atom", [&] {
    if (!description_of(result.value)) throw LayoutError(text_of(result.value) + " is not an atom");
    state(result, answer);
    Translator(answer.program).show(result);
  });
}

}  // namespace playground
