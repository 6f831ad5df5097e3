// A plan is what an operation leaves once the compiler has run it on types: a list of words that spell the type of the
// result, and a program for the result's run-time leaves.
#pragma once

#include "codec.hpp"
#include "operation.hpp"

namespace tilework::detail {

/// A type is two words: its form with its number of parts, then a value, a promised factor or the position of its
/// first part.
enum class Form { constant, int32, int64, keep, tuple, layout, basis, swizzle, composed };
constexpr int form_bits = 4;

/// A program works on an array of slots: the inputs, the constants, then the results of its steps.
/// A step is one word: four slots (the target and three operands), the opcode and the width.
/// A condition is one word too: the slot that must hold 1, and the slots that its cause shows.
constexpr int slot_bits = 12;
TILEWORK_HOST_DEVICE constexpr int field(int64_t word, int i) {
  return int(word >> (i * slot_bits)) & ((1 << slot_bits) - 1);
}
TILEWORK_HOST_DEVICE constexpr Opcode opcode_of(int64_t step) { return Opcode(field(step, 4)); }
TILEWORK_HOST_DEVICE constexpr bool is_wide_step(int64_t step) { return field(step, 5) != 0; }

struct Span {
  int first = 0;
  int count = 0;
};

struct Contents {
  bool refused = false;
  unsigned cause = 0;  // a hash of the refusal's words
  int length = 0;      // in words
  int capacity = 0;    // needed to hold it all, which may be more than it was written with
  int inputs = 0;
  int slots = 0;
  Span constants, steps, conditions, outputs;
};

template <int Capacity>
struct Plan {
  Contents contents;
  int64_t words[Capacity];
  char const* causes[Capacity / 8];  // one for each condition
};

namespace engine {

class PlanWriter {
 public:
  TILEWORK_CONSTEXPR PlanWriter(Workspace& w, int64_t* words, char const** causes, int capacity)
      : w_(w), words_(words), causes_(causes), capacity_(capacity), outputs_(w), constants_(w) {}

  TILEWORK_CONSTEXPR Contents write(Node const& result, int inputs) {
    write_type(reserve(1), result);
    contents_.refused = w_.refused;
    for (int i = 0; w_.refused && w_.fault.cause[i] != '\0'; ++i)
      contents_.cause = contents_.cause * 31 + w_.fault.cause[i];
    contents_.inputs = inputs;
    if (!w_.refused && w_.tape.size > 0) write_program();
    int const for_causes = 8 * contents_.conditions.count;
    contents_.capacity = contents_.length > for_causes ? contents_.length : for_causes;
    return contents_;
  }

 private:
  enum class Use { none, condition, output };

  TILEWORK_CONSTEXPR void set(int position, int64_t word) {
    if (position < capacity_) words_[position] = word;
  }
  TILEWORK_CONSTEXPR void append(Span& span, int64_t word) {
    if (span.count++ == 0) span.first = contents_.length;
    set(contents_.length++, word);
  }
  TILEWORK_CONSTEXPR int reserve(int types) {
    contents_.length += 2 * types;
    return contents_.length - 2 * types;
  }
  TILEWORK_CONSTEXPR void set_type(int position, Form form, int parts, int64_t payload) {
    set(position, int64_t(form) + (parts << form_bits));
    set(position + 1, payload);
  }
  TILEWORK_CONSTEXPR void write_parts(int position, Form form, Node const& parts) {
    int const first = reserve(parts.rank);
    set_type(position, form, parts.rank, first);
    for (int i = 0; i < parts.rank; ++i) write_type(first + 2 * i, parts[i]);
  }

  TILEWORK_CONSTEXPR void write_number(int position, Node const& node) {
    if (node.axis != 0) {
      List parts(w_);
      parts.push(number(node.extent));
      for (Axis axis = node.axis; axis != 0; axis /= axis_radix) parts.push(number(axis % axis_radix - 1));
      write_parts(position, Form::basis, parts.tuple());
    } else if (node.extent.tape == nullptr) {
      if (!node.extent.known()) w_.refuse(overflow_cause);
      set_type(position, Form::constant, 0, node.extent.known() ? node.extent.number : 1);
    } else {
      outputs_.push(node);
      set_type(position, is_wide(node.extent) ? Form::int64 : Form::int32, 0,
               in_layout_ ? promised_factor(node.extent) : 1);
    }
  }

  TILEWORK_CONSTEXPR void write_type(int position, Node const& node) {
    switch (node.kind) {
      case Kind::number: return write_number(position, node);
      case Kind::tuple: return write_parts(position, Form::tuple, node);
      case Kind::swizzle: return write_parts(position, Form::swizzle, node);
      case Kind::composed: return write_parts(position, Form::composed, node);
      case Kind::leaf:
      case Kind::nest:
        in_layout_ = true;
        write_parts(position, Form::layout, pair(w_, shape(w_, node), stride(w_, node)));
        in_layout_ = false;
        return;
      default: return set_type(position, Form::keep, 0, 0);
    }
  }

  TILEWORK_CONSTEXPR void need(Value value, Use use) {
    if (value.tape != nullptr) {
      if (uses_[value.number] < use) uses_[value.number] = use;
    } else if (slot(value) == contents_.inputs + constants_.size()) {
      constants_.push(number(value));
    }
  }

  TILEWORK_CONSTEXPR int slot(Value value) const {
    if (value.tape != nullptr) return slots_[value.number];
    int i = 0;
    while (i < constants_.size() && !constants_[i].extent.is(value.number)) ++i;
    return contents_.inputs + i;
  }

  TILEWORK_CONSTEXPR int64_t pack(Value a, Value b, Value c, Value d) const {
    return slot(a) + ((slot(b) + ((slot(c) + (int64_t(slot(d)) << slot_bits)) << slot_bits)) << slot_bits);
  }

  /// Only the steps that the result or a condition needs are kept. The inputs are the tape's first steps.
  TILEWORK_CONSTEXPR void write_program() {
    Tape& tape = w_.tape;
    int const conditions = checked ? w_.condition_count : 0;
    for (int i = 0; i < tape.size; ++i) uses_[i] = Use::none, slots_[i] = i;
    for (Node const& output : outputs_) need(output.extent, Use::output);
    for (int i = 0; i < conditions; ++i) {
      need(w_.conditions[i].holds, Use::condition);
      for (Node const& shown : w_.conditions[i].shown) need(shown.extent, Use::condition);
    }
    for (int i = tape.size - 1; i >= contents_.inputs; --i) {
      if (uses_[i] == Use::none) continue;
      need(tape.steps[i].a, uses_[i]);
      need(tape.steps[i].b, uses_[i]);
      need(tape.steps[i].c, uses_[i]);
    }

    for (Node const& constant : constants_) append(contents_.constants, constant.extent.number);
    contents_.slots = contents_.inputs + constants_.size();
    for (int i = contents_.inputs; i < tape.size; ++i) {
      if (uses_[i] == Use::none) continue;
      Tape::Step const& step = tape.steps[i];
      slots_[i] = contents_.slots++;
      bool const wide = step.wide || uses_[i] == Use::condition;  // a GPU skips these, so 32 bits are no limit
      int64_t const kind = int64_t(step.opcode) + (int64_t(wide) << slot_bits);
      append(contents_.steps, pack({&tape, i}, step.a, step.b, step.c) + (kind << (4 * slot_bits)));
    }
    if (contents_.slots > 1 << slot_bits) layouts_have_too_many_modes();
    for (int i = 0; i < conditions; ++i) {
      Condition const& c = w_.conditions[i];
      if (i < capacity_ / 8) causes_[i] = c.cause;
      int64_t const last = int64_t(slot(c.shown[3].extent)) << (4 * slot_bits);
      append(contents_.conditions, pack(c.holds, c.shown[0].extent, c.shown[1].extent, c.shown[2].extent) + last);
    }
    for (Node const& output : outputs_) append(contents_.outputs, slot(output.extent));
  }

  Workspace& w_;
  int64_t* words_;
  char const** causes_;
  int capacity_;
  Contents contents_;
  bool in_layout_ = false;  // offsets and sizes are plain integers, whatever was promised
  List outputs_;
  List constants_;
  Use uses_[Tape::capacity];
  int slots_[Tape::capacity];
};

}  // namespace engine

/// Names one operation on operands of given types.
template <class Op, class... Operands>
struct Call {
  static TILEWORK_CONSTEXPR engine::Operation operation() { return Op::definition(); }
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) {
    engine::List operands(w);
    (operands.push(Codec<Operands>::lower(w)), ...);
    return operands.tuple();
  }
};

using Lowering = engine::Node (*)(engine::Workspace&);

template <int Capacity>
TILEWORK_CONSTEXPR Plan<Capacity> make_plan(engine::Operation const& operation, Lowering lower) {
  Plan<Capacity> plan{};
  engine::Workspace w;
  engine::Node const operands = lower(w);
  int const inputs = w.tape.size;
  engine::Node const result = engine::run(w, operation, operands);
  plan.contents = engine::PlanWriter(w, plan.words, plan.causes, Capacity).write(result, inputs);
  return plan;
}

// Plans are variables of internal linkage: NVRTC would emit static members as device globals.
// Every read of a plan costs the compiler its whole size, so a plan is written small, and again if it did not fit.
constexpr int usual_capacity = 96;

template <class Call, int Capacity = usual_capacity>
static constexpr Plan<Capacity> plan_in = make_plan<Capacity>(Call::operation(), &Call::lower);

template <class Call>
static constexpr Contents contents = plan_in<Call>.contents;

template <class Call>
static constexpr int capacity = contents<Call>.capacity > usual_capacity ? contents<Call>.capacity : usual_capacity;

}  // namespace tilework::detail
