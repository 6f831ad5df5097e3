// What the page asks of a view, and what the view answers.
#pragma once

#include <functional>

#include "inspect/pictures/subject.hpp"
#include "program.hpp"

namespace playground {

using namespace tilework;
using namespace tilework::detail::calculator;

/// A mistake in one field of the form.
class FieldError : public std::invalid_argument {
 public:
  FieldError(std::string in, std::string const& sentence, int at = 0)
      : std::invalid_argument(sentence), field(std::move(in)), column(at) {}
  std::string field;
  int column;  ///< of a slip, from 1; otherwise 0
};

/// Runs `work`, and lays whatever it refuses on `field`.
template <std::invocable Work>
auto blame(std::string const& field, Work const& work) {
  try {
    return work();
  } catch (FieldError const&) {
    throw;
  } catch (SyntaxError const& error) {
    throw FieldError(field, error.what(), error.column());
  } catch (std::invalid_argument const& error) {
    throw FieldError(field, error.what());
  }
}

/// The text of each field of a form. One that is left out is empty.
class Question {
 public:
  explicit Question(std::map<std::string, std::string> fields) : fields_(std::move(fields)) {}

  std::string text(std::string const& field) const { return fields_.contains(field) ? fields_.at(field) : ""; }
  bool has(std::string const& field) const { return text(field).find_first_not_of(" \t\r\n") != std::string::npos; }

  Parsed parsed(std::string const& field) const {
    if (!has(field)) throw FieldError(field, "this is needed");
    return blame(field, [&] { return read_subject(text(field)); });
  }
  Term term(std::string const& field) const {
    if (!has(field)) throw FieldError(field, "this is needed");
    return blame(field, [&] { return evaluate(text(field)); });
  }
  Term term_or(std::string const& field, Term const& otherwise) const { return has(field) ? term(field) : otherwise; }

  /// A shape stands for its compact layout.
  Term layout(std::string const& field) const {
    Term const given = term(field);
    return blame(field, [&] { return given.is_layout() ? given : detail::column_major(given); });
  }

  int number(std::string const& field, int least, int most) const {
    int64_t const value = blame(field, [&] { return term(field).integer(); });
    if (value < least || value > most)
      throw FieldError(field, "this is from " + std::to_string(least) + " to " + std::to_string(most));
    return int(value);
  }

  /// The place of the field's text among `choices`.
  int choice(std::string const& field, std::vector<std::string> const& choices) const {
    auto const found = std::find(choices.begin(), choices.end(), text(field));
    if (found != choices.end()) return int(found - choices.begin());
    std::string listed;
    for (std::string const& each : choices) listed += (listed.empty() ? "" : ", ") + each;
    throw FieldError(field, "this is one of " + listed);
  }

  ElementType element(std::string const& field) const {
    if (!has(field)) throw FieldError(field, "this is needed");
    return blame(field, [&] { return element_type(TypeScanner::whole_type(text(field))); });
  }

 private:
  std::map<std::string, std::string> fields_;
};

/// A view fills this in as it goes, so what it found before a refusal is still shown.
struct Answer {
  struct Fact {
    std::string label, value;
  };
  /// Only the one that is looked at is drawn.
  struct Figure {
    std::string caption;
    std::function<Picture()> draw;
  };

  std::vector<Fact> facts;  ///< the first is the result
  std::vector<std::string> steps;
  std::vector<Figure> figures;
  Program program;
};

/// `1 box`, `2 boxes`
inline std::string counted(int64_t count, std::string const& one, std::string const& several) {
  return std::to_string(count) + " " + (count == 1 ? one : several);
}

}  // namespace playground
