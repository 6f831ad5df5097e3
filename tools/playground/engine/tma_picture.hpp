// Where TMA puts each 16 bytes of a tile.
#pragma once

#include "question.hpp"

namespace playground {

/// The tile in pieces of 16 bytes, beside shared memory in rows of 128.
class TmaPicture {
 public:
  /// `starts` are the boxes' offsets in rising order, and `line` is the elements along a box's fastest dimension.
  TmaPicture(Term const& shared, int bits, std::vector<int64_t> starts, int64_t line)
      : shared_(shared),
        plain_(shared.is_composed() ? shared.parts()[2] : shared),
        piece_(128 / bits),
        line_(line),
        starts_(std::move(starts)) {}

  Picture operator()() const {
    using namespace detail::pictures;
    Term const matrix = plain_.modes().size() == 1 ? Term::nest({Layout<_1, _0>{}, plain_}) : detail::as_matrix(plain_);
    Axis const down = axis_of(matrix.at(0));
    Axis const across = axis_of(matrix.at(1));
    int64_t const rows = (cosize(shared_).integer() + 8 * piece_ - 1) / (8 * piece_);
    Budget budget("take a smaller tile");
    budget.spend(std::ssize(down.ticks), std::ssize(across.ticks));
    budget.spend(rows, 8);
    Picture::Panel tile =
        blank_panel("The tile, with the byte of shared memory where each piece lands", down.ticks, across.ticks);
    Picture::Panel memory = memory_panel(rows);

    Term const extents = product_each(shape(plain_));
    int64_t const height = detail::count_of(matrix.at(0));
    for (std::size_t i = 0; i < down.indices.size(); ++i) {
      for (std::size_t j = 0; j < across.indices.size(); ++j) {
        int64_t const index = down.indices[i] + height * across.indices[j];
        int64_t const before = plain_(index).integer();
        int64_t const place = shared_(index).integer() / piece_;
        int64_t const box = box_of(before);
        Picture::Cell cell{to_string(16 * place),
                           Colour::category((before - starts_[box]) % line_ / piece_),
                           {int(place)},
                           "box " + to_string(box)};
        tile.at(i, j) = cell;
        cell.label = idx2crd(Term(index), extents).to_string();
        memory.at(place / 8, place % 8) = cell;
      }
    }
    return {"The boxes of " + shared_.to_string(),
            {std::move(tile), std::move(memory)},
            {},
            {"A cell is 16 bytes, or " + counted(piece_, "element", "elements") +
             ". Its colour is its place along the box's contiguous dimension, and heavy lines part the boxes."}};
  }

 private:
  /// The indices of a mode at which a piece starts.
  struct Axis {
    std::vector<int64_t> indices;
    std::vector<Picture::Tick> ticks;
  };

  int64_t box_of(int64_t offset) const {
    return std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin() - 1;
  }

  Axis axis_of(Term const& mode) const {
    Axis axis;
    int64_t last_box = 0;
    for (int64_t i = 0, count = detail::count_of(mode); i < count; ++i) {
      int64_t const offset = mode(i).integer();
      if (offset % piece_ != 0) continue;
      axis.indices.push_back(i);
      axis.ticks.push_back({std::to_string(i), std::exchange(last_box, box_of(offset)) == box_of(offset) ? 0 : 2});
    }
    return axis;
  }

  Picture::Panel memory_panel(int64_t rows) const {
    std::vector<Picture::Tick> down;
    std::vector<Picture::Tick> across;
    down.reserve(rows);
    for (int64_t row = 0; row < rows; ++row)
      down.push_back(
          {std::to_string(128 * row), std::binary_search(starts_.begin(), starts_.end(), 8 * piece_ * row) ? 2 : 0});
    for (int byte = 0; byte < 128; byte += 16) across.push_back({"+" + std::to_string(byte)});
    return detail::pictures::blank_panel("Shared memory, with the first element of each piece", down, across, 0, 1);
  }

  Term shared_, plain_;
  int64_t piece_, line_;
  std::vector<int64_t> starts_;
};

}  // namespace playground
