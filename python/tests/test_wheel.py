"""The installed wheel, away from the checkout that built it."""

import importlib.metadata
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}


def test_it_imports_elsewhere_and_its_headers_compile(tmp_path):
    for file in importlib.metadata.files("tilework"):
        assert file.parts[0].startswith("tilework"), "the wheel installs outside its package"
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file.locate(), tmp_path / file)
    # Without site-packages and PYTHONPATH, Python can find only the copy.
    ask = [sys.executable, "-S", "-E", "-c", "import tilework; print(tilework.include_dir())"]
    include = Path(subprocess.check_output(ask, cwd=tmp_path, text=True).strip())
    assert include.is_relative_to(tmp_path)
    assert files_in(include) == files_in(CHECKOUT / "include")

    shutil.copy(CHECKOUT / "test/package/project/layouts.cpp", tmp_path)
    subprocess.run(["g++", "-std=c++20", f"-I{include}", "layouts.cpp", "-o", "layouts"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "layouts"], check=True)
