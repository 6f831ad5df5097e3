// tilework._core: Terms, atoms and pictures as they are in C++. The package wraps them in Python's own types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <system_error>

#include "inspect/banks.hpp"
#include "inspect/pictures/subject.hpp"

namespace nb = nanobind;
using namespace tilework;
namespace calculator = detail::calculator;

namespace {

using Terms = std::vector<Term>;

void bind_terms(nb::module_& module) {
  nb::class_<Term>(module, "Term")
      .def_static("of_integer", [](int64_t value) { return Term(value); })
      .def_static("of_tuple", &Term::tuple)
      .def_static("underscore", [] { return Term(_); })
      .def("is_integer", &Term::is_integer)
      .def("is_tuple", &Term::is_tuple)
      .def("is_layout", &Term::is_layout)
      .def("is_swizzle", &Term::is_swizzle)
      .def("integer", &Term::integer)
      .def("modes", &Term::modes)
      .def("along", &Term::along)
      .def("call", [](Term const& function, Term const& coordinate) { return function(coordinate); })
      .def("equals", [](Term const& a, Term const& b) { return a == b; })
      .def("__str__", &Term::to_string);

  module.def("evaluate", [](std::string const& text) { return evaluate(text); });
  module.def("explain", [](std::string const& text) {
    std::vector<std::string> steps;
    calculator::value_of(text, &steps);
    return steps;
  });
  module.def("invoke", [](std::string const& name, Terms const& parameters, Terms const& operands, bool row_major) {
    return detail::invoke({name, parameters, operands, row_major}).value();
  });

  nb::class_<VectorAccess>(module, "VectorAccess").def(nb::init<Term, int>());
  module.def("conflict_free",
             nb::overload_cast<Term const&, std::vector<VectorAccess> const&, int, bool>(conflict_free));
  module.def("storage_of", storage_of);
}

void bind_atoms(nb::module_& module) {
  nb::class_<Holder>(module, "Holder").def_ro("lane", &Holder::lane).def_ro("value", &Holder::value);
  nb::class_<AtomOperand>(module, "AtomOperand")
      .def_ro("name", &AtomOperand::name)
      .def_ro("type", &AtomOperand::type)
      .def_ro("bits", &AtomOperand::bits)
      .def_ro("layout", &AtomOperand::layout)
      .def_ro("tile", &AtomOperand::tile);
  nb::class_<AtomDescription>(module, "AtomDescription")
      .def_ro("name", &AtomDescription::name)
      .def_ro("parameters", &AtomDescription::parameters)
      .def_ro("instruction", &AtomDescription::instruction)
      .def_ro("architecture", &AtomDescription::architecture)
      .def_ro("shape", &AtomDescription::shape)
      .def_ro("threads", &AtomDescription::threads)
      .def_ro("operands", &AtomDescription::operands);
  module.def("atom_catalogue", [] { return atom_catalogue(); });
  module.def("find_atom", [](std::string_view name) { return find_atom(name); });
  module.def("holders", holders);
  module.def("answer", [](std::string const& text) { return calculator::text_of(calculator::value_of(text)); });
  module.def("describe",
             [](std::string const& text) { return calculator::description_of(calculator::value_of(text)); });
}

void bind_pictures(nb::module_& module) {
  nb::class_<Picture>(module, "Picture")
      .def_ro("title", &Picture::title)
      .def("titled", &Picture::titled)
      .def("to_svg", to_svg)
      .def("to_tikz", to_tikz)
      .def("to_table", to_table)
      .def("save", save);
  module.def("term_picture", [](Term const& term) { return picture(term); });
  module.def("subject_picture", subject_picture);
  module.def("bank_picture", bank_picture);
  module.def("thread_value_picture", thread_value_picture);
  module.def("atom_picture", atom_picture);
  module.def("step_picture", step_picture);
  module.def("access_picture", access_picture);
  module.def("gemm_picture", [](Term const& problem, Term const& block, Term const& warp, Term const& thread) {
    return gemm_picture(problem, block, warp, thread);
  });
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  nb::exception<LayoutError> const refusal(module, "LayoutError", PyExc_ValueError);
  nb::exception<SyntaxError> const misspelling(module, "ExpressionError", PyExc_ValueError);
  nb::register_exception_translator([](std::exception_ptr const& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (std::system_error const& error) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
    }
  });
  bind_terms(module);
  bind_atoms(module);
  bind_pictures(module);
}
