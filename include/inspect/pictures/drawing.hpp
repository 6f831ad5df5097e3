// Where everything in a picture goes, in pixels from the top left. SVG and TikZ both write this.
#pragma once

#include "model.hpp"
#include "text.hpp"

namespace tilework::detail::pictures {

/// A size of type. Its `advance` is a little more than that of any common font of fixed width.
struct Font {
  int size, advance, leading;
};
constexpr Font body_font{11, 7, 14};
constexpr Font title_font{16, 10, 21};

struct Text {
  enum class Anchor { start, middle, end };
  int x, baseline;
  std::string line;
  Anchor anchor = Anchor::start;
  int size = body_font.size;
};

struct Box {
  int x, y, width, height;
  Colour colour;
  Picture::Cell const* cell = nullptr;  // none in the legend
  std::vector<Text> texts{};
};

struct Rule {
  int x, y, to_x, to_y, weight;
};

/// It points into the picture.
class Drawing {
 public:
  int width = 0;
  int height = margin;
  std::vector<Box> boxes;
  std::vector<Rule> rules;
  std::vector<Text> texts;

  explicit Drawing(Picture const& picture) {
    for (Picture::Panel const& panel : picture.panels) measure_cells(panel);
    for (Picture::Panel const& panel : picture.panels) measure_panel(panel);
    int next = margin;
    for (Track& column : columns_) next = column.place(next);
    width = std::max(next - gap + margin, least_width);
    for (Picture::Key const& key : picture.legend) width = std::max(width, key_width(key) + 2 * margin);

    paragraph(picture.title, title_font);
    next = height + body_font.leading / 2;
    for (Track& row : rows_) next = row.place(next);
    height = next - gap / 2;
    for (Picture::Panel const& panel : picture.panels) draw(panel);
    draw(picture.legend);
    for (std::string const& note : picture.notes) paragraph(note, body_font);
    height += margin;
  }

 private:
  static constexpr int margin = 12, gap = 22, padding = 3, least_width = 560, least_heading = 30;

  /// A row or a column of the grid of panels.
  struct Track {
    int cell = 0;     // the extent of one cell
    int ticks = 0;    // the room before the cells, for their ticks
    int heading = 0;  // and before that, in a row
    int body = 0;
    int start = 0;  // of the cells

    int place(int from) {
      start = from + heading + ticks;
      return body == 0 ? from : start + body + gap;
    }
  };

  static void widen(int& room, int needed) { room = std::max(room, needed); }
  static int across(std::string const& text) { return widest(lines_of(text)) * body_font.advance + 2 * padding; }
  static int down(Lines const& lines) { return int(lines.size()) * body_font.leading; }
  static int key_width(Picture::Key const& key) { return across(on_one_line(key.meaning)) + 2 * body_font.leading; }

  void measure_cells(Picture::Panel const& panel) {
    rows_.resize(std::max<std::size_t>(rows_.size(), panel.grid_row + 1));
    columns_.resize(std::max<std::size_t>(columns_.size(), panel.grid_column + 1));
    Track& row = rows_.at(panel.grid_row);
    Track& column = columns_.at(panel.grid_column);
    widen(row.cell, body_font.leading + 2 * padding);
    widen(column.cell, body_font.leading + 3 * padding);
    for (Picture::Cell const& cell : panel.cells) {
      widen(row.cell, down(lines_of(cell.label)) + padding);
      widen(column.cell, across(cell.label));
    }
    for (Picture::Tick const& tick : panel.rows) widen(column.ticks, across(on_one_line(tick.label)));
    for (Picture::Tick const& tick : panel.columns) {
      widen(row.ticks, down(lines_of(tick.label)) + padding);
      widen(column.cell, across(tick.label));
    }
  }

  Lines heading(Picture::Panel const& panel) const {
    int const room = int(panel.columns.size()) * columns_[panel.grid_column].cell / body_font.advance;
    return lines_of(panel.heading, std::max(room, least_heading * (columns_.size() == 1 ? 2 : 1)));
  }

  void measure_panel(Picture::Panel const& panel) {
    Track& row = rows_[panel.grid_row];
    Track& column = columns_[panel.grid_column];
    widen(row.heading, down(heading(panel)) + padding);
    widen(row.body, int(panel.rows.size()) * row.cell);
    widen(column.body, std::max(int(panel.columns.size()) * column.cell, widest(heading(panel)) * body_font.advance));
  }

  static void write(std::vector<Text>& to, Lines const& lines, int x, int top, Text::Anchor anchor,
                    Font const& font = body_font) {
    for (std::string const& line : lines) {
      to.push_back({x, top + font.size, line, anchor, font.size});
      top += font.leading;
    }
  }

  void paragraph(std::string const& text, Font const& font) {
    Lines const lines = lines_of(text, std::min((width - 2 * margin) / font.advance, 140));
    write(texts, lines, margin, height, Text::Anchor::start, font);
    height += int(lines.size()) * font.leading + padding;
  }

  void draw(Picture::Panel const& panel) {
    Track const& row = rows_[panel.grid_row];
    Track const& column = columns_[panel.grid_column];
    int const left = column.start;
    int const top = row.start;
    int const right = left + int(panel.columns.size()) * column.cell;
    int const bottom = top + int(panel.rows.size()) * row.cell;
    write(texts, heading(panel), left, top - row.ticks - padding - down(heading(panel)), Text::Anchor::start);
    for (int j = 0; j < std::ssize(panel.columns); ++j) {
      int const x = left + j * column.cell;
      Lines const label = lines_of(panel.columns[j].label);
      write(texts, label, x + column.cell / 2, top - padding - down(label), Text::Anchor::middle);
      if (j > 0 && panel.columns[j].rule > 0) rules.push_back({x, top, x, bottom, panel.columns[j].rule});
    }
    for (int i = 0; i < std::ssize(panel.rows); ++i) {
      int const y = top + i * row.cell;
      write(texts, lines_of(on_one_line(panel.rows[i].label)), left - 2 * padding,
            y + (row.cell - body_font.leading) / 2, Text::Anchor::end);
      if (i > 0 && panel.rows[i].rule > 0) rules.push_back({left, y, right, y, panel.rows[i].rule});
      for (int j = 0; j < std::ssize(panel.columns); ++j) {
        Picture::Cell const& cell = panel.at(i, j);
        Box& box = boxes.emplace_back(Box{left + j * column.cell, y, column.cell, row.cell, cell.colour, &cell});
        Lines const label = lines_of(cell.label);
        write(box.texts, label, box.x + box.width / 2, y + (row.cell - down(label)) / 2, Text::Anchor::middle);
      }
    }
    for (int const x : {left, right}) rules.push_back({x, top, x, bottom, 1});
    for (int const y : {top, bottom}) rules.push_back({left, y, right, y, 1});
  }

  void draw(std::vector<Picture::Key> const& legend) {
    constexpr int side = body_font.leading;
    int x = margin;
    for (Picture::Key const& key : legend) {
      if (x + key_width(key) > width - margin) x = margin, height += side + padding;
      boxes.push_back({x, height, side, side, key.colour});
      write(texts, lines_of(on_one_line(key.meaning)), x + side + padding, height, Text::Anchor::start);
      x += key_width(key);
    }
    if (!legend.empty()) height += side + 2 * padding;
  }

  std::vector<Track> rows_;
  std::vector<Track> columns_;
};

/// `77AADD`
inline std::string hexadecimal(Colour colour) {
  std::string digits;
  for (int shift = 20; shift >= 0; shift -= 4) digits += "0123456789ABCDEF"[colour.rgb >> shift & 15];
  return digits;
}

}  // namespace tilework::detail::pictures
