"""Writes the playground as one file, from page/ and the engine that Emscripten built.

Usage: assemble.py ENGINE_JS OUTPUT
"""

import base64
import hashlib
import json
import sys
from pathlib import Path
from string import Template

PAGE = Path(__file__).with_name("page")
# They share one scope, and the last starts the page.
SCRIPTS = ["dom", "address", "engine", "painting", "viewer", "form", "catalogue", "reply", "app"]


def read(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")


def constant(name: str, value: object) -> str:
    """No `<` is left in it, which could end the script's element."""
    return f"const {name} = {json.dumps(value)};\n".replace("<", "\\u003c")


def main(engine: Path, output: Path) -> None:
    script = '"use strict";\n' + constant("VIEWS", json.loads(read("views.json")))
    script += constant("WORKER_SOURCE", engine.read_text(encoding="utf-8") + "\n" + read("worker.js"))
    script += "\n".join(read(f"{name}.js") for name in SCRIPTS)
    # The page's policy lets this script run, and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = Template(read("index.html")).substitute(
        style=read("style.css"), script=script, script_hash=f"sha256-{digest}"
    )
    output.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
