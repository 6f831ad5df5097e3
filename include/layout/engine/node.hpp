// The engine's one kind of data: an immutable tree that holds an integer, a tuple, a layout or a swizzle.
#pragma once

#include "value.hpp"

namespace tilework::detail::engine {

enum class Kind {
  number,    // `extent`, along `axis` if that is set
  keep,      // `_`, and an operand that was left out
  tuple,     // a shape, stride, coordinate or by-mode tiler
  leaf,      // the layout `extent:stride`, along `axis` if that is set
  nest,      // a layout whose modes are the children
  swizzle,   // children: bits, base, shift
  composed,  // children: outer function, offset, inner layout
  word,      // text for a refusal
};

/// A path of axes as base-64 digits, outermost lowest, each one more than its index. 0 is an offset in memory.
using Axis = int64_t;
constexpr Axis axis_radix = 64;
constexpr int axis_depth = 10;

struct Node {
  Kind kind;
  int rank;
  Node const* children;
  Value extent;
  Value stride;
  Axis axis;
  char const* text;

  // A node without children is its own mode 0.
  TILEWORK_CONSTEXPR Node const* begin() const { return children != nullptr ? children : this; }
  TILEWORK_CONSTEXPR Node const* end() const { return begin() + rank; }
  TILEWORK_CONSTEXPR Node operator[](int i) const { return children != nullptr ? children[i] : *this; }

  TILEWORK_CONSTEXPR bool is(Kind other) const { return kind == other; }
  TILEWORK_CONSTEXPR bool branches() const { return kind == Kind::tuple || kind == Kind::nest; }
  TILEWORK_CONSTEXPR bool is_plain_layout() const { return kind == Kind::leaf || kind == Kind::nest; }
};

TILEWORK_CONSTEXPR Node number(Value value, Axis axis = 0) {
  return {Kind::number, 1, nullptr, value, 0, axis, nullptr};
}
TILEWORK_CONSTEXPR Node keep() { return {Kind::keep, 1, nullptr, 1, 0, 0, nullptr}; }
TILEWORK_CONSTEXPR Node word(char const* text) { return {Kind::word, 1, nullptr, 1, 0, 0, text}; }
TILEWORK_CONSTEXPR Node leaf(Value extent, Value stride, Axis axis = 0) {
  return {Kind::leaf, 1, nullptr, extent, stride, stride.is(0) ? 0 : axis, nullptr};
}
/// The layout `1:0`.
TILEWORK_CONSTEXPR Node unit() { return leaf(1, 0); }

/// A condition that the answer depends on, and what to say when it fails. Each `{}` in the cause shows one of `shown`;
/// a condition that is left for run time can show only integers.
struct Condition {
  static constexpr int most_shown = 4;
  Value holds;
  char const* cause;
  Node shown[most_shown];
};

constexpr char const* overflow_cause = "a size or offset does not fit in 64 bits";

/// Something to show in a refusal.
struct Shown {
  Node node;
  TILEWORK_CONSTEXPR Shown() : node(keep()) {}
  TILEWORK_CONSTEXPR Shown(Node const& value) : node(value) {}
  TILEWORK_CONSTEXPR Shown(Value value) : node(number(value)) {}
  TILEWORK_CONSTEXPR Shown(int64_t value) : node(number(value)) {}
  TILEWORK_CONSTEXPR Shown(char const* text) : node(word(text)) {}
};

/// The memory of one operation. The arrays stay uninitialised, so their capacity costs little compile time.
struct Workspace {
  static constexpr int node_capacity = 8192;
  static constexpr int condition_capacity = 128;

  Tape tape;
  Node nodes[node_capacity];
  int node_count = 0;
  Condition conditions[condition_capacity];  // left for run time
  int condition_count = 0;
  Condition fault;  // the first condition known to fail
  bool refused = false;

  TILEWORK_CONSTEXPR Node* allocate(int count) {
    if (count > node_capacity - node_count) layouts_have_too_many_modes();
    node_count += count;
    return &nodes[node_count - count];
  }

  /// Refuses the operation now if `holds` is known to be false, or at run time if it turns out so.
  /// The caller carries on either way, and must stay safe: a constant evaluation cannot throw.
  template <class... Part>
  TILEWORK_CONSTEXPR void require(Value holds, char const* cause, Part const&... shown) {
    if (!holds.is(1) && !refused) record(holds, cause, shown...);
  }

  /// Refuses, and gives a harmless result to return.
  TILEWORK_CONSTEXPR Node refuse(char const* cause, Shown a = {}, Shown b = {}, Shown c = {}, Shown d = {}) {
    if (!refused) record(0, cause, a, b, c, d);
    return unit();
  }

  /// Whether `attempt` succeeds with no condition left for run time. Whatever it refused or required is forgotten.
  template <class Attempt>
  TILEWORK_CONSTEXPR bool succeeds(Attempt attempt) {
    if (refused) return false;
    int const before = condition_count;
    bool const success = attempt() && !refused && condition_count == before;
    refused = false;
    condition_count = before;
    return success;
  }

 private:
  TILEWORK_CONSTEXPR void record(Value holds, char const* cause, Shown a = {}, Shown b = {}, Shown c = {},
                                 Shown d = {}) {
    if (holds.tape != nullptr) {
      if (condition_count == condition_capacity) layouts_have_too_many_modes();
      conditions[condition_count++] = {holds, cause, {a.node, b.node, c.node, d.node}};
    } else {
      refused = true;
      fault = {holds, holds.known() ? cause : overflow_cause, {a.node, b.node, c.node, d.node}};
    }
  }
};

/// A growing list of nodes in a workspace, which becomes the children of a new node.
class List {
 public:
  TILEWORK_CONSTEXPR explicit List(Workspace& workspace) : workspace_(&workspace) {}

  TILEWORK_CONSTEXPR void push(Node const& node) {
    if (size_ == capacity_) {
      capacity_ = capacity_ == 0 ? 3 : 2 * capacity_;
      Node* larger = workspace_->allocate(capacity_);
      for (int i = 0; i < size_; ++i) larger[i] = data_[i];
      data_ = larger;
    }
    data_[size_++] = node;
  }
  /// Appends the modes of `node` from `first` on.
  TILEWORK_CONSTEXPR void push_modes(Node const& node, int first = 0) {
    for (int i = first; i < node.rank; ++i) push(node[i]);
  }

  TILEWORK_CONSTEXPR int size() const { return size_; }
  TILEWORK_CONSTEXPR Node& operator[](int i) const { return data_[i]; }
  TILEWORK_CONSTEXPR Node& back() const { return data_[size_ - 1]; }
  TILEWORK_CONSTEXPR Node* begin() const { return data_; }
  TILEWORK_CONSTEXPR Node* end() const { return size_ == 0 ? data_ : data_ + size_; }

  TILEWORK_CONSTEXPR Node as(Kind kind) const { return {kind, size_, data_, 1, 0, 0, nullptr}; }
  TILEWORK_CONSTEXPR Node nest() const { return as(Kind::nest); }
  TILEWORK_CONSTEXPR Node tuple() const { return as(Kind::tuple); }
  /// The layout with these modes and no needless parentheses.
  TILEWORK_CONSTEXPR Node layout() const { return size_ == 0 ? unit() : size_ == 1 ? data_[0] : nest(); }

 private:
  Workspace* workspace_;
  Node* data_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

template <class... Nodes>
TILEWORK_CONSTEXPR Node branch(Workspace& w, Kind kind, Nodes const&... children) {
  Node* data = w.allocate(sizeof...(children) + (sizeof...(children) == 0));
  [[maybe_unused]] int i = 0;
  ((data[i++] = children), ...);
  return {kind, sizeof...(children), data, 1, 0, 0, nullptr};
}

TILEWORK_CONSTEXPR Node pair(Workspace& w, Node const& a, Node const& b) { return branch(w, Kind::nest, a, b); }

}  // namespace tilework::detail::engine
