"""The text of a heading: as rules read it, and as each renderer hands it to its slug rule."""

import re
from collections.abc import Container
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from doclint.markdown.page import Dialect, Heading, Span

_MARKUP = re.compile(r"[\\`*_~<&\[]")
_EMPTY_ANCHOR = re.compile(r"<a [^<>`]*></a>")
_REFERENCE = re.compile(r"\]\[([^\[\]]+)\]")
_ATTRIBUTES = re.compile(r" \{:? *((?:[#.]|[\w-]+=)[^{}]*)\}$")
_ANY_BRACES = re.compile(r" \{[^{}]+\}$")
_CODE = re.compile(r"(`[^`]+`)")
_HIGHLIGHT_MARK = re.compile(r"(?<=`)(?:#!|:::)[\w#.+-]+ +")
# What MkDocs' extensions make of text outside code, as far as a slug can tell.
_REWRITES = [
    ("pymdownx.emoji", re.compile(r"(?<![\w:]):(?:[a-z][\w-]*|[+-]1|100):(?![\w:])"), ""),
    ("footnotes", re.compile(r"\[\^[^\[\]]+\]"), ""),
    ("pymdownx.smartsymbols", re.compile(r"\([cr]\)|<-->?|-->"), "©"),
    ("smarty", re.compile(r"(?<!-)---?(?!-)"), "—"),
]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("strikethrough")


def _shown(source: str) -> str:
    if not _MARKUP.search(source):
        return source
    children = _parser().parseInline(source)[0].children or []
    return "".join(
        " " if child.type == "softbreak" else child.content
        for child in children
        if child.type in ("text", "code_inline", "softbreak")
    )


def _after_extensions(source: str, extensions: tuple[str, ...]) -> str:
    if "attr_list" in extensions:
        source = _ANY_BRACES.sub("", source)
    if "pymdownx.inlinehilite" in extensions:
        source = _HIGHLIGHT_MARK.sub("", source)
    pieces = _CODE.split(source)
    for extension, pattern, replacement in _REWRITES:
        if extension in extensions:
            pieces[::2] = [pattern.sub(replacement, piece) for piece in pieces[::2]]
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _readings(source: str, extensions: tuple[str, ...]) -> tuple[str, str, str, str]:
    bare, explicit_id = source, ""
    if attributes := _ATTRIBUTES.search(source):
        bare = source[: attributes.start()]
        explicit_id = next((a[1:] for a in attributes[1].split() if a.startswith("#")), "")
    on_github = _shown(source)
    text = (on_github if bare == source else _shown(bare)).strip()
    extended = _after_extensions(source, extensions)
    on_mkdocs = on_github if extended == source else _shown(extended)
    return text, on_github, on_mkdocs, explicit_id if "attr_list" in extensions else ""


def read_heading(
    source: str, span: Span, level: int, labels: Container[str], dialect: Dialect
) -> Heading:
    """`labels` are those that the page defines for reference links."""

    def inline(reference: re.Match[str]) -> str:
        return "]()" if normalizeReference(reference[1]) in labels else reference[0]

    # An anchor shows nothing. Without it, most headings of an exported site need no parser.
    source = _EMPTY_ANCHOR.sub("", source)
    source = _REFERENCE.sub(inline, source) if "][" in source else source
    return Heading(*span, level, *_readings(source, dialect.extensions))
