// Tests a call's scales against its operands, and puts them in the kernels' terms.
#pragma once

#include "../host/problem.hpp"
#include "scales.hpp"

namespace tilework::detail {

/// The scales of `operand`, whose blocks have so many rows and columns; 0 stands for all. `is_a` says that K runs along
/// its columns.
inline ScaleSource scale_source(Scales const& scales, MatrixUse const& operand, bool is_a, int block_rows,
                                int block_columns, GemmProblem const& problem) {
  auto const refuse = [&](std::string const& cause) {
    refuse_gemm("the scales of " + std::string(operand.name) + " " + cause);
  };
  auto const text = [](int rows, int columns) { return std::to_string(rows) + "x" + std::to_string(columns); };
  int const rows = block_rows == 0 ? 1 : ceil_div(operand.rows, block_rows);
  int const columns = block_columns == 0 ? 1 : ceil_div(operand.columns, block_columns);
  if (problem.c.empty() || operand.empty()) return {};
  // cuBLAS wants the blocks of B padded to a multiple of four along K.
  bool const is_padded = block_rows == scale_block && scales.rows == round_up(rows, 4);
  if ((scales.rows != rows && scales.rows != 1 && !is_padded) || (scales.columns != columns && scales.columns != 1)) {
    refuse("are " + text(scales.rows, scales.columns) + ", but " + operand.name + " is " +
           text(operand.rows, operand.columns) + " and so needs " + text(rows, columns) + ", one for each " +
           (block_rows == 0      ? "column"
            : block_columns == 0 ? "row"
                                 : "block of " + text(block_rows, block_columns)));
  }
  if (scales.data == nullptr) refuse("are a null pointer");
  if (!is_aligned(scales.data, alignof(float))) refuse("are not aligned to their elements");

  int64_t const down = scales.rows > 1 ? scales.row_stride : 0;
  int64_t const across = scales.columns > 1 ? scales.column_stride : 0;
  if (down == across && down != 0)
    refuse("have the row_stride and the column_stride " + std::to_string(down) + ", so their rows overlap; set both");
  int64_t const batch = operand.batches > 1 ? scales.batch_stride : 0;
  int64_t first = 0;
  int64_t last = 0;
  for (auto const& [extent, stride] : {std::pair(rows, down), {columns, across}, {operand.batches, batch}}) {
    if (std::abs(double(stride)) * extent > 1e17) refuse("reach past any address");
    (stride < 0 ? first : last) += (extent - 1) * stride;
  }
  int64_t const bytes = (last - first + 1) * int64_t(sizeof(float));
  Footprint const span{int64_t(reinterpret_cast<std::uintptr_t>(scales.data + first)), bytes, 1, bytes, 1, 0};
  if (OverlapSearch().finds(span, problem.stored.footprint())) refuse("overlap C; give each its own memory");
  return {scales.data, is_a ? down : across, is_a ? across : down, batch,
          !is_a && block_columns == scale_block ? 7 : 0};
}

template <ScalesLike Scaling>
CallScales call_scales(Scaling const& scales, GemmProblem const& problem) {
  constexpr int block = std::is_same_v<Scaling, BlockScales> ? scale_block : 0;
  return {scale_source(scales.a, problem.a, true, 1, block, problem),
          scale_source(scales.b, problem.b, false, block, max(block, 1), problem)};
}

/// The host's code moves fp8 as bytes, and so needs only one of the two types.
template <class Input, class Output, class InputB>
GemmArguments<Input, Output> with_one_type(GemmArguments<Input, Output, InputB> const& p) {
  return {p.m,
          p.n,
          p.k,
          p.a,
          {reinterpret_cast<Input const*>(p.b.data), p.b.order, p.b.leading, p.b.batch_stride},
          p.c,
          p.alpha,
          p.beta,
          p.batches};
}

}  // namespace tilework::detail
