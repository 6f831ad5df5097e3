// The transpose example, element by element.
#include "checked.hpp"
// After the simulator's keywords.
#include "support/text.hpp"
#include "transpose.hpp"

using namespace tilework;

namespace {

/// Each row of both matrices is followed by `gap` elements, and `skip` come before the first.
template <class Element>
void check(int rows, int columns, int gap = 0, int skip = 0) {
  SCOPED_TRACE(testing::Message() << rows << "x" << columns << " of " << sizeof(Element) << " bytes");
  std::vector<Element> source(skip + rows * (columns + gap));
  for (std::size_t i = 0; i < source.size(); ++i)
    source[i] = Element(1 + i * 2654435761U % 65521 % (sizeof(Element) == 1 ? 251 : 65521));
  std::vector<Element> wanted(skip + columns * (rows + gap));
  Buffer<Element> from(source);
  Buffer<Element> to(wanted);
  {
    Checked checked;
    // When only some lanes of a warp take part, the hardware pairs them up in another way.
    checked.may_conflict = rows % 256 != 0 || columns % 256 != 0;
    checked.add_buffer("from", from.get() + skip, (source.size() - skip - gap) * sizeof(Element));
    checked.add_buffer("to", to.get(), wanted.size() * sizeof(Element));
    transpose::run(from.get() + skip, columns + gap, to.get() + skip, rows + gap, rows, columns);
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      wanted[skip + column * (rows + gap) + row] = source[skip + row * (columns + gap) + column];
  }
  EXPECT_TRUE(to.to_host() == wanted);
}

template <class Element>
void check_sizes() {
  check<Element>(1, 1);
  check<Element>(256, 256);
  check<Element>(208, 80, 16);
  check<Element>(67, 131);
  check<Element>(67, 131, 13);
  check<Element>(64, 64, 0, 1);
  check<Element>(64, 64, 1);
  check<Element>(257, 3, 0, 3);
  check<Element>(2, 301);
#if defined(__CUDACC__)
  if (std::getenv("TILEWORK_SMALL_CASES") != nullptr) return;  // for compute-sanitizer
  check<Element>(4095, 4097);
  check<Element>(5008, 3008);
  check<Element>(40001, 77);
#endif
}

TEST(Transpose, OfAnySizeAndAlignment) {
  REQUIRE_TARGET();
  check_sizes<std::uint8_t>();
  check_sizes<std::uint16_t>();
  check_sizes<float>();
  check_sizes<double>();
}

TEST(Transpose, OfLongSides) {
  REQUIRE_TARGET();
  check<double>(901, 2);  // two strips
#if defined(__CUDACC__)
  check<double>(1, 65535 * 32 + 77);  // two launches
#endif
}

TEST(Transpose, NamesWhatIsWrong) {
  float a[4]{};
  float b[4]{};
  EXPECT_ERROR(std::invalid_argument, transpose::run(a, 2, b, 2, -2, 2), "a size is negative");
  EXPECT_ERROR(std::invalid_argument, transpose::run<float>(nullptr, 2, b, 2, 2, 2), "null pointer");
  EXPECT_ERROR(std::invalid_argument, transpose::run(a, 2, b, 1, 2, 2), "a stride is shorter");
  EXPECT_ERROR(std::invalid_argument, transpose::run(a, 2, a, 2, 2, 2), "are the same");
  EXPECT_ERROR(std::invalid_argument, transpose::run(a, 1, b, INT32_MAX, INT32_MAX, 1), "too many rows");
  EXPECT_NO_THROW(transpose::run<float>(nullptr, 0, nullptr, 0, 0, 5));
}

}  // namespace
