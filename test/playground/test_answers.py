"""The WebAssembly build answers as the command line does, and the C++ that it writes prints what it shows."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from driver import EXAMPLES, ROOT, Playground

TILEWORK = ROOT / "build/default/bin/tilework"
CALLS = Path(__file__).with_name("calls.txt").read_text(encoding="utf-8").splitlines()


def calculated(expressions: list[str]) -> list[dict[str, str]]:
    return [{"view": "calculator", "expression": expression} for expression in expressions]


def plain(printed: str) -> str:
    """C++ marks static integers with `_`, and the calculator brackets a tuple of layouts with `<` and `>`."""
    return re.sub(r"_(?=-?\d)", "", printed).replace("<", "(").replace(">", ")")


def test_the_recorded_cases_have_the_command_lines_answers(playground: Playground) -> None:
    lines = [line for file in sorted(ROOT.glob("test/cases/*.jsonl")) for line in file.read_text().splitlines()]
    expressions = [json.loads(line)["expr"] for line in lines] + CALLS
    assert len(lines) > 500
    command = subprocess.run([TILEWORK, "eval", "-"], input="\n".join(expressions), text=True, capture_output=True)
    playground.open()
    replies = playground.ask(calculated(expressions))
    answers = [
        "error: " + each["error"]["sentence"] if "error" in each else each["facts"][0]["value"] for each in replies
    ]
    assert answers == command.stdout.splitlines()


def test_the_pictures_are_the_command_lines(playground: Playground, tmp_path: Path) -> None:
    subjects = ["SM75_U16x4_LDSM_T", "zipped_divide((5,7):(7,1), <2,4>)", "Sw<2,1,3>", "(2,(2,3),2):(-1,(0,2),8)"]
    subjects.append("make_tiled_mma(SM70_8x8x4_F32F16F16F32_NT, (2,2)).get_slice(9).partition_C((16,32):(32,1))")
    playground.open()
    for subject, reply in zip(subjects, playground.ask(calculated(subjects)), strict=True):
        subprocess.run([TILEWORK, "draw", subject, "-o", tmp_path / "drawn.svg"], check=True)
        assert reply["svg"] == (tmp_path / "drawn.svg").read_text(encoding="utf-8"), subject


def test_calls_has_every_function(playground: Playground) -> None:
    playground.open()
    functions = playground.ask([{"view": "catalogue"}])[0]["functions"]
    assert set(functions) - set(re.findall(r"\w+", " ".join(CALLS))) == set()


def test_each_program_prints_the_values_in_its_comments(playground: Playground, tmp_path: Path) -> None:
    playground.open()
    examples = playground.ask([{"view": view, **fields} for view, _, fields in EXAMPLES])
    replies = [reply for reply in examples if "error" not in reply] + playground.ask(calculated(CALLS))
    assert [reply["error"] for reply in replies if "error" in reply] == []
    programs = [reply["program"] for reply in replies]
    expected = [value for program in programs for value in re.findall(r"std::cout.*;  // (.*)", program)]
    assert len(expected) > len(programs)

    # One translation unit, in which each program has a namespace.
    includes = sorted({line for program in programs for line in re.findall(r"#include .*\n", program)})
    bodies = [re.sub(r"#include .*\n", "", each).replace("int main()", "void run()") for each in programs]
    source = "".join(includes) + "".join(f"namespace p{i} {{\n{body}}}\n" for i, body in enumerate(bodies))
    source += "int main() {" + "".join(f"p{i}::run();" for i in range(len(bodies))) + "}\n"
    (tmp_path / "all.cpp").write_text(source, encoding="utf-8")
    cuda = Path(shutil.which("nvcc") or "").resolve().parents[1] / "include"
    folders = [f"-I{ROOT}/include", f"-isystem{cuda}", f"-isystem{cuda}/cccl"]
    subprocess.run(["g++", "-std=c++20", *folders, "all.cpp", "-o", "all"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "all"], text=True, capture_output=True, check=True).stdout
    assert [plain(line) for line in printed.splitlines()] == [plain(value) for value in expected]
