"""Reading a source, and finding its functions' parameters."""

from inspect import Parameter

import pytest

from tilework._source import Source

TEXT = 'void f(int a,\n       float b) { puts("a\u00a0b"); }\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_saved_text_reads_as_clean_text(tmp_path, encoding, line_end):
    pasted = TEXT.replace("int a", "int\u00a0a\u200b").replace("\n", line_end)
    (tmp_path / "a b.cu").write_bytes(pasted.encode(encoding))
    assert Source.of(tmp_path / "a b.cu").text == Source.of("\ufeff" + pasted).text == TEXT


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("void f() {}", ()),
        ("void f(void);", ()),
        (
            "auto f(Tensor<A, Layout<B, C>> x, float const* __restrict__ y, unsigned int, a::B) -> int {}",
            ("x", "y", "", ""),
        ),
        ("void f(Int<(1 > 2)> a, Int<1 << 2>b, decltype(g(1, 2)) const& c, [[maybe_unused]] int d);", (*"abcd",)),
        ("void f(int a = g(1, 2), std::optional<int> b = {}, T /*c*/);", ("a", "b", "")),
        ("void f(int, int); void f(int a, int b) {}", ("a", "b")),
        ("// void f(int no);\n#define X f(int no) {\nint g() { return f(1); } int x = f(2); void f(int a) {}", ("a",)),
        ("namespace n { void f(int no); } struct S { void f(int no) {} }; void f(int a);", ("a",)),
        ('char c = \'{\'; int n = 1\'000; auto s = R"(")"; extern "C" { void f(int a); }', ("a",)),
    ],
)
def test_parameters_are_named(text, names):
    assert Source.of(text).declaration("f", []).names == names


def test_literal_defaults_are_known():
    text = "void f(int a = 0x1F, float b = -2.5e3f, long c = 7L, bool d = false, std::optional<int> e = {}, int g = N);"
    assert Source.of(text).declaration("f", []).defaults == (31, -2500.0, 7, False, None, Parameter.empty)


def test_namespaces_and_headers_are_searched(tmp_path):
    (tmp_path / "b.hpp").write_text(
        '#include "b.hpp"\nnamespace b { inline namespace v1 { template <class T = int, int = 2> void f(T in_b) {} } }'
    )
    source = Source.of("#include <b.hpp>\nnamespace a { __global__ void __launch_bounds__(32) f(int in_a) {} }")
    in_a, in_b = source.declaration("a::f", [tmp_path]), source.declaration("b::f", [tmp_path])
    assert (in_a.names, in_a.is_kernel, in_a.is_template) == (("in_a",), True, False)
    assert (in_b.names, in_b.is_kernel, in_b.is_template) == (("in_b",), False, True)
    assert source.declaration("c::f", [tmp_path]) is None
