"""Checking a fence that is shown but not run."""

import ast
import re
import textwrap

# A signature at the start of a line, `def` and colon optional, up to the next such line.
_SIGNATURE = re.compile(
    r"^(?:def |class )?[\w.]+(\((?:.|\n(?=[ )]))*\)(?: *->[^:#\n]+)?):? *(?:#.*)?$(?!\n+ )",
    re.MULTILINE,
)


def _error(code: str) -> SyntaxError | None:
    try:
        ast.parse(code)
    except SyntaxError as error:
        return error
    return None


def _as_definition(signature: re.Match[str]) -> str:
    return f"def _{signature[1]}: ..." if _error(signature[0]) else signature[0]


def is_session(code: str) -> bool:
    """Whether it shows the interactive prompt."""
    return code.lstrip().startswith(">>>")


def syntax_error(code: str) -> SyntaxError | None:
    """Why `code` is neither Python, a session nor a list of bare signatures, if it is not."""
    if is_session(code):
        return None
    code = textwrap.dedent(code)
    return _error(code) and _error(_SIGNATURE.sub(_as_definition, code))
