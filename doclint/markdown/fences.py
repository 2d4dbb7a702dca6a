"""The code fences of a page, with the options on their first line."""

import re
from dataclasses import dataclass

from doclint.markdown.blocks import parse_blocks

_OPTION = re.compile(r"""\.([\w#+-]+)|([\w-]+)=(?:"([^"]*)"|'([^']*)'|([^\s}]+))|([\w#+-]+)""")
_DIRECTIVE = re.compile(r"\s*\{([a-z][\w-]*)\}\s*([\w#+-]*)")
_DIRECTIVE_OPTIONS = re.compile(r"\A(?:(?::[\w-]+:.*\n)+|---\n(?:.*\n)*?---\n)")
# MyST's directives that hold code, each with the language that it has unless it names one.
_CODE_DIRECTIVES = {
    "code": "",
    "code-block": "",
    "sourcecode": "",
    "code-cell": "python",
    "doctest": "pycon",
    "testcode": "python",
    "testsetup": "python",
    "testcleanup": "python",
    "testoutput": "text",
}


@dataclass(frozen=True)
class CodeFence:
    line: int
    """The line of the opening marker, from 1. The code starts on the next."""
    language: str
    classes: frozenset[str]
    options: dict[str, str]
    code: str
    follows_fence: bool
    """Whether nothing but white space stands between the previous fence and this one."""
    directive: str = ""
    """The name in braces of a MyST fence, such as `code-cell`."""


def split_info(info: str) -> tuple[str, frozenset[str], dict[str, str]]:
    """Split `python {.a key="v"}` or `{.python .a key="v"}` into language, classes and options."""
    if (myst := _DIRECTIVE.match(info)) and myst[1] in _CODE_DIRECTIVES:
        usual = _CODE_DIRECTIVES[myst[1]]
        names_language = "code" in myst[1] and not myst[1].startswith("test")
        return (myst[2].lower() if names_language else "") or usual, frozenset(), {}
    names: list[str] = []
    options: dict[str, str] = {}
    for dotted, key, double, single, bare, word in _OPTION.findall(info):
        if key:
            options[key] = double or single or bare
        elif dotted or not names:
            names.append(dotted or word)
    return (names[0].lower() if names else ""), frozenset(names[1:]), options


def _without_options(body: str) -> tuple[str, list[str]]:
    """A directive's body with blank lines in place of its options, and its `:class:` names."""
    options = _DIRECTIVE_OPTIONS.match(body)
    if not options:
        return body, []
    classes = re.search(r"^:?class:(.*)", options[0], re.MULTILINE)
    return "\n" * options[0].count("\n") + body[options.end() :], classes[
        1
    ].split() if classes else []


def code_fences(text: str, first_line: int = 1) -> list[CodeFence]:
    """Every fence of a page in order, without the indentation of lists, tabs and admonitions."""
    fences = []
    after_fence = False
    for token in parse_blocks(text):
        if token.type == "fence" and token.map:
            line, code = token.map[0] + first_line, token.content
            language, classes, options = split_info(token.info)
            myst = _DIRECTIVE.match(token.info)
            directive = myst[1] if myst else ""
            if directive:
                code, more = _without_options(code)
                classes |= set(more)
            fences.append(CodeFence(line, language, classes, options, code, after_fence, directive))
            if directive and directive not in _CODE_DIRECTIVES:
                fences += code_fences(code, line + 1)  # A note or a tab, which holds Markdown.
        after_fence = token.type == "fence"
    return fences
