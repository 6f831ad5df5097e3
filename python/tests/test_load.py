"""`load` on NumPy's arrays, with the real compilers and the simulator."""

import doctest
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import tilework
from tilework import toolchain

CHECKOUT = Path(__file__).resolve().parents[2]
SOURCE = Path(__file__).resolve().with_name("kernels.cu")


def matrix(rows=5, columns=70):
    return np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def test_views_pass_without_a_copy(kernels):
    x = matrix()
    for view in (x, x[1:, 3:], x[::-2], x[:, :0], x[:0], x[:, ::9][:, :1], np.broadcast_to(x[0], (3, 70))):
        memory = np.full(2 * len(view), -1, np.float32)
        assert kernels.row_sums(view, memory[::2]) is None
        assert memory[::2].tolist() == view.sum(1).tolist()
        assert (memory[1::2] == -1).all()


def test_parameters_keep_their_names_and_defaults(kernels):
    x, sums = matrix(), np.empty(5, np.float32)
    kernels.row_sums(sums=sums, x=x, scale=2)
    assert sums.tolist() == (2 * x.sum(1)).tolist()
    with pytest.raises(TypeError, match=re.escape("row_sums(x, sums, scale=1.0, waits=True): missing")):
        kernels.row_sums(x)
    with pytest.raises(TypeError, match=re.escape("plain::rotate(from_, to, count): too many")):
        kernels.rotate(x, x, 1, 2)
    with pytest.raises(AttributeError, match="`sums` is not among the functions that were loaded: "):
        _ = kernels.sums


@pytest.mark.parametrize(
    ("x", "error", "ending"),
    [
        (matrix().T, ValueError, ", but got float32 (70,5):(1,70): the stride of mode 1 must be 1"),
        (matrix()[0], ValueError, ", but got float32 (70):(1): the rank must be 2"),
        (np.ones((2, 3)), TypeError, ", but got float64 (2,3):(3,1): the element types differ"),
        (None, TypeError, " as an array, but got None"),
        ([[1.0]], TypeError, " as an array, but got another kind of object"),
        (
            as_strided(matrix(), (2**31, 1), (0, 4)),
            ValueError,
            ", but got float32 (2147483648,1):(0,1): the extent of mode 0 does not fit its integer type",
        ),
    ],
    ids=["strides", "rank", "type", "none", "list", "extent"],
)
def test_a_misfit_shows_both_layouts(kernels, x, error, ending):
    with pytest.raises(error) as raised:
        kernels.row_sums(x, np.empty(5, np.float32))
    assert str(raised.value) == "row_sums: `x` takes float32 (?,?):(?,_1)" + ending


def test_an_output_must_be_writable(kernels):
    sums = np.empty(5, np.float32)
    with pytest.raises(ValueError, match=r"`sums` .* it is written, so mode 0 must not be broadcast"):
        kernels.row_sums(matrix(), as_strided(sums, (5,), (0,)))
    sums.flags.writeable = False
    with pytest.raises(ValueError, match="`sums` is not const, but the array is read-only"):
        kernels.row_sums(matrix(), sums)
    with pytest.raises(TypeError, match=r"`x` cannot be passed: .*byte order"):
        kernels.row_sums(matrix().astype(">f4"), sums)


def test_a_type_states_extents_and_alignment(kernels):
    x = np.zeros((4, 12), np.float16)
    assert kernels.leading(x[:, 4:]) == 12
    with pytest.raises(ValueError, match=re.escape("float16 (?,_8):(4*?,_1), but got float16 (4,12):(12,1): the ext")):
        kernels.leading(x)
    with pytest.raises(ValueError, match="must start at a multiple of 8 bytes, but starts 2 after one"):
        kernels.leading(x[:, 1:9])
    with pytest.raises(ValueError, match="the stride of mode 0 must be a multiple of 4"):
        kernels.leading(np.zeros((4, 10), np.float16)[:, :8])


def test_a_nested_shape_has_an_axis_for_each_leaf(kernels):
    x = np.zeros((2, 3, 4), np.int8)
    assert kernels.offset(x, 5, 3) == 12 + 2 * 4 + 3
    with pytest.raises(ValueError, match="its offsets pass 32 bits"):
        kernels.offset(as_strided(x, (2, 3, 4), (2**30, 2**30, 1)), 0, 0)


def test_a_pointer_takes_a_contiguous_array(kernels):
    numbers, rotated = np.arange(32, dtype=np.int32).reshape(4, 8), np.zeros(32, np.int32)
    kernels.rotate(numbers, rotated, 32)
    assert rotated.tolist() == [*range(2, 32), 0, 1]
    with pytest.raises(ValueError, match=re.escape("`from` takes contiguous int32, but got int32 (8,4):(1,8)")):
        kernels.rotate(numbers.T, rotated, 32)


def test_numbers_pass_and_are_tested(kernels):
    assert kernels.mix(255, 8, 3, -1, 0.5) == -266.75
    for _ in range(2):  # the second call takes the short way
        assert kernels.mix(np.int64(1), -4, 3, 1, 2, np.float32(10)) == 12
    for arguments, error, message in [
        ((256, 8, 3, 1, 0), ValueError, "`small` takes an integer from 0 to 255, but got 256"),
        ((2**70, 8, 3, 1, 0), ValueError, "`small` takes an integer from 0 to 255, but got one that passes 63 bits"),
        ((1.0, 6, 3, 1, 0), TypeError, "`small` takes an integer, but got a float"),
        ((1, 6, 3, 1, 0), ValueError, "`four` takes a multiple of 4 from -2147483648 to 2147483647, but got 6"),
        ((1, 8, 2, 1, 0), ValueError, "`three` takes only 3, but got 2"),
        ((1, 8, 3, 1, "2"), TypeError, "`half` takes a float, but got another kind of object"),
    ]:
        with pytest.raises(error) as raised:
            kernels.mix(*arguments)
        assert str(raised.value) == "mix: " + message


def test_exceptions_reach_python(kernels):
    with pytest.raises(ValueError, match="the stride -1 is negative"):
        kernels.refuse(0, True)
    with pytest.raises(TypeError, match="refuse: argument 1 takes an integer, but got None"):
        kernels.refuse(None, True)
    for checks in (False, True):
        with pytest.raises(RuntimeError, match="no reason"):
            kernels.refuse(0, False, checks=checks)


def test_the_checks_find_a_race_and_count_traffic(kernels):
    x, sums = matrix(5, 64), np.empty(5, np.float32)
    clean = kernels.row_sums(x, sums, checks=True)
    assert (clean.findings, clean.conflicts) == ([], 0)
    (load,) = (site for site in clean.sites if (site.space, site.access) == ("global", "load"))
    assert (load.requests, load.sectors, load.where.line) == (10, x.nbytes // 32, line_of("sum += x("))

    (race,) = kernels.row_sums(x, sums, waits=False, checks=True).findings
    assert (race.problem, race.where.file, race.occurrences) == ("race", str(SOURCE), 5 * 31)
    assert {race.where.line, race.other_where.line} == {line_of("] = sum;"), line_of("sum += parts")}
    assert {race.thread, race.other_thread} == {0, 1}
    (reverse,) = kernels.row_sums(x, sums, waits=False, checks=tilework.CheckOptions(schedule=1)).findings
    assert (race.thread, reverse.thread) == (1, 0)


def test_arguments_bound_the_kernel_but_its_own_memory_is_allowed(kernels):
    memory = np.zeros(5, np.float32)
    (finding,) = kernels.row_sums(matrix(), memory[:4], checks=True).findings
    assert (finding.problem, finding.block, finding.other_thread, memory[4]) == ("out_of_bounds", 4, None, 0)
    assert "sums has 16 bytes" in finding.message
    assert kernels.rotate(np.arange(32, dtype=np.int32), np.zeros(32, np.int32), 32, checks=True).findings == []
    assert kernels.mix(1, 4, 3, 1, 0, 0, checks=True).result == 8


def test_threads_check_their_own_calls(kernels):
    def findings(waits):
        return len(kernels.row_sums(matrix(), np.empty(5, np.float32), waits=waits, checks=True).findings)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(findings, [True, False] * 8)) == [0, 1] * 8


def test_the_problems_are_the_simulators():
    header = (tilework.include_dir() / "simulator/results.hpp").read_text()
    names = re.findall(r"^  (\w+),", re.search(r"enum class Problem \{.*?\};", header, re.S)[0], re.M)
    assert tuple(names) == tilework._report.PROBLEMS


def test_tune_checks_each_instance(kernels):
    x, sums = matrix(), np.full(5, 7, np.float32)
    table = tilework.tune(kernels.tuned_sums, [16, 48, 64, 96], [x, sums], {"sums": x.sum(1, dtype=float)})
    failures = {trial.constants: trial.failure for trial in table.trials}
    assert list(failures) == [64, 16, 48, 96]
    assert (failures[64], failures[96]) == ("", "`sums` is wrong")
    assert "a block needs a warp" in failures[16]
    assert "races with" in failures[48]
    assert str(table).splitlines()[1].split() == ["64", str(table.trials[0].report.sectors), "0", "0.0e+00"]
    assert (sums == 7).all()
    with pytest.raises(ValueError, match="the simulator gives no times"):
        _ = table.best
    with pytest.raises(ValueError, match=re.escape("some of the outputs ['sums'], but has ['x']")):
        tilework.tune(kernels.tuned_sums, [64], [x, sums], {"x": x})


def test_a_saved_header_is_compiled_anew(tmp_path, monkeypatch):
    folder = tmp_path / "my kernels, $1 #é"
    folder.mkdir()
    source = (
        '#include "value.hpp"\r\ntemplate\u00a0<class T, bool B>\u00a0int f() { return value * sizeof(T) + B + N; }\r\n'
    )
    (folder / "f.cu").write_text(source, encoding="utf-8-sig", newline="")

    def call():
        return tilework.load(str(folder / "f.cu"), ["f"], options=["-DN=100"]).f[np.float16, True]()

    (folder / "value.hpp").write_text("constexpr int value = 3;")
    assert call() == 107
    with monkeypatch.context() as patch:
        patch.setattr(tilework._cache, "_build", lambda *_: pytest.fail("it was not cached"))
        assert call() == 107
    (folder / "value.hpp").write_text("constexpr int value = 4;")
    assert call() == 109


def error_of(source, function="f"):
    with pytest.raises(tilework.CompileError) as raised:
        tilework.load(source, [function], target="simulator")
    return str(raised.value)


def test_a_compile_error_is_short(tmp_path):
    line = "void f() { composition(Layout<Shape<_4, _6>, Stride<_10, _1>>{}, Layout<_4, _3>{}); }"
    with pytest.raises(tilework.LayoutError) as refusal:
        tilework.composition("(4,6):(10,1)", "4:3")
    assert error_of("\n" + line) == f"source.cu: error: {refusal.value}\n    2 | {line}"
    assert error_of("void f(std::vector<int> x) {}").startswith("source.cu: cannot load `f`: a parameter must be a ")
    assert "cannot load `f`: it must be one function" in error_of("void f(int) {} void f(float) {}")
    assert "cannot load `g`: 'g' was not declared" in error_of("void f() {}", "g")
    assert error_of("__global__ void f() {}") == "`f` is a kernel; name a host function that launches it"
    (tmp_path / "bad.hpp").write_text("\nint x = y;")
    assert error_of(f'#include "{tmp_path}/bad.hpp"\nvoid f() {{}}').startswith(f"{tmp_path}/bad.hpp:2: error: 'y' ")


def test_bad_arguments_of_load_are_named(kernels):
    for arguments, named, error, message in [
        (("missing.cu", ["f"]), {}, FileNotFoundError, "missing.cu"),
        ((SOURCE, "mix"), {}, TypeError, r"such as \['mix'\]"),
        ((SOURCE, []), {}, ValueError, "at least one"),
        ((SOURCE, ["f<8>"]), {}, ValueError, r"module.f\[8\]"),
        ((SOURCE, ["a::f", "b::f"]), {}, ValueError, "two of the functions are called `f`"),
        ((SOURCE, ["mix"]), {"target": "cpu"}, ValueError, "but is 'cpu'"),
    ]:
        with pytest.raises(error, match=message):
            tilework.load(*arguments, **named)
    with pytest.raises(TypeError, match="`mix` is no template"):
        kernels.mix[1]
    with pytest.raises(TypeError, match=r"but not 1\.5"):
        kernels.tuned_sums[1.5]


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")
def test_nvcc_builds_without_a_gpu(tmp_path):
    folder = tmp_path / "my kernels, $1"
    folder.mkdir()
    shutil.copy(SOURCE, folder / "kernels.hpp")
    (folder / "all.cu").write_text('#include "kernels.hpp"')
    functions = ["mix", "row_sums", "plain::rotate"]
    module = tilework.load(folder / "all.cu", functions, target="sm_80")
    with pytest.raises(TypeError, match=re.escape("mix(small, four, three, sign, half, more=None): missing")):
        module.mix()
    if not toolchain.has_gpu():
        with pytest.raises(RuntimeError, match=r"CUDA driver|no CUDA-capable device"):
            module.mix(1, 4, 3, 1, 0)
    # The parameters keep their names, so only nvcc's list of the headers that it read can show the change.
    (folder / "kernels.hpp").write_text(
        SOURCE.read_text().replace("Sign sign,", "void* sign,").replace("int(sign)", "1")
    )
    with pytest.raises(tilework.CompileError, match="cannot load `mix`: a parameter must be a "):
        tilework.load(folder / "all.cu", functions, target="sm_80")


def test_the_gemm_of_the_operators_needs_no_pytorch():
    source = Path(tilework.__file__).with_name("ops") / "gemm.cu"
    orders = "tilework::Order::t", "tilework::Order::n"
    product = tilework.load(source, ["operators::product"]).product[
        (np.float16, *orders, True, True, "tilework::Relu", True)
    ]
    random = np.random.default_rng(0)
    a, b, bias, residual = (
        random.integers(-3, 4, shape).astype(np.float16) for shape in [(2, 11, 9), (2, 11, 14), 14, (2, 9, 14)]
    )
    out, before = np.empty_like(residual), np.empty_like(residual)
    arguments = (a.mT, False, b, True, out, bias, before, residual)
    workspace = np.empty(product(*arguments, None), np.uint8)
    report = product(*arguments, workspace, checks=True)
    assert (report.findings, report.result) == ([], 0)
    assert (before == a.mT @ b + bias).all()
    assert (out == np.maximum(before, 0) + residual).all()


def test_the_readmes_example(capsys, tmp_path, monkeypatch):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.S))
    monkeypatch.chdir(tmp_path)
    Path("transpose.cu").write_text(blocks["cpp"])
    exec(blocks["python"], {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.*# (.*)", blocks["python"], re.M) != []
    if shutil.which("nvcc"):
        subprocess.run(["nvcc", "-std=c++20", f"-I{CHECKOUT}/include", "-c", "transpose.cu"], check=True)

    Path("transpose.cu").write_text(blocks["cpp"].replace("__syncthreads();", ""))
    exec(blocks["python"], {})
    assert "race" in capsys.readouterr().out


def test_the_manual(tmp_path, monkeypatch):
    manual = CHECKOUT / "docs/pytorch.md"
    monkeypatch.chdir(tmp_path)
    Path("sums.cu").write_text(re.search(r"```cpp\n(.*?)```", manual.read_text(), re.S)[1])
    results = doctest.testfile(str(manual), module_relative=False)
    assert results.failed == 0 < results.attempted


def test_checks_are_a_bool_or_options(kernels):
    with pytest.raises(TypeError, match=r"`checks` takes a bool or a tilework\.CheckOptions, but got 'no'"):
        kernels.row_sums(matrix(), np.empty(5, np.float32), checks="no")
