// tilework eval: the layout algebra.
#include <algorithm>
#include <iostream>
#include <utility>

#include "commands.hpp"
#include "inspect/expression.hpp"

namespace calculator = tilework::detail::calculator;

namespace {

/// Reads lines that end in LF, CR or both. It never looks ahead, so that a line that is typed is answered at once.
class LineReader {
 public:
  explicit LineReader(std::istream& input) : input_(input) {}

  /// Keeps one byte more than an expression may have, so that an endless line costs no memory and is still refused.
  bool read(std::string& line) {
    line.clear();
    for (char letter = 0; input_.get(letter);) {
      if (std::exchange(last_, letter) == '\r' && letter == '\n') continue;
      if (letter == '\n' || letter == '\r') return true;
      if (std::ssize(line) <= tilework::ExpressionLimits::length) line += letter;
    }
    return !line.empty();
  }

 private:
  std::istream& input_;
  char last_ = 0;
};

struct Answer {
  std::string text;
  bool refused = false;
  int column = 0;  // of a syntax error
};

Answer answer(std::string const& expression, std::ostream* explanation) {
  std::vector<std::string> steps;
  Answer result;
  try {
    result.text = calculator::text_of(calculator::value_of(expression, explanation != nullptr ? &steps : nullptr));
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
  LineReader reader(std::cin);
  for (std::string line; reader.read(line);) {
    bool const blank =
        line.find_first_not_of(" \t") == std::string::npos && std::ssize(line) <= tilework::ExpressionLimits::length;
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
    std::replace_if(expression.begin(), expression.end(), [](unsigned char c) { return c < ' '; }, ' ');
    std::cerr << "  " << expression << "\n  " << std::string(result.column - 1, ' ') << "^\n";
  }
  return result.refused ? 1 : 0;
}

}  // namespace

std::string cli::function_names() {
  std::string names = "Functions:";
  for (std::string const& name : calculator::function_names()) {
    names += names.size() - names.rfind('\n') > 80 ? "\n  " : " ";
    names += name;
  }
  return names;
}

int cli::eval(std::string const& expression, bool explain) {
  return expression == "-" ? answer_lines(explain) : answer_one(expression, explain);
}
