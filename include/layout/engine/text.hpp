// Nodes and refusals as text.
#pragma once

#include "tree.hpp"

namespace tilework::detail {

template <int N>
struct Text {
  char chars[N];
};

/// Fills a buffer, and goes on counting past its end so that a first pass can find the size.
struct Writer {
  char* buffer;
  int capacity;
  int length = 0;

  TILEWORK_COLD constexpr void put(char letter) {
    if (length < capacity) buffer[length] = letter;
    ++length;
  }
  TILEWORK_COLD constexpr void put(char const* text) {
    for (; *text != '\0'; ++text) put(*text);
  }
  TILEWORK_COLD constexpr void put_number(int64_t value) {
    if (value < 0) put('-');
    std::uint64_t const magnitude = value < 0 ? 0 - std::uint64_t(value) : std::uint64_t(value);
    std::uint64_t place = 1;
    while (magnitude / place >= 10) place *= 10;
    for (; place > 0; place /= 10) put(char('0' + magnitude / place % 10));
  }
};

namespace engine {

/// Writes the notation of the docs: `(4,6):(1,8)`, `<2:1,_>`, `Sw<3,3,3> o 0 o 8:1`. A run-time value is `?`.
class NodeWriter {
 public:
  /// With `typed`, it is the form that `print` has: a `_` before each static integer, and round brackets for tilers.
  TILEWORK_CONSTEXPR explicit NodeWriter(Writer& out, bool typed = false) : out_(out), typed_(typed) {}

  TILEWORK_CONSTEXPR void write(Node const& node) {
    switch (node.kind) {
      case Kind::number: return scaled(node.extent, node.axis);
      case Kind::keep: return out_.put('_');
      case Kind::word: return out_.put(node.text);
      case Kind::tuple: return !typed_ && holds_layouts(node) ? list(node, "<", ",", ">") : list(node, "(", ",", ")");
      case Kind::swizzle: return NodeWriter(out_).list(node, "Sw<", ",", ">");
      case Kind::composed: return list(node, "", " o ", "");
      default:
        side(node, false);
        out_.put(':');
        side(node, true);
    }
  }

  /// The cause of a condition, with what it shows in place of each `{}`.
  TILEWORK_CONSTEXPR void write(Condition const& condition) {
    int next = 0;
    for (char const* letter = condition.cause; *letter != '\0'; ++letter) {
      if (letter[0] == '{' && letter[1] == '}') {
        write(condition.shown[next++]);
        ++letter;
      } else {
        out_.put(*letter);
      }
    }
  }

 private:
  static TILEWORK_CONSTEXPR bool holds_layouts(Node const& node) {
    if (!node.is(Kind::tuple)) return node.is_plain_layout();
    for (Node const& child : node) {
      if (holds_layouts(child)) return true;
    }
    return false;
  }

  TILEWORK_CONSTEXPR void scaled(Value value, Axis axis) {
    if (axis != 0) {
      scaled(value, axis / axis_radix);
      out_.put('@');
      out_.put_number(axis % axis_radix - 1);
    } else if (value.tape != nullptr) {
      out_.put('?');
    } else {
      if (typed_) out_.put('_');
      out_.put_number(value.number);
    }
  }

  TILEWORK_CONSTEXPR void side(Node const& layout, bool strides) {
    if (layout.is(Kind::leaf)) return strides ? scaled(layout.stride, layout.axis) : scaled(layout.extent, 0);
    out_.put('(');
    for (int i = 0; i < layout.rank; ++i) {
      if (i > 0) out_.put(',');
      side(layout[i], strides);
    }
    out_.put(')');
  }

  TILEWORK_CONSTEXPR void list(Node const& node, char const* open, char const* between, char const* close) {
    out_.put(open);
    for (int i = 0; i < node.rank; ++i) {
      if (i > 0) out_.put(between);
      write(node[i]);
    }
    out_.put(close);
  }

  Writer& out_;
  bool typed_;
};

}  // namespace engine
}  // namespace tilework::detail
