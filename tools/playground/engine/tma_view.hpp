// The view of a TMA load: what `make_tma_copy` derives from a global and a shared layout, by its own operations.
#pragma once

#include "atom/hopper/tma_box.hpp"
#include "tma_picture.hpp"

namespace playground {

/// The global tensor in the order of TMA's dimensions. Refuses one that TMA cannot address.
inline detail::TmaTensor addressed(Term const& global, int bits, Term const& box) {
  alignas(16) static constexpr char somewhere[16] = {};
  Term const dimensions = detail::perform<detail::op::tma_source>(global, Term::tuple({bits, box}));
  detail::TmaTensor tensor{somewhere, int(dimensions.modes().size()), bits, false, {}, {}, {}};
  std::vector<Term> const order = box.at(1).modes();
  for (int i = 0; i < tensor.dimensions; ++i) {
    tensor.extents[i] = shape(dimensions.at(i)).integer();
    tensor.strides[i] = stride(dimensions.at(i)).integer();
    tensor.axes[i] = box.at(3).at(i < std::ssize(order) ? order[i].integer() : i).integer();
  }
  detail::require_addressable(tensor, "make_tma_copy");
  return tensor;
}

/// The arguments of `cuTensorMapEncodeTiled`, fastest dimension first.
inline void state_tensor_map(detail::TmaTensor const& tensor, Term const& box, Answer& answer) {
  std::vector<Term> const order = box.at(1).modes();
  std::vector<std::string> extents, strides, boxes;
  for (int i = 0; i < tensor.dimensions; ++i) {
    int64_t const packed = i == 0 ? std::max(8 / tensor.element_bits, 1) : 1;
    extents.push_back(std::to_string(tensor.extent(i)));
    if (i > 0) strides.push_back(std::to_string(tensor.stride_bytes(i)));
    boxes.push_back(std::to_string(i < std::ssize(order) ? box.at(0).at(order[i].integer()).integer() / packed : 1));
  }
  int64_t const row_bytes = box.at(2).integer();
  answer.facts.push_back({"Swizzle", row_bytes == 16 ? "none"
                                                     : std::to_string(row_bytes) + " bytes, so align the tile to " +
                                                           std::to_string(8 * row_bytes)});
  answer.facts.push_back({"Tensor map", "globalDim {" + joined(extents) + "}, globalStrides {" + joined(strides) +
                                            "}, boxDim {" + joined(boxes) + "}"});
}

/// What a kernel's author would never write, and so `make_tma_copy` does not test.
inline void require_shared_tile(Term const& shared, int bits) {
  constexpr int64_t most_bytes = 228 << 10;
  Term const plain = detail::without_swizzle(shared);
  if (!plain.is_plain_layout()) throw LayoutError("the tile must start at the offset 0, under a swizzle or none");
  for (Term const& mode : flatten(plain).modes()) {
    if (stride(mode).integer() < 0) throw LayoutError("the tile has a negative stride");
  }
  if (std::max(cosize(plain).integer(), detail::count_of(plain)) > 8 * most_bytes / bits)
    throw LayoutError("the tile is larger than the 228 KB of shared memory that a multiprocessor has");
  if (detail::count_of(plain) == 0 || is_injective(plain) == 0)
    throw LayoutError("the tile must have elements, each at an offset of its own");
}

/// Fields: `element`, `global`, `shared` and `tile`.
inline void tma_view(Question const& question, Answer& answer) {
  ElementType const element = question.element("element");
  if (element.bits > 64) throw FieldError("element", "an element has at most 8 bytes; recast the tensor");
  Term const global = question.layout("global");
  Term const shared = question.layout("shared");
  Term const tile = question.term_or("tile", _);
  blame("global", [&] { return Term::nest({global}), cosize(global).integer(); });
  blame("tile", [&] { return tile == _ ? 0 : detail::count_of(tile); });

  blame("shared", [&] { require_shared_tile(shared, element.bits); });
  Term const box = blame("shared", [&] {
    return detail::perform<detail::op::tma_box>(shared, Term::tuple({shape(global), tile, element.bits, 1}));
  });

  int64_t const box_size = detail::count_of(box.at(0));
  int64_t const boxes = detail::count_of(shared) / box_size;
  answer.facts.push_back({"Result", counted(boxes, "box of ", "boxes of ") + box.at(0).to_string()});
  answer.facts.push_back({"Bytes", std::to_string(box_size * element.bits / 8) +
                                       " in each instruction; the barrier expects " +
                                       std::to_string(boxes * box_size * element.bits / 8)});
  state_tensor_map(blame("global", [&] { return addressed(global, element.bits, box); }), box, answer);

  // A box is compact, so in rising order each next box starts at the first offset after the one before.
  std::vector<int64_t> starts(boxes);
  Term const plain = detail::without_swizzle(shared);
  Term const rising = detail::perform<detail::op::make_layout_like>(plain);
  Term const by_offset = composition(plain, right_inverse(rising));
  for (int64_t i = 0; i < boxes; ++i) starts[i] = by_offset(i * box_size).integer();
  answer.figures.push_back(
      {"The boxes", TmaPicture(shared, element.bits, starts, box.at(0).at(box.at(1).at(0).integer()).integer())});

  Program& program = answer.program;
  program.add(
      "alignas(16) static char memory[16];  // stands for the tensor's data, which making the map does not read");
  program.define("data", "make_gmem_ptr(recast_ptr<" + element.name + ">(memory))");
  program.add("Tensor global = make_tensor(data, " + literal(global) + ");");
  program.define("shared", literal(shared));
  program.define("load",
                 "make_tma_copy(SM90_TMA_LOAD{}, global, shared" + (tile == _ ? "" : ", " + literal(tile)) + ")");
  program.show("decltype(load)::BoxShape{}", box.at(0));
}

}  // namespace playground
