// C++ types as an expression spells them: the elements, and the words that a copy moves.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "../../atom/number_names.hpp"

namespace tilework::detail::calculator {

/// `name<arguments>`, where a number is a name too.
struct SpelledType {
  std::string name;
  std::vector<SpelledType> arguments{};

  /// Without spaces, as in `UniversalCopy<float,half_t>`.
  std::string to_string() const {
    std::string text;
    for (SpelledType const& argument : arguments) text += (text.empty() ? "<" : ",") + argument.to_string();
    return name + text + (arguments.empty() ? "" : ">");
  }
};

struct ElementType {
  std::string name;
  int bits;
};

template <class... T>
std::vector<ElementType> element_types() {
  return {{TypeName<T>::text, TypeName<T>::bits}...};
}

/// Throws `std::invalid_argument` for a type whose width is unknown.
inline ElementType element_type(SpelledType const& type) {
  static std::vector<ElementType> const known = [] {
    std::vector<ElementType> all =
        element_types<half_t, bfloat16_t, float, tfloat32_t, double, float_e4m3_t, float_e5m2_t, std::int8_t,
                      std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                      std::uint64_t, uint128_t, int4_t, uint4_t, int2_t, uint2_t, uint1_t, char>();
    all.insert(
        all.end(),
        {{"int", 32}, {"unsigned", 32}, {"unsigned int", 32}, {"half", 16}, {"__half", 16}, {"__nv_bfloat16", 16}});
    all.insert(all.end(), {{"float2", 64}, {"int2", 64}, {"uint2", 64}});
    all.insert(all.end(), {{"float4", 128}, {"int4", 128}, {"uint4", 128}});
    for (int bits = 1; bits <= 128; bits *= 2) {
      all.push_back({"uint_bit_t<" + std::to_string(bits) + ">", bits});
      if (bits >= 8) all.push_back({"uint_byte_t<" + std::to_string(bits / 8) + ">", bits});
    }
    return all;
  }();
  std::string const spelled = type.to_string();
  for (ElementType const& each : known) {
    if (each.name == spelled) return each;
  }
  throw std::invalid_argument("the width of the type `" + spelled +
                              "` is unknown; write one such as half_t, float, int8_t or uint128_t");
}

}  // namespace tilework::detail::calculator
