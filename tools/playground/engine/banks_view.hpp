// The view of bank conflicts: how many there are, where the first is, and the layouts that have none.
#pragma once

#include "question.hpp"

namespace playground {

/// The threads of the first pass that must be repeated, and the banks that they meet in. The access has a conflict.
inline std::string first_conflict(VectorAccess const& access, int bits) {
  using detail::engine::lanes_in_warp;
  int64_t const threads = detail::count_of(access.layout.at(0));
  int64_t const values = detail::count_of(access.layout) / threads;
  int const word_bits = std::max(bits * access.vector, 32);
  int const served = 8 * detail::engine::bank_row_bytes / word_bits;  // lanes in a pass, and words in a row
  for (int64_t first = 0; first < threads; first += served) {
    for (int64_t value = 0; value < values; value += access.vector) {
      std::map<int64_t, std::map<int64_t, int64_t>> askers;  // by column and word, the first thread
      for (int64_t thread = first; thread < std::min(first + served, threads); ++thread) {
        int64_t const word =
            detail::engine::floor_divide(access.layout(thread + threads * value).integer(), word_bits / bits);
        askers[word & (served - 1)].try_emplace(word, thread);
      }
      for (auto const& [column, words] : askers) {
        if (words.size() == 1) continue;
        std::vector<std::string> names;
        for (auto const& [word, thread] : words) names.push_back("T" + std::to_string(thread));
        if (names.size() > 8) names.erase(names.begin() + 4, names.end() - 1), names[3] = "...";
        int const banks = lanes_in_warp / served;
        std::string const where =
            banks == 1 ? "bank " + std::to_string(column)
                       : "banks " + std::to_string(column * banks) + " to " + std::to_string((column + 1) * banks - 1);
        return joined(names) + " want " + std::to_string(words.size()) + " different words of " + where +
               " in their access #" + std::to_string(value / access.vector) + ", and a bank gives one word a pass";
      }
    }
  }
  throw std::logic_error("the count of conflicts and the search for one disagree");
}

/// Each access as a panel, after `moved` has given it its new offsets.
inline Picture accesses_picture(std::vector<VectorAccess> const& accesses, int bits, std::string const& title,
                                std::function<Term(Term const&)> const& moved) {
  Picture whole{""};
  for (VectorAccess const& access : accesses) {
    Picture one = access_picture(moved(access.layout), bits, access.vector);
    one.panels[0].heading = one.title + "\n" + one.panels[0].heading;
    bool const narrow = bits * std::min(accesses.front().vector, accesses.back().vector) >= 64;
    (narrow ? one.panels[0].grid_column : one.panels[0].grid_row) = int(whole.panels.size());
    whole.panels.push_back(std::move(one.panels[0]));
    if (one.legend.size() > whole.legend.size()) whole.legend = one.legend;
    whole.notes = one.notes;
  }
  return whole.titled(title);
}

/// States a layout without conflicts, and draws the accesses in it.
inline void state_cure(std::string const& how, std::vector<VectorAccess> const& accesses, int bits, Term const& tile,
                       Term const& cured, Answer& answer) {
  answer.facts.push_back({"None " + how, cured.to_string()});
  auto const moved = [=](Term const& access) {
    Term const plain = detail::without_swizzle(access);
    if (cured.is_composed()) return composition(cured.parts()[0], plain);
    return cured == tile ? plain : composition(composition(cured, left_inverse(tile)), plain);
  };
  std::string caption = how;
  caption[0] = char(std::toupper(caption[0]));
  answer.figures.push_back(
      {caption, [=] { return accesses_picture(accesses, bits, caption + ": " + cured.to_string(), moved); }});
}

/// Fields: `bits`; `access` and `vector`; `access2` and `vector2`; `tile`.
inline void banks_view(Question const& question, Answer& answer) {
  int const bits = question.number("bits", 1, 128);
  auto const show_count = [&](std::string const& layout, int vector, int64_t count) {
    answer.program.show(
        "bank_conflicts<uint_bit_t<" + std::to_string(bits) + ">>(" + layout + ", " + literal(vector) + ")", count);
  };
  std::vector<VectorAccess> accesses;
  std::vector<std::string> names;
  std::vector<Answer::Fact> causes;
  int64_t total = 0;
  for (std::string const suffix : {"", "2"}) {
    std::string const field = "access" + suffix;
    if (!suffix.empty() && !question.has(field)) continue;
    VectorAccess const access{question.layout(field),
                              question.has("vector" + suffix) ? question.number("vector" + suffix, 1, 128) : 1};
    int64_t const count = blame(field, [&] { return bank_conflicts(access, bits); });
    total += count;
    accesses.push_back(access);
    names.push_back(field);
    if (count > 0) causes.push_back({suffix.empty() ? "Why" : "Why, in the second", first_conflict(access, bits)});
    answer.program.define(field, literal(access.layout));
    show_count(field, access.vector, count);
  }
  answer.facts.push_back(
      {"Result", total == 0 ? "No bank conflicts" : counted(total, "bank conflict", "bank conflicts")});
  answer.facts.insert(answer.facts.end(), causes.begin(), causes.end());
  answer.figures.push_back(
      {"As given", [=] { return accesses_picture(accesses, bits, "Who touches each word", std::identity()); }});
  if (total == 0) return;

  auto const tile = question.has("tile") ? std::optional(question.layout("tile")) : std::nullopt;
  detail::Cures const cures = blame(tile ? "tile" : "access", [&] { return detail::find_cures(accesses, bits, tile); });
  if (cures.swizzled) {
    state_cure("with a swizzle", accesses, bits, cures.tile, *cures.swizzled, answer);
    answer.program.define("swizzle", literal(cures.swizzled->parts()[0]));
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      std::string const plain =
          accesses[i].layout.is_composed() ? literal(detail::without_swizzle(accesses[i].layout)) : names[i];
      show_count("composition(swizzle, " + plain + ")", accesses[i].vector, 0);
    }
  }
  if (cures.padded)
    state_cure(*cures.padded == cures.tile ? "without the swizzle" : "with padding", accesses, bits, cures.tile,
               *cures.padded, answer);
}

}  // namespace playground
