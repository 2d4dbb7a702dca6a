"""Where a page first names something, and how that stands to the links that explain it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from doclint.config.schema import DOCUMENT_TITLES
from doclint.index.record import Edit, Problem, Record, Reference
from doclint.index.site import Site
from doclint.index.urls import relative_url
from doclint.markdown.page import BLANK, Page, Span, span_at

MentionRow = tuple[int, int, int, str, bool]
"""A `Mention` in the built-in types that the cache holds."""

IN_CODE = -1
"""The passage of a use in a code block. Code can't hold a link, so one anywhere will do."""

_DOLLARS = re.compile(r"(?<!\\)\$+")
_IN_ADDRESS = re.compile(r"(?:://|www\.)[!-(*-~]*\Z")


class Mention(NamedTuple):
    line: int
    column: int
    passage: int
    written: str
    """The source that a fix would make a link of. Empty where a link can't be put in safely."""
    in_html: bool

    def linked(self, url: str, suffix: str = "") -> tuple[Edit, ...]:
        if not self.written:
            return ()
        text = self.written + suffix
        new = f'<a href="{url}">{text}</a>' if self.in_html else f"[{text}]({url})"
        return (Edit(self.line, self.column, self.written, new),)


def _in_formula(page: Page, offset: int) -> bool:
    if "$" not in page.prose:
        return False
    start, end = page.passage(offset)
    before, after = (
        sum(not page.in_code(mark.start()) for mark in _DOLLARS.finditer(page.prose, *span))
        for span in ((start, offset), (offset, end))
    )
    return before % 2 == 1 and after > 0


def is_running_text(page: Page, offset: int) -> bool:
    """Whether a link could be asked for here: not in a heading, link, formula or bare URL."""
    if page.link_at(offset) or page.heading_at(offset) or _in_formula(page, offset):
        return False
    return not _IN_ADDRESS.search(page.text, max(offset - 300, 0), offset)


def _ends_emphasis(outwards: str) -> bool:
    """Whether a bracket here would undo bold text with no space around it, as in Chinese."""
    return outwards.startswith(("*", "~")) and outwards.lstrip("*~")[:1].isalnum()


def mention_at(page: Page, span: Span) -> MentionRow:
    block = page.block_at(span.start)
    start, end = code = span_at(page.code_spans, span.start) or span
    written, before = page.text[start:end], page.text[max(start - 1, 0) : start]
    # A block of HTML may or may not hold Markdown, but an <a> works in both.
    in_html = bool(block and block.kind == "html")
    unsafe = (
        page.is_included(start)
        or (in_html and page.dialect.is_mkdocs)  # It would publish the path to the source.
        or "\n" in written
        or before in ("!", "\\", "[", "]", "@", "#", "&")
        or _ends_emphasis(page.text[max(start - 4, 0) : start][::-1])
        or _ends_emphasis(page.text[end : end + 4])
        or (code is span and BLANK in page.prose[start:end])
    )
    return *page.position(start), page.passage(start).start, "" if unsafe else written, in_html


class Demand(NamedTuple):
    """A name whose first mention must link to a document."""

    subject: str
    name: str
    """What this page calls the subject."""
    document: str
    explains: Callable[[Reference, str], bool]
    """Whether a link, with its target, is the one asked for."""
    is_name: Callable[[str], bool]
    """Whether the text of a link is this name and no more."""
    answer: tuple[str, str] | None
    """The page and fragment to link to, if there is only one."""


def judge(site: Site, page: Record, demand: Demand, mention: Mention | None) -> Problem | None:
    """Tell a name that is never linked from one linked late or to the wrong document."""
    links = site.links[page.path]
    right = next((link for link, target in links if target and demand.explains(link, target)), None)
    if right and not (mention and 0 <= mention.passage < right.passage):
        return None
    name, title = demand.name, DOCUMENT_TITLES[demand.document]
    url = relative_url(page.path, *demand.answer) if demand.answer else ""
    hint = f" ({url})" if url else ""
    for link, target in () if right else links:
        if "image" in link.kind or target == page.path or not demand.is_name(link.text):
            continue
        if link.target and not target:
            return None  # That is a broken link, and reported as one.
        if (other := site.document_of(target)) not in ("", demand.document):
            wrong = f"{DOCUMENT_TITLES[other]}, not {title}{hint}"
            message = f"'{name}' is linked to the wrong document: {wrong}"
            return page.problem_at(link, message, demand.subject)
    if mention is None:
        return None
    if right:
        message = f"'{name}' is linked late: on line {right.line}, not at this first mention"
    else:
        used = "used in code and " if mention.passage == IN_CODE else ""
        message = f"'{name}' is {used}never linked to {title}{hint}"
    edits = mention.linked(url) if url else ()
    return Problem(page.path, mention.line, mention.column, message, demand.subject, edits)
