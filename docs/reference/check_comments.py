"""Fails if a public name at namespace scope has no comment. Reads Doxygen's XML; the rule is in the Doxyfile."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

CUDA_NAMES = ("atom/builtins", "simulator/intrinsics.hpp", "simulator/keywords.hpp")


class Declaration(NamedTuple):
    file: str
    line: int
    name: str
    has_comment: bool


def declaration(node: ElementTree.Element, name: str, in_family: bool = False) -> Declaration:
    place = next(node.iterfind("location")).attrib
    described = any(node.find(f"{part}description/para") is not None for part in ("brief", "detailed"))
    # Operators of different headers have nothing in common but their spelling.
    name = f"{name} of {place['file']}" if re.search(r"\boperator\W", name) else name.partition("<")[0]
    return Declaration(place["file"], int(place["line"]), name, described or in_family)


def declarations(folder: Path) -> Iterator[Declaration]:
    compounds = [node for file in folder.glob("*.xml") for node in ElementTree.parse(file).iter("compounddef")]
    classes = [node for node in compounds if node.get("kind") in ("class", "struct", "union")]
    nested = {inner.get("refid") for node in classes for inner in node.iter("innerclass")}
    for node in compounds:
        if node.get("kind") in ("namespace", "group", "file"):
            for section in node.iter("sectiondef"):
                in_family = section.find("description/para") is not None
                for member in section.iter("memberdef"):
                    yield declaration(
                        member, member.findtext("qualifiedname") or member.findtext("name", ""), in_family
                    )
        elif (node in classes or node.get("kind") == "concept") and node.get("id") not in nested:
            yield declaration(node, node.findtext("compoundname", ""))


def main() -> int:
    found = sorted(set(declarations(Path(sys.argv[1]))))
    explained = {each.name for each in found if each.has_comment}
    missing = [each for each in found if each.name not in explained and not each.file.startswith(CUDA_NAMES)]
    for file, line, name, _ in missing:
        print(f"include/{file}:{line}: error: {name} is public and has no /// comment")
    print(f"{len(explained)} public names have a comment")
    return 1 if missing or not explained else 0


if __name__ == "__main__":
    sys.exit(main())
