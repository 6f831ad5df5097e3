// A C++ program that prints what a view shows.
#pragma once

#include "literals.hpp"

namespace playground {

class Program {
 public:
  void add(std::string const& statement) { body_ += "  " + statement + "\n"; }
  void define(std::string const& name, std::string const& source) { add("auto " + name + " = " + source + ";"); }

  /// Prints `source`, with the calculator's value of it as a comment. The tests compare the two.
  void show(std::string const& source, Term const& value) {
    add("std::cout << " + source + " << '\\n';  // " + value.to_string());
  }

  /// Empty if it has no statement.
  std::string text() const {
    if (body_.empty()) return "";
    std::string const header = body_.find("SM90_") == std::string::npos ? "tilework.hpp" : "tilework/hopper.hpp";
    return "#include <iostream>\n#include <" + header + ">\nusing namespace tilework;\n\nint main() {\n" + body_ +
           "}\n";
  }

 private:
  std::string body_;
};

}  // namespace playground
