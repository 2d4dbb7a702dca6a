"""Keeping a page's text from acting on a terminal or in the log of a CI job."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# GitHub's runner and Azure Pipelines obey these anywhere in a line.
_COMMAND = re.compile(r"(?<=#)#(?=(?:vso)?\[)")


def one_line(text: str) -> str:
    """`text` with control characters and log commands spelt as escapes."""
    text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _COMMAND.sub(r"\\x23", text)


def inert_json(text: str) -> str:
    """The same JSON value, spelt so that no log command stands in it."""
    return _COMMAND.sub(r"\\u0023", text)
