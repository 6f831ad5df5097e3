// `copy_misaligned` and `load_misaligned` at every pair of alignments. The transpose tests them on swizzled tiles.
#include "matrices.hpp"

namespace rows_test {
inline namespace TILEWORK_TARGET {

/// A warp copies each row, from column `first` on.
__global__ void copy_rows(RowArray<half_t const> from, RowArray<half_t> to, int available, int first, int length) {
  copy_misaligned<32>(threadIdx.x, make_tensor(make_gmem_ptr(from.data + blockIdx.x * from.stride), available),
                      make_tensor(make_gmem_ptr(to.data + blockIdx.x * to.stride), length), first);
}

/// Each thread loads 2×8 elements. The first row of the tiling lies above the matrix.
__global__ void load_rows(RowArray<half_t const> from, RowArray<half_t> to, int rows, int columns) {
  Tensor matrix = make_tensor(make_gmem_ptr(from.data), make_shape(rows, columns), make_stride(from.stride, _1{}));
  Tensor tile =
      domain_offset(make_coord(2 * int(blockIdx.x) - 1, 8 * int(threadIdx.x)), make_identity_tensor(Shape<_2, _8>{}));
  Tensor where = composition(tile, Layout<Shape<_8, _2>, Stride<_2, _1>>{});
  Tensor values = make_tensor<half_t>(shape(where));
  load_misaligned(matrix, where, values);
  for (int i = 0; i < 16; ++i) {
    int const row = get<0>(where(i)), column = get<1>(where(i));
    if (row >= 0 && row < rows && column < columns) to.data[row * to.stride + column] = values(i);
  }
}

}  // namespace TILEWORK_TARGET

TEST(CopyMisaligned, CopiesRunsAndReadsNothingElse) {
  REQUIRE_TARGET();
  for (int length : {1, 9, 23, 301}) {
    for (int first : {0, 12}) {
      for (int skip = 0; skip < 8; ++skip) {
        // Strides that are both odd and alike modulo 8 take each `skip` through all eight alignments.
        int const available = first + length;
        Rows<half_t> from(8, available, {skip, (9 - available % 8) % 8}, noise(1)),
            to(8, length, {0, (9 - length % 8) % 8});
        run_checked([&] { launch(copy_rows, 8, 32, from.input(), to.output(), available, first, length); }, from, to);
        EXPECT_TRUE(to.has([&](int i, int j) { return from(i, first + j); }, 0))
            << length << " " << first << " " << skip;
      }
    }
  }
}

TEST(CopyMisaligned, LoadsMatricesAndReadsNothingAround) {
  REQUIRE_TARGET();
  for (auto const& [rows, columns] : {std::pair{1, 1}, {1, 45}, {41, 1}, {40, 3}, {9, 15}, {9, 17}, {5, 64}}) {
    for (int skip = 0; skip < 8; ++skip) {
      Rows<half_t> from(rows, columns, {skip, skip / 4}, noise(1)), to(rows, columns, {});
      run_checked(
          [&, m = rows, n = columns] { launch(load_rows, m / 2 + 2, n / 8 + 2, from.input(), to.output(), m, n); },
          from, to);
      EXPECT_TRUE(to.has(std::cref(from), 0)) << rows << "x" << columns << " " << skip;
    }
  }
}

#if !defined(__CUDACC__)
TEST(CopyMisaligned, MovesVectors) {
  Rows<half_t> from(1, 2048, {3, 0}, noise(1)), to(1, 2048, {6, 0});
  simulator::Checks checks;
  launch(copy_rows, 1, 32, from.input(), to.output(), 2048, 0, 2048);
  auto const requests = [&](int width) {
    return checks
        .total([=](simulator::Site const& site) { return site.access == Access::store && site.width == width; })
        .requests;
  };
  EXPECT_EQ(requests(16), 8);
  EXPECT_EQ(requests(2), 1);
}

TEST(CopyMisaligned, NamesWhatIsWrong) {
  alignas(16) half_t memory[128]{};
  Tensor to = make_tensor(memory + 64, 32);
  EXPECT_REFUSED(copy_misaligned<1>(0, make_tensor(memory + 0, 32), to, 1), "the source ends before");
  EXPECT_REFUSED(copy_misaligned<1>(0, make_tensor(memory + 0, composition(Swizzle<1, 1, 3>{}, Layout<_32>{})), to),
                 "splits vectors");
  Tensor matrix = make_tensor(memory + 0, make_shape(8, 16), make_stride(16, _1{}));
  Tensor values = make_tensor<half_t>(_8{});
  EXPECT_REFUSED(load_misaligned(matrix, make_identity_tensor(Shape<_8, _1>{}), values), "must lie along a row");
}
#endif

}  // namespace rows_test
