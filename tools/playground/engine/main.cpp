// The playground's engine, which Emscripten compiles: one function from a question to its answer, both as JSON.
#include <nlohmann/json.hpp>

#include "algebra_views.hpp"
#include "banks_view.hpp"
#include "drawing_data.hpp"
#include "mma_view.hpp"
#include "tma_view.hpp"

namespace {

using nlohmann::json;
using namespace playground;

constexpr int longest_title = 1000;

json catalogue() {
  json atoms = json::array();
  for (AtomDescription const& atom : atom_catalogue()) {
    atoms.push_back({{"name", operation_type(atom.name)},
                     {"multiplies", atom.kind == AtomDescription::Kind::mma},
                     {"instruction", atom.instruction}});
  }
  return {{"atoms", atoms}, {"functions", function_names()}};
}

/// An MMA's picture has B above C, as on paper. A screen is wide, so A, B and C stand in a row if they fit.
Picture without_empty_corner(Picture picture) {
  std::size_t columns = 0;
  for (Picture::Panel const& panel : picture.panels) columns += panel.columns.size();
  if (picture.panels[0].grid_column == 0 || columns > 56) return picture;
  std::swap(picture.panels[0], picture.panels[1]);
  int column = 0;
  for (Picture::Panel& panel : picture.panels) panel.grid_row = 0, panel.grid_column = column++;
  return picture;
}

void draw(Answer const& answer, Question const& question, json& reply) {
  if (answer.figures.empty()) return;
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < answer.figures.size(); ++i) {
    reply["figures"].push_back(answer.figures[i].caption);
    if (question.text("figure") == std::to_string(i)) chosen = i;
  }
  reply["figure"] = chosen;
  try {
    if (std::ssize(question.text("title")) > longest_title)
      throw std::invalid_argument("a title has at most " + std::to_string(longest_title) + " bytes");
    Picture const picture = without_empty_corner(answer.figures[chosen].draw().titled(question.text("title")));
    if (question.text("form") == "svg") {
      reply["svg"] = to_svg(picture);
    } else {
      reply["drawing"] = drawing_data(picture);
    }
  } catch (std::invalid_argument const& error) {
    reply["undrawn"] = error.what();
  }
}

json reply_to(Question const& question) {
  static std::map<std::string, void (*)(Question const&, Answer&)> const views = {
      {"calculator", calculator_view}, {"divide", divide_view}, {"atom", atom_view},
      {"mma", MmaView::fill},          {"banks", banks_view},   {"tma", tma_view}};
  if (question.text("view") == "catalogue") return catalogue();
  json reply = {{"facts", json::array()}, {"figures", json::array()}, {"program", ""}};
  Answer answer;
  try {
    blame("", [&] { views.at(question.text("view"))(question, answer); });
    reply["program"] = answer.program.text();
  } catch (FieldError const& error) {
    reply["error"] = {{"field", error.field}, {"column", error.column}, {"sentence", error.what()}};
  }
  for (auto const& [label, value] : answer.facts) reply["facts"].push_back({{"label", label}, {"value", value}});
  reply["steps"] = answer.steps;
  draw(answer, question, reply);
  return reply;
}

}  // namespace

/// `question` is an object of strings: the view's name and its fields. The answer lasts until the next call.
extern "C" char const* ask(char const* question) {
  static std::string answer;
  answer = reply_to(Question(json::parse(question))).dump(-1, ' ', false, json::error_handler_t::replace);
  return answer.c_str();
}
