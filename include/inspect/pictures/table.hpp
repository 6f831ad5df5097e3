// A picture as tables for a terminal.
#pragma once

#include "model.hpp"
#include "text.hpp"

namespace tilework {
namespace detail::pictures {

constexpr int terminal_columns = 120;

inline std::string right_aligned(std::string const& text, int width) {
  return std::string(std::max(width - width_of(text), 0), ' ') + text;
}

inline std::string painted(std::string const& text, Colour colour) {
  std::string codes = "\033[38;2;0;0;0;48;2";
  for (int const shift : {16, 8, 0}) codes += ";" + std::to_string(colour.rgb >> shift & 255);
  return codes + "m" + text + "\033[0m";
}

/// Lines that all take `width` columns, whatever colour codes they hold.
struct Block {
  Lines lines;
  int width = 0;

  void add(Block const& beside) {
    int const indent = width == 0 ? 0 : width + 4;
    lines.resize(std::max(lines.size(), beside.lines.size()), std::string(width, ' '));
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] += std::string(indent - width, ' ') +
                  (i < beside.lines.size() ? beside.lines[i] : std::string(beside.width, ' '));
    width = indent + beside.width;
  }
};

inline Block table_of(Picture::Panel const& panel, bool coloured) {
  int side = 0;
  int cell = 0;
  int tick_lines = 0;
  for (Picture::Tick const& tick : panel.rows) side = std::max(side, width_of(on_one_line(tick.label)));
  for (Picture::Cell const& each : panel.cells) cell = std::max(cell, width_of(on_one_line(each.label)));
  for (Picture::Tick const& tick : panel.columns) {
    cell = std::max(cell, widest(lines_of(tick.label)));
    tick_lines = std::max(tick_lines, int(lines_of(tick.label).size()));
  }
  auto const line = [&](std::string const& head, char const* bar, auto const& text_of) {
    std::string text = right_aligned(head, side) + " ";
    for (std::size_t j = 0; j < panel.columns.size(); ++j)
      text += (j == 0 || panel.columns[j].rule > 0 ? bar : "") + text_of(j);
    return text + bar;
  };
  auto const padded = [cell](std::string const& text) { return " " + right_aligned(text, cell) + " "; };
  auto const rule = [&](char dash) { return line("", "+", [&](std::size_t) { return std::string(cell + 2, dash); }); };

  Lines body;
  for (int k = 0; k < tick_lines; ++k) {
    body.push_back(line("", " ", [&](std::size_t j) {
      Lines const label = lines_of(panel.columns[j].label);
      return padded(k < std::ssize(label) ? label[k] : "");
    }));
  }
  for (std::size_t i = 0; i < panel.rows.size(); ++i) {
    if (i == 0 || panel.rows[i].rule > 0) body.push_back(rule('-'));
    body.push_back(line(on_one_line(panel.rows[i].label), "|", [&](std::size_t j) {
      std::string const text = padded(on_one_line(panel.at(i, j).label));
      return coloured ? painted(text, panel.at(i, j).colour) : text;
    }));
  }
  body.push_back(rule('-'));

  int const width = width_of(body.back());
  Block block{lines_of(panel.heading, std::max(width, terminal_columns / 2))};
  block.width = std::max(width, widest(block.lines));
  for (std::string& text : block.lines) text += std::string(block.width - width_of(text), ' ');
  for (std::string const& text : body) block.lines.push_back(text + std::string(block.width - width, ' '));
  return block;
}

}  // namespace detail::pictures

/// Neighbours in a row of the grid stay side by side while they fit.
TILEWORK_DETAIL_LINKABLE std::string to_table(Picture const& picture, bool coloured) {
  using namespace detail::pictures;
  std::string out;
  auto const write = [&out](Lines const& lines) {
    for (std::string const& line : lines) out += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  };
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < picture.panels.size(); ++i) {
    Block const next = table_of(picture.panels[i], coloured);
    bool const beside = i > 0 && picture.panels[i].grid_row == picture.panels[i - 1].grid_row;
    if (!beside || blocks.back().width + next.width + 4 > terminal_columns) blocks.emplace_back();
    blocks.back().add(next);
  }
  write(lines_of(picture.title));
  for (Block const& block : blocks) out += "\n", write(block.lines);
  if (coloured || !picture.notes.empty()) out += "\n";
  for (std::size_t i = 0; coloured && i < picture.legend.size(); ++i) {
    out += painted("  ", picture.legend[i].colour) + " " + on_one_line(picture.legend[i].meaning);
    out += i % 4 == 3 || i + 1 == picture.legend.size() ? "\n" : "  ";
  }
  for (std::string const& note : picture.notes) write(lines_of(note, terminal_columns));
  return out;
}

}  // namespace tilework
