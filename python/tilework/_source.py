"""The text of a C++ source, and what the compiler does not tell of its functions: their parameters' names."""

import ast
import codecs
import inspect
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_COMMENT_OR_LITERAL = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|R"(\w*)\([\s\S]*?\)\1"|"(?:[^"\\\n]|\\.)*"|(?<!\d)'(?:[^'\\\n]|\\.)+'"""
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.M)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.*?)[">]', re.M)
# What a web page or a word processor leaves in code.
_ODD_SPACES = {ord(c): " " for c in "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"} | dict.fromkeys([0x200B, 0xFEFF])
_SCOPE = re.compile(r"(inline\s+)?\b(?:namespace|struct|class)\b\s*([\w:]*)[^()=]*$|\bextern\s*$")
_TYPE_WORDS = {"bool", "char", "double", "float", "int", "long", "short", "signed", "unsigned"}
_SPELLED_DEFAULTS = {"true": True, "false": False, "std::nullopt": None, "nullopt": None}


@dataclass(frozen=True)
class Declaration:
    names: tuple[str, ...]
    """Of the parameters; empty for one that has none."""
    defaults: tuple[object, ...]
    """`inspect.Parameter.empty` where there is none, or it is no literal."""
    is_template: bool
    is_kernel: bool


def _tidy(text: str) -> str:
    """With plain line ends, and plain spaces outside comments and literals."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    parts, end = [], 0
    for match in _COMMENT_OR_LITERAL.finditer(text):
        parts += [text[end : match.start()].translate(_ODD_SPACES), match[0]]
        end = match.end()
    return "".join(parts) + text[end:].translate(_ODD_SPACES)


def _read(file: Path) -> str:
    data = file.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return _tidy(data.decode("utf-16" if is_utf16 else "utf-8", errors="surrogateescape"))


def _heads(text: str) -> Iterator[tuple[str, str]]:
    """Each declaration outside a function's body, up to its `{` or `;`, after its scope, such as `a::b::`."""
    code = _DIRECTIVE.sub("", _COMMENT_OR_LITERAL.sub(" ", text))
    scopes: list[str | None] = []  # None for a body
    start = parentheses = 0
    for mark in re.finditer(r"[(){};]", code):
        parentheses += {"(": 1, ")": -1}.get(mark[0], 0)
        if mark[0] in "()" or parentheses > 0:
            continue
        head, start = code[start : mark.start()], mark.end()
        if mark[0] == "}":
            del scopes[-1:]
            continue
        if None not in scopes:
            yield "".join(filter(None, scopes)), head
        if mark[0] == "{":
            scope = _SCOPE.search(head)
            scopes.append(scope and (f"{scope[2]}::" if scope[2] and not scope[1] else ""))


def _split_parameters(text: str) -> Iterator[str]:
    """The parameters that `text` starts with, without what is in their brackets."""
    depth, parameter = 0, ""
    for letter in re.sub(r"\([^()]*\)|<<", "", text):
        if depth == 0 and letter in ",)":
            yield parameter.strip()
            parameter = ""
            if letter == ")":
                return
        elif letter in "<([{":
            depth += 1
        elif letter in ">)]}":
            depth -= 1
            parameter += " "
        elif depth == 0:
            parameter += letter


def _name_and_default(parameter: str) -> tuple[str, object]:
    declared, has_default, text = (part.strip() for part in parameter.partition("="))
    named = re.search(r"\w[\s*&]+(\w+)$", re.sub(r"\b(?:const|volatile|__restrict__)\b", " ", declared).strip())
    default: object = _SPELLED_DEFAULTS.get(text, inspect.Parameter.empty)
    if has_default and not text and "optional" in declared:
        default = None
    with suppress(ValueError, SyntaxError):
        default = ast.literal_eval(text if "x" in text.lower() else text.rstrip("fFuUlL"))
    return (named[1] if named and named[1] not in _TYPE_WORDS else ""), default


@dataclass(frozen=True)
class Source:
    text: str
    file: Path | None
    folder: Path
    """Where `#include "..."` looks first."""

    @staticmethod
    def of(given: str | os.PathLike[str]) -> "Source":
        if isinstance(given, str) and re.search(r"[{;]|#\s*include", given):
            return Source(_tidy(given), None, Path.cwd())
        file = Path(given).resolve()
        return Source(_read(file), file, file.parent)

    def includes(self) -> list[str]:
        return _INCLUDE.findall(self.text)

    def _texts(self, folders: Sequence[Path], seen: set[Path]) -> Iterator[str]:
        yield self.text
        for name in self.includes():
            file = next((f.resolve() for folder in [self.folder, *folders] if (f := folder / name).is_file()), None)
            if file is not None and file not in seen:
                seen.add(file)
                yield from Source.of(file)._texts(folders, seen)

    def declaration(self, function: str, folders: Sequence[Path]) -> Declaration | None:
        """That of a function here or in the user's own headers, unless a macro made it."""
        wanted = function.removeprefix("::")
        pattern = re.compile(rf"[\s*&>]((?:\w+::)*{wanted.rpartition('::')[2]})\s*\(")
        found = []
        for text in self._texts(folders, set()):
            for scope, head in _heads(text):
                match = pattern.search(head)
                if match is None or not f"::{scope}{match[1]}".endswith(f"::{wanted}"):
                    continue
                before = head[: match.start()]
                is_template = bool(re.search(r"\btemplate\s*<(?!\s*>)", before))
                if not before.strip() or (not is_template and re.search(r"=|\bstatic_assert\b", before)):
                    continue
                pairs = [_name_and_default(p) for p in _split_parameters(head[match.end() :]) if p not in ("", "void")]
                names, defaults = tuple(name for name, _ in pairs), tuple(default for _, default in pairs)
                rank = (scope + match[1] == wanted, sum(map(bool, names)))
                found.append((rank, Declaration(names, defaults, is_template, "__global__" in before)))
        return max(found, key=lambda each: each[0])[1] if found else None
