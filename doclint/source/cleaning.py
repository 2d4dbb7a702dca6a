"""Turning a vendor's dialect of C++ into what the parser knows. Every line keeps its number."""

import re
from functools import cache

_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'""", re.DOTALL
)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:.*\\\n)*.*", re.MULTILINE)
_LONG_MACRO = re.compile(r"#define +\w+( +(?:.*\\\n)+.*)")
_BARE_CONDITION = re.compile(r"if(?<!\wif) +[A-Z][A-Z_]+ *\{")


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")


def without_comments(text: str) -> str:
    """The code with no comments, and with nothing in its strings."""
    return _NOT_CODE.sub(lambda m: (" " if m[0][0] == "/" else '""') + _line_ends(m[0]), text)


def _is_balanced(code: str) -> bool:
    return code.count("{") == code.count("}") and code.count("(") == code.count(")")


def _all_branches(code: str) -> str:
    """Every branch of each `#if`, or the first alone where they each open the same bracket."""
    groups: list[list[str]] = [[""]]
    done = 0
    for directive in _DIRECTIVE.finditer(code):
        groups[-1][-1] += code[done : directive.start()] + _line_ends(directive[0])
        done = directive.end()
        if directive[1].startswith("if"):
            groups.append([""])
        elif directive[1].startswith("el") and len(groups) > 1:
            groups[-1].append("")
        elif directive[1] == "endif" and len(groups) > 1:
            first, *others = groups.pop()
            groups[-1][-1] += first + "".join(
                b if _is_balanced(b) else _line_ends(b) for b in others
            )
    return "".join(branch for group in groups for branch in group) + code[done:]


@cache
def _qualifiers(macros: tuple[str, ...]) -> re.Pattern[str]:
    arguments = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    # Each starts with a plain character, which lets the regex engine skip ahead.
    listed = "".join(rf"|{re.escape(macro)}(?<!\w.{{{len(macro)}}})" for macro in macros)
    return re.compile(rf"(?:__attribute__ *(?=\()|__(?<!\w__)\w+__{listed})(?:{arguments}|\b)")


def standard(code: str, macros: tuple[str, ...]) -> str:
    """Code without comments, rid of directives and of qualifiers such as `__aicore__`."""
    code = _qualifiers(macros).sub(lambda match: " " + _line_ends(match[0]), _all_branches(code))
    return _BARE_CONDITION.sub("{", code)


def macro_bodies(code: str) -> str:
    """Only the macros that run over several lines and take no arguments, each as a struct.

    Classes share their methods that way.
    """
    kept, done = [], 0
    for macro in _LONG_MACRO.finditer(code):
        body = macro[1].replace("\\\n", "\n")
        kept.append(f"{_line_ends(code[done : macro.start()])}struct {{{body}}};")
        done = macro.end()
    return "".join(kept)
