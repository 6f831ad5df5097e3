"""Shows part of a source file in a notebook, so that the text cannot drift from what is compiled."""

from pathlib import Path

from IPython.display import Markdown


def listing(file: str, start: str, stop: str) -> Markdown:
    """The lines of `file` from the first that contains `start`, up to the next that contains `stop`."""
    text = Path(file).read_text(encoding="utf-8")
    begin = text.index(start)
    end = text.index(stop, begin)
    lines = text[text.rfind("\n", 0, begin) + 1 : text.rfind("\n", 0, end)]
    return Markdown(f"```cpp\n{lines.rstrip()}\n```")
