// Layouts by their definition alone, with nothing of the engine's arithmetic, and random ones to try.
#pragma once

#include <random>
#include <set>

#include "inspect/expression.hpp"

namespace oracle {

using tilework::Term;
using Offsets = std::vector<int64_t>;

struct Leaf {
  int64_t extent, stride;
};

struct Function {
  std::vector<Leaf> leaves;

  explicit Function(Term const& layout) {
    Term const flat = flatten(layout);
    std::vector<Term> const extents = shape(flat).modes();
    std::vector<Term> const strides = stride(flat).modes();
    for (std::size_t i = 0; i < extents.size(); ++i) leaves.push_back({extents[i].integer(), strides[i].integer()});
  }

  int64_t size() const {
    int64_t product = 1;
    for (Leaf const& leaf : leaves) product *= leaf.extent;
    return product;
  }

  /// The last leaf counts on past the size.
  int64_t operator()(int64_t index) const {
    int64_t offset = 0;
    for (Leaf const& leaf : leaves) {
      offset += (&leaf == &leaves.back() ? index : index % leaf.extent) * leaf.stride;
      index /= leaf.extent;
    }
    return offset;
  }

  Offsets offsets() const {
    Offsets all;
    for (int64_t i = 0; i < size(); ++i) all.push_back((*this)(i));
    return all;
  }
};

inline Offsets offsets(Term const& layout) { return Function(layout).offsets(); }
inline std::set<int64_t> image(Offsets const& all) { return {all.begin(), all.end()}; }
inline bool injective(Offsets const& all) { return image(all).size() == all.size(); }

/// The same text for layouts that differ only in the strides of modes of extent 1.
inline Term normalised(Term const& value) {
  if (!value.is_plain_layout()) return value;
  if (depth(value) == 0) return size(value) == 1 ? make_layout(Term(1), Term(0)) : value;
  std::vector<Term> modes = value.modes();
  for (Term& mode : modes) mode = normalised(mode);
  return Term::nest(modes);
}

/// Whether some layout has exactly these offsets: try each extent for its first mode.
inline bool is_layout(Offsets const& all) {
  auto const count = int64_t(all.size());
  for (int64_t extent = 2; extent <= count; ++extent) {
    bool fits = count % extent == 0;
    for (int64_t i = 0; fits && i < count; ++i) fits = all[i] == all[i - i % extent] + i % extent * all[1];
    Offsets rest;
    for (int64_t i = 0; fits && i < count; i += extent) rest.push_back(all[i]);
    if (fits && is_layout(rest)) return true;
  }
  return count <= 1;
}

/// Whether a layout that refines `b` equals `a` after `b`: each leaf must give a layout, and the leaves must add up.
inline bool composition_exists(Function const& a, Function const& b) {
  Offsets sums = {0};
  for (Leaf const& leaf : b.leaves) {
    Offsets along;
    for (int64_t i = 0; i < leaf.extent; ++i) along.push_back(a(i * leaf.stride));
    if (!is_layout(along)) return false;
    Offsets longer;
    for (int64_t const step : along) {
      for (int64_t const sum : sums) longer.push_back(sum + step);
    }
    sums = longer;
  }
  for (int64_t i = 0; i < b.size(); ++i) {
    if (sums[i] != a(b(i))) return false;
  }
  return true;
}

template <class Compute>
std::optional<Term> attempt(Compute const& compute) {
  try {
    return Term(compute());
  } catch (tilework::LayoutError const&) {
    return {};
  }
}

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int below(int bound) { return int(engine_() % bound); }
  int pick(std::initializer_list<int> values) { return values.begin()[below(int(values.size()))]; }

  /// Mostly compact or padded in some order, as real layouts are; now and then with a stride of 0 or any stride.
  std::vector<Leaf> leaves(int count, bool negative = false) {
    std::vector<Leaf> result(count);
    std::vector<int> order;
    for (int i = 0; i < count; ++i) order.insert(order.begin() + below(i + 1), i);
    int64_t next = pick({1, 1, 1, 2, 3});
    for (int const i : order) {
      int const extent = pick({1, 2, 2, 2, 3, 4, 4, 5, 6, 8});
      int const kind = below(12);
      result[i] = {extent, kind == 0 ? 0 : kind < 3 ? 1 + below(12) : kind == 3 && negative ? -next : next};
      next = next * extent * pick({1, 1, 1, 2}) + pick({0, 0, 0, 0, 0, 0, 0, 1});
    }
    return result;
  }

  Term layout(int most_leaves, bool negative = false) {
    std::vector<Term> modes;
    for (Leaf const& leaf : leaves(1 + below(most_leaves), negative))
      modes.push_back(make_layout(Term(leaf.extent), Term(leaf.stride)));
    if (modes.size() > 2 && below(2) == 0) {
      modes[1] = Term::nest({modes[0], modes[1]});
      modes.erase(modes.begin());
    }
    return modes.size() == 1 ? modes[0] : Term::nest(modes);
  }

 private:
  std::mt19937 engine_;
};

}  // namespace oracle
