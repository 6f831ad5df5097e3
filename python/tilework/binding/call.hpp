// What `tilework.load` puts before a source: the library, and the call of a C++ function with Python's arguments.
#pragma once

#if !defined(__CUDACC__)
#include <tilework/simulator.hpp>
#endif

#include "parameters.hpp"
#include "place.hpp"

namespace tilework::detail::python {

#if !defined(__CUDACC__)
/// Names the arrays to the checks, if this thread has started any. `checks.cpp` defines it.
void add_buffers(Argument const* arguments, int count);
#endif

/// It has no backtrace, which would show this header's templates.
inline void raise_as(char const* kind, char const* message) {
  TVMFFIByteArray const parts[] = {{kind, std::strlen(kind)}, {message, std::strlen(message)}, {"", 0}};
  TVMFFIObjectHandle error = nullptr;
  if (TVMFFIErrorCreate(parts, parts + 1, parts + 2, &error) != 0) return;
  TVMFFIErrorSetRaised(error);
  TVMFFIObjectDecRef(error);
}

/// Turns the exception that is being handled into Python's.
__attribute__((noinline)) inline int raise_in_python() {
  try {
    throw;
  } catch (Misfit const& error) {
    raise_as(error.kind, error.what());
  } catch (std::invalid_argument const& error) {
    raise_as("ValueError", error.what());
  } catch (std::exception const& error) {
    raise_as("RuntimeError", error.what());
  } catch (...) {
    raise_as("RuntimeError", "the function threw an exception that is no std::exception");
  }
  return -1;
}

template <class T>
void give(T value, TVMFFIAny& result) {
  static_assert(Element<T> || Integral<T>, "load: a function must return a number or nothing; pass it its outputs");
  if constexpr (Integral<T>) {
    result.type_index = std::is_same_v<T, bool> ? kTVMFFIBool : kTVMFFIInt;
    result.v_int64 = int64_t(value);
  } else {
    result.type_index = kTVMFFIFloat;
    result.v_float64 = double(value);
  }
}

/// `names` has the function's name and then those of its parameters, or its own alone if the source does not show them.
///
/// If the arrays are for the other build, nothing runs, and the result is their device.
template <class Result, class... P, std::size_t Names>
int call(Result (*function)(P...), char const* const (&names)[Names], TVMFFIAny const* values, int count,
         TVMFFIAny* result) try {
  static constexpr TVMFFIAny none{};
  constexpr Role roles[] = {Parameter<Bare<P>>::role..., Role::stream};
  Argument arguments[sizeof...(P) + 1];
  int taken = 0;
  for (std::size_t i = 0; i != sizeof...(P); ++i) {
    arguments[i] = {roles[i] == Role::stream ? &none : values + taken, names[0],
                    Names == sizeof...(P) + 1 ? names[(i + 1) % Names] : "", taken};
    taken += int(roles[i] != Role::stream);
  }

  DLDevice const device = common_device(arguments, sizeof...(P));
  if (device.device_type != own_device_type) {
    result->type_index = kTVMFFIDevice;
    result->v_device = device;
    return 0;
  }
  Place const place(device, count > taken ? values + taken : nullptr);
#if !defined(__CUDACC__)
  add_buffers(arguments, sizeof...(P));
#endif
  // Braces evaluate from left to right, so the first misfit is the one that is reported.
  struct InOrder {
    InOrder(Result (*function)(P...), TVMFFIAny& result, Bare<P>... given) {
      if constexpr (std::is_void_v<Result>) {
        function(static_cast<P&&>(given)...);
      } else {
        give(function(static_cast<P&&>(given)...), result);
      }
    }
  };
  [[maybe_unused]] Argument const* next = arguments;
  InOrder{function, *result, Parameter<Bare<P>>::from(*next++)...};  // NOLINT(bugprone-unused-raii)
  place.finish();
  return 0;
} catch (...) {
  return raise_in_python();
}

/// Gives a letter for the `Role` of each parameter.
template <class Result, class... P>
int describe(Result (* /*function*/)(P...), TVMFFIAny* result) {
  char const letters[] = {char(Parameter<Bare<P>>::role)..., '\0'};
  TVMFFIByteArray const text{letters, sizeof...(P)};
  return TVMFFIStringFromByteArray(&text, result);
}

}  // namespace tilework::detail::python

/// Starts the definition of a function that apache-tvm-ffi finds by this name.
#define TILEWORK_DETAIL_EXPORT(NAME)                                                                                \
  extern "C" __attribute__((visibility("default"))) int __tvm_ffi_##NAME(                                           \
      void* /*handle*/, [[maybe_unused]] TVMFFIAny const* tilework_values, [[maybe_unused]] int32_t tilework_count, \
      [[maybe_unused]] TVMFFIAny* tilework_result)
