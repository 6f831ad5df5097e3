"""The cell magic, in a real IPython shell and with the real compiler."""

import re
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import tilework
from tilework import diagnostics, toolchain
from tilework.magic import CellError

KERNEL = """\
__global__ void reverse(int* data) {
  extern __shared__ int tile[];
  tile[2 * threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[62 - 2 * threadIdx.x];
}
int main() {
  Buffer<int> data(32);
  simulator::Checks checks({.trace = true});
  checks.add_buffer("data", data);
  launch(reverse, 1, 32, LaunchOptions{256}, data.data());
  std::cout << checks;
  print_svg(trace_picture(checks), "Trace");
  std::cout << "between\\n";
  save(picture(Layout<_4>{}).titled("Saved"), "saved.svg");
}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("TILEWORK_CELL_TARGET", "simulator")
    monkeypatch.delenv("TILEWORK_STATIC_PICTURES", raising=False)
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "tilework")

    def run_magic(line, cell):
        with capture_output() as captured:
            shell.run_cell_magic("tilework", line, cell)
        return captured

    return run_magic


def texts(output):
    svg = ElementTree.fromstring(output.data["text/html"])[0]
    return [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]


def test_a_kernel_is_checked_and_its_pictures_are_shown(run):
    shown = run("", KERNEL)
    assert "cell.cpp:4: shared store of 4 bytes: 1 requests, 2 wavefronts, 1 conflicts" in shown.stdout
    assert "race" in shown.stdout
    assert shown.stdout.endswith("between\n")
    assert "<svg" not in shown.stdout
    trace, saved = map(texts, shown.outputs)
    assert {"Trace", "data, block 0", "T31"} <= set(trace)
    assert "Saved" in saved


def test_statements_need_no_main_and_keep_their_output_when_they_throw(run, tmp_path):
    (tmp_path / "mine.hpp").write_text("constexpr int extent = EXTENT;\n")
    cell = '#include "mine.hpp"\nprint(make_layout(extent));  // main()\nprint(complement(make_layout(4, -1), 8));\n'
    shown = run("--fails -DEXTENT=5", cell)
    assert shown.stdout.startswith("5:_1error: complement(4:-1, 8): the stride -1 is negative")


def test_a_refusal_is_one_sentence_and_a_line(run):
    cell = "auto a = Layout<Shape<_4, _6>, Stride<_10, _1>>{};\nprint(composition(a, Layout<_4, _3>{}));\n"
    with pytest.raises(tilework.LayoutError) as expected:
        tilework.composition("(4,6):(10,1)", "4:3")
    with pytest.raises(CellError) as error:
        run("", cell)
    assert str(error.value) == f"error: {expected.value}\n    3 | print(composition(a, Layout<_4, _3>{{}}));"


@pytest.mark.parametrize(("page", "printed", "pictures"), [("pictures.md", "", 2), ("python.md", "31\n", 1)])
def test_the_manuals_examples(run, page, printed, pictures):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    shown = run("", re.search(r"```cpp\n(?:%%tilework\n)?(.*?)```", text, re.S)[1])
    assert (shown.stdout, len(shown.outputs)) == (printed, pictures)


def test_nvccs_refusal_is_cut_down_too():
    messages = """
>> output from std::__report_constexpr_value
at line 42 of layout/engine/refusal.hpp
composition(8:1, 4:-1): a cause
>> end output from std::__report_constexpr_value

layout/engine/perform.hpp(25): error: static assertion failed with "tilework refuses this"
          detected during instantiation of "auto tilework::composition()" at line 2 of cell.cpp
"""
    assert diagnostics.first_error(messages, "one\n  two") == "error: composition(8:1, 4:-1): a cause\n    2 | two"


def test_a_cell_that_should_fail_must(run):
    with pytest.raises(CellError, match="marked --fails"):
        run("--fails", ";")


def test_missing_tools_are_named(run, monkeypatch, tmp_path):
    with pytest.raises(CellError, match="invalid choice: 'cpu'"):
        run("--target cpu", ";")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(toolchain.sysconfig, "get_path", lambda name: str(tmp_path))
    with pytest.raises(CellError, match="needs a GPU with its driver, and nvcc"):
        run("--target gpu", ";")
    with pytest.raises(CellError, match="need the CUDA Toolkit's headers"):
        run("", ";")
    (tmp_path / "nvidia/cu13/include").mkdir(parents=True)
    (tmp_path / "nvidia/cu13/include/cuda_fp16.h").touch()
    with pytest.raises(CellError, match=r"need g\+\+"):
        run("", ";")


def test_the_carried_headers_name_the_one_that_draws():
    source = "#include <layout/all.hpp>\nint main() { print_latex(tilework::Layout<tilework::_4>{}); }"
    command = ["g++", "-std=c++20", "-fsyntax-only", f"-I{tilework.include_dir()}", "-xc++", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.stderr.count("error") == 1
    assert "include <inspect/pictures.hpp>" in result.stderr
