// Values and refusals as strings, for tests to compare.
#pragma once

#include <gmock/gmock.h>

#include <sstream>

#include "layout/all.hpp"

template <class T>
std::string text(T const& value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

/// Every element of a tensor, or every offset of a layout, in index order.
template <class T>
std::string listed(T const& subject) {
  std::string result;
  for (int i = 0; i < size(subject); ++i) result += (i > 0 ? " " : "") + text(subject(i));
  return result;
}

#define EXPECT_ERROR(Type, statement, part) \
  EXPECT_THAT([&] { statement; }, testing::ThrowsMessage<Type>(testing::HasSubstr(part)))
#define EXPECT_REFUSED(statement, part) EXPECT_ERROR(tilework::LayoutError, statement, part)
