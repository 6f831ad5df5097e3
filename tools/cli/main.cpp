// tilework: the layout algebra on the command line. It needs no GPU.
#include <CLI/CLI.hpp>
#include <iostream>

#include "inspect/expression.hpp"

namespace {

/// Keeps one byte more than an expression may have, so that an endless line costs no memory and is still refused.
bool read_line(std::istream& input, std::string& line) {
  line.clear();
  for (char letter = 0; input.get(letter);) {
    if (letter == '\n') return true;
    if (std::ssize(line) <= tilework::ExpressionLimits::length) line += letter;
  }
  return !line.empty();
}

struct Answer {
  std::string text;
  bool refused = false;
  int column = 0;  // of a syntax error
};

Answer answer(std::string const& expression, std::ostream* explanation) {
  std::vector<std::string> steps;
  Answer result;
  try {
    result.text = tilework::evaluate(expression, explanation != nullptr ? &steps : nullptr).to_string();
  } catch (tilework::SyntaxError const& error) {
    result = {std::string("error: ") + error.what(), true, error.column()};
  } catch (tilework::LayoutError const& error) {
    result = {std::string("error: ") + error.what(), true};
  }
  if (explanation != nullptr) {
    for (std::string const& step : steps) *explanation << step << '\n';
  }
  return result;
}

/// One line out for each line in, so the steps go to the error stream.
int answer_lines(bool explain) {
  bool any_refused = false;
  for (std::string line; read_line(std::cin, line);) {
    bool const blank =
        line.find_first_not_of(" \t\r") == std::string::npos && std::ssize(line) <= tilework::ExpressionLimits::length;
    Answer const result = blank ? Answer{} : answer(line, explain ? &std::cerr : nullptr);
    std::cout << result.text << std::endl;
    any_refused = any_refused || result.refused;
  }
  return any_refused ? 1 : 0;
}

int answer_one(std::string expression, bool explain) {
  Answer const result = answer(expression, explain ? &std::cout : nullptr);
  (result.refused ? std::cerr : std::cout) << result.text << '\n';
  if (result.column > 0 && expression.size() <= 200) {
    std::replace_if(
        expression.begin(), expression.end(), [](unsigned char c) { return c < ' '; }, ' ');
    std::cerr << "  " << expression << "\n  " << std::string(result.column - 1, ' ') << "^\n";
  }
  return result.refused ? 1 : 0;
}

std::string function_names() {
  std::string names = "Functions: get group make_layout select take";
  for (auto const& [name, operation] : tilework::detail::operations()) {
    names += names.size() - names.rfind('\n') > 80 ? "\n  " : " ";
    names += name;
  }
  return names;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Tilework's layout algebra on the command line.", "tilework");
  app.require_subcommand(1);
  std::string expression;
  bool explain = false;
  CLI::App* const eval =
      app.add_subcommand("eval", "Evaluate an expression, such as 'logical_divide((4,6):(1,8), <2,3>)'.");
  eval->add_option("expression", expression, "The expression, or - to answer each line of standard input.")->required();
  eval->add_flag("--explain", explain, "Show the steps.");
  eval->footer(function_names());
  try {
    app.parse(argc, argv);
  } catch (CLI::ParseError const& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  int const status = expression == "-" ? answer_lines(explain) : answer_one(expression, explain);
  if (!std::cout.flush()) throw std::runtime_error("could not write to standard output");
  return status;
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
