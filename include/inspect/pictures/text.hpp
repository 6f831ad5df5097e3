// Measuring and wrapping a picture's text, which is UTF-8 in a font of fixed width.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace tilework::detail::pictures {

using Lines = std::vector<std::string>;

/// The bytes of the printable character that `text` starts with, or 0 if it starts with anything else.
inline std::size_t letter_bytes(std::string_view text) {
  auto const first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= ' ' && first != 0x7f ? 1 : 0;
  std::size_t const bytes = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  if (first < 0xc2 || first > 0xf4 || text.size() < bytes) return 0;
  int code = first & (0x7f >> bytes);
  for (std::size_t i = 1; i < bytes; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr int least[] = {0, 0, 0xa0, 0x800, 0x10000};
  bool const reserved = (0xd800 <= code && code < 0xe000) || (code & 0xfffe) == 0xfffe || code > 0x10ffff;
  return code < least[bytes] || reserved ? 0 : bytes;
}

/// Columns, at most: a character of three or four bytes may be twice as wide as a digit.
inline int width_of(std::string_view line) {
  int width = 0;
  for (unsigned char const byte : line) width += byte >= 0xe0 ? 2 : int((byte & 0xc0) != 0x80);
  return width;
}

/// The lines of `text`, broken to fit `width` columns, at a space where there is one. What no format can hold, such as
/// a control character or broken UTF-8, becomes `?`.
inline Lines lines_of(std::string_view text, int width = 1 << 30) {
  Lines lines(text.empty() ? 0 : 1);
  while (!text.empty()) {
    std::size_t const bytes = letter_bytes(text);
    std::string_view const letter = bytes > 0 ? text.substr(0, bytes) : text[0] == '\t' ? " " : "?";
    if (text[0] == '\n') {
      lines.emplace_back();
    } else if (width_of(lines.back()) + width_of(letter) <= width) {
      lines.back() += letter;
    } else {
      std::string const full = lines.back() + std::string(letter);
      std::size_t const space = full.rfind(' ');
      bool const at_space = space != std::string::npos && space > 0;
      if (at_space) lines.back().resize(space);
      lines.push_back(at_space ? full.substr(space + 1) : std::string(letter));
    }
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return lines;
}

inline int widest(Lines const& lines) {
  int width = 0;
  for (std::string const& line : lines) width = std::max(width, width_of(line));
  return width;
}

inline std::string on_one_line(std::string_view text) {
  std::string result;
  for (std::string const& line : lines_of(text)) result += (result.empty() ? "" : " ") + line;
  return result;
}

}  // namespace tilework::detail::pictures
