// One argument of a call from Python, in apache-tvm-ffi's C convention. Its C++ headers would double a build's time.
#pragma once

#include <tvm/ffi/c_api.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace tilework::detail::python {

/// A message in the making. It is a plain buffer, because every build compiles the code that uses it.
class Sentence {
 public:
  __attribute__((noinline, format(printf, 2, 3))) Sentence& add(char const* format, ...) {  // NOLINT(modernize-*)
    va_list values;
    va_start(values, format);
    std::size_t const length = std::strlen(text_);
    std::vsnprintf(text_ + length, sizeof(text_) - length, format, values);
    va_end(values);
    return *this;
  }
  char const* text() const { return text_; }

 private:
  char text_[1024] = {};
};

/// An argument that does not fit its parameter. `kind` names Python's exception.
class Misfit : public std::invalid_argument {
 public:
  Misfit(char const* kind, Sentence const& sentence) : std::invalid_argument(sentence.text()), kind(kind) {}
  char const* kind;
};

/// A value from Python, and the names that an error about it shows.
struct Argument {
  TVMFFIAny const* value;
  char const* function;
  char const* parameter;  ///< empty if it has no name
  int position;

  bool is(TVMFFITypeIndex type) const { return value->type_index == type; }
  DLTensor const* array() const { return is(kTVMFFITensor) ? TVMFFITensorGetDLTensorPtr(value->v_obj) : nullptr; }

  /// How every error about it starts.
  __attribute__((noinline)) Sentence subject() const {
    if (*parameter == '\0') return Sentence().add("%s: argument %d", function, position + 1);
    return Sentence().add("%s: `%s`", function, parameter);
  }

  char const* sort() const {
    switch (value->type_index) {
      case kTVMFFINone: return "None";
      case kTVMFFIInt: return "an integer";
      case kTVMFFIBool: return "a bool";
      case kTVMFFIFloat: return "a float";
      case kTVMFFITensor: return "an array";
      default: return "another kind of object";
    }
  }
};

}  // namespace tilework::detail::python
