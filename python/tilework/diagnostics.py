"""A compiler's messages, cut down to the first error and the line of the source that led to it."""

import re

_ERROR = re.compile(r"(?:error(?: #[\w-]+)?: |(?=undefined reference))(.*)")
# g++ shows a refusal as a template's argument, and nvcc as a value that it was asked to report.
_REFUSAL = re.compile(r'Because<[^"\n]*"((?:[^"\\\n]|\\.)*)"|output from std::__report_constexpr_value\nat .*\n(.*)')
_WARNING = re.compile(r"^cell\.cpp[:(]\d+.*warning.*", re.M)
_LONGEST = 400


def first_error(messages: str, source: str, name: str = "cell.cpp") -> str:
    """`source` is the text of the file that the messages call `name`."""
    errors = list(_ERROR.finditer(messages))
    if not errors:
        return messages.strip()
    first = errors[0]
    its_own = messages[: errors[1].start()].rpartition("\n")[0] if len(errors) > 1 else messages
    text = re.sub(r'^static assertion failed(?:: | with "(.*)"$)', r"\1", first[1])
    if "tilework refuses this" in text and (refusal := _REFUSAL.search(its_own)):
        text = re.sub(r"\\(.)", r"\1", refusal[1] or refusal[2])
    text = "error: " + (text if len(text) <= _LONGEST else text[:_LONGEST] + "...")

    # g++ names the places that led to an error before it, and nvcc after it.
    line = re.compile(rf"{re.escape(name)}[:(](\d+)|line (\d+) of {re.escape(name)}")
    places = line.findall(messages[: first.end()])[-1:] or line.findall(its_own)[:1]
    lines = source.splitlines()
    for place in places:
        if 0 < (number := int(place[0] or place[1])) <= len(lines):
            text += f"\n{number:>5} | {lines[number - 1].strip()}"
    return text


def warnings(messages: str) -> str:
    """Those about the cell's own lines."""
    return "".join(line + "\n" for line in _WARNING.findall(messages))
