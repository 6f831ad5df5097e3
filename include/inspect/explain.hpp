// The steps by which an operation reaches its result, as lines for a reader.
#pragma once

#include "functions.hpp"

namespace tilework::detail {

class Explainer {
 public:
  explicit Explainer(std::vector<std::string>& lines) : lines_(lines) {}

  /// Writes the call and its inner steps. It stops quietly at a refusal, which the call itself then reports.
  void begin(Invocation const& call) {
    Terms const& x = call.operands;
    begin(call.name, call.parameters, {joined(x)});
    try {
      if (x.size() == 2 && x[0].is_plain_layout()) steps(call.name, x[0], x[1], "  ");
    } catch (LayoutError const&) {
      lines_.emplace_back("  the next step has no answer");
    }
  }

  /// Writes a call alone.
  void begin(std::string const& name, Terms const& parameters, std::vector<std::string> const& operands) {
    std::string text;
    for (std::string const& operand : operands) text += (text.empty() ? "" : ", ") + operand;
    lines_.push_back(name + (parameters.empty() ? "" : "<" + joined(parameters) + ">") + "(" + text + ")");
  }

  void end(std::string const& result) { lines_.push_back("  = " + result); }

 private:
  static std::string joined(Terms const& terms) {
    std::string text;
    for (Term const& term : terms) text += (text.empty() ? "" : ", ") + term.to_string();
    return text;
  }

  void steps(std::string const& name, Term const& a, Term const& tiler, std::string const& indent) {
    bool const divides = name.ends_with("_divide");
    bool const repeats = name.ends_with("_product");
    if (!divides && !repeats && name != "composition") return;
    if (tiler.is_tuple()) {
      for (int i = 0; i < std::ssize(tiler.modes()); ++i) {
        lines_.push_back(indent + "mode " + std::to_string(i) + ": " + a.at(i).to_string() + " with " +
                         tiler.at(i).to_string());
        steps(name, a.at(i), tiler.at(i), indent + "  ");
      }
      return;
    }
    Term const b = tiler.is_integer() ? make_layout(tiler) : tiler;
    if (!b.is_plain_layout()) return;
    if (divides) {
      Term const rest = complement(b, size(a));
      lines_.push_back(indent + "the tiles start at complement(" + joined({b, size(a)}) + ") = " + rest.to_string());
      walks(a, Term::nest({b, rest}), indent);
    } else if (repeats) {
      Term const places = logical_product(a, b).at(1);
      lines_.push_back(indent + "the gaps of the block are complement(" + a.to_string() +
                       ") = " + complement(a).to_string());
      lines_.push_back(indent + "filling those and then repeating, the copies " + b.to_string() + " start at " +
                       places.to_string());
    } else {
      walks(a, b, indent);
    }
  }

  void walks(Term const& a, Term const& b, std::string const& indent) {
    if (coalesce(a) != a) lines_.push_back(indent + a.to_string() + " coalesces to " + coalesce(a).to_string());
    for (Term const& leaf : flatten(b).modes()) {
      lines_.push_back(indent + "walking " + a.to_string() + " by " + leaf.to_string() + " gives " +
                       composition(a, leaf).to_string());
    }
  }

  std::vector<std::string>& lines_;
};

}  // namespace tilework::detail
