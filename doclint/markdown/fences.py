"""The code fences of a page, with the options on their first line."""

import re
from dataclasses import dataclass

from doclint.markdown.blocks import parse_blocks

_OPTION = re.compile(r"""\.([\w#+-]+)|([\w-]+)=(?:"([^"]*)"|'([^']*)'|([^\s}]+))|([\w#+-]+)""")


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


def split_info(info: str) -> tuple[str, frozenset[str], dict[str, str]]:
    """Split `python {.a key="v"}` or `{.python .a key="v"}` into language, classes and options."""
    names: list[str] = []
    options: dict[str, str] = {}
    for dotted, key, double, single, bare, word in _OPTION.findall(info):
        if key:
            options[key] = double or single or bare
        elif dotted or not names:
            names.append(dotted or word)
    return (names[0].lower() if names else ""), frozenset(names[1:]), options


def code_fences(text: str) -> list[CodeFence]:
    """Every fence of a page in order, without the indentation of lists, tabs and admonitions."""
    fences = []
    after_fence = False
    for token in parse_blocks(text):
        if token.type == "fence" and token.map:
            info = split_info(token.info)
            fences.append(CodeFence(token.map[0] + 1, *info, token.content, after_fence))
        after_fence = token.type == "fence"
    return fences
