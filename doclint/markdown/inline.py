"""Links, code and HTML inside a block, each with its place in the page.

markdown-it-py's inline tokens carry no position, so this scanner walks the source itself. It jumps
from one special character to the next and leaves the grammar of tags, destinations and titles to
markdown-it-py's own patterns and helpers. The tests compare it with the full parser.
"""

import re
from dataclasses import dataclass

from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.common.utils import normalizeReference
from markdown_it.helpers import parseLinkDestination, parseLinkTitle

from doclint.markdown.elements import Elements
from doclint.markdown.page import BLANK, Link, Page, Span, unescape

# Each alternative starts with a plain character, which lets the regex engine skip ahead.
_SPECIAL = re.compile(
    r"""\\[!-/:-@\[-`{-~]|``*|<|!\[|\[|\]|\$\$?|\{:? *(?:\.[\w-]+ +)*(?:#|id=["']?)"""
)
# Inline mathematics matters only where it looks like a link, as $f[i](x)$ does.
_MATHEMATICS = re.compile(r"\$(?![ $])(?=[^$\n]{0,300}\]\()[^$`\n]{1,300}(?<! )\$(?![\w{(])")
_ARITHMATEX = {"\\(": "\\)", "\\[": "\\]"}
_ANGLE = re.compile("<")
_TAG = re.compile(f"{open_tag}|{close_tag}")
_AUTOLINK = re.compile(r"<([A-Za-z][A-Za-z0-9+.-]{1,31}:[^<>\x00-\x20]*)>")
_SIMPLE_DESTINATION = re.compile(r"\(([^\x00-\x20()<\\&]*)\)")
_SPACE = re.compile(r"[ \t]*(?:\n[ \t>]*)?")
_LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){0,999})\]")
_ATTRIBUTE_ID = re.compile(r"""([^\s{}"']+)[^{}\n]*\}""")
_BACKTICKS = re.compile("`+")
_LONGEST_LABEL = 999


@dataclass
class _Opener:
    start: int
    is_image: bool


class InlineScanner:
    """Fills in a page's links, anchors, code spans and prose, one stretch of text at a time."""

    def __init__(self, page: Page, definitions: dict[str, tuple[str, Span]]) -> None:
        self._page = page
        self._text = page.text
        self._definitions = definitions
        self._has_arithmatex = "pymdownx.arithmatex" in page.dialect.extensions
        self._elements = Elements(page)
        self._visible: list[tuple[int, int]] = []
        self._markup: list[tuple[int, int, str]] = []
        self._openers: list[_Opener] = []
        self._last_link = -1
        # Closers known to be absent from the rest of the stretch; keeps the scan linear.
        self._absent: set[str] = set()

    def scan(self, start: int, end: int, *, markdown: bool = True) -> None:
        """Read `text[start:end]` as inline Markdown, or as raw HTML."""
        self._visible.append((start, end))
        special = (_SPECIAL if markdown else _ANGLE).search
        match = special(self._text, start, end)
        if match:
            self._openers.clear()
            self._absent.clear()
        while match:
            at, after = match.span()
            first = self._text[at]
            if first == "<":
                after = self._angle(at, end)
            elif first in "![":
                self._openers.append(_Opener(at, first == "!"))
            elif first == "]":
                after = self._close_bracket(at, end)
            elif first == "`":
                after = self._code(at, after, end)
            elif match[0] == "$$":
                after = self._hide_through("$$", at, after, end)
            elif first == "$" and (formula := _MATHEMATICS.match(self._text, at, end)):
                after = self._hide(*formula.span())
            elif self._has_arithmatex and match[0] in _ARITHMATEX:
                after = self._hide_through(_ARITHMATEX[match[0]], at, after, end)
            elif first == "{" and (attribute := _ATTRIBUTE_ID.match(self._text, after, end)):
                self._page.anchors.add(attribute[1])
            match = special(self._text, after, end)

    def finish(self) -> None:
        """Work out the prose, and from it the text of each link."""
        page, text = self._page, self._text
        pieces, done = [], 0
        for start, end in self._visible:
            pieces += [BLANK * (start - done), text[start:end]]
            done = end
        visible = "".join(pieces).ljust(len(text), BLANK)
        pieces, done = [], 0
        for start, end, filler in sorted([*self._markup, *self._elements.hidden]):
            if end > done:
                start = max(start, done)
                pieces += [visible[done:start], filler.ljust(end - start, BLANK)]
                done = end
        page.prose = "".join(pieces) + visible[done:]
        self._elements.finish()
        page.links = sorted(
            link if "image" in link.kind else link._replace(text=page.plain(link.start, link.end))
            for link in page.links
        )
        page.code_spans.sort()

    def _hide(self, start: int, end: int, filler: str = "") -> int:
        self._markup.append((start, end, filler))
        return end

    def _hide_through(self, closer: str, start: int, after: int, end: int) -> int:
        found = -1 if closer in self._absent else self._text.find(closer, after, end)
        if found < 0:
            self._absent.add(closer)
            return after
        return self._hide(start, found + len(closer))

    def _code(self, start: int, after: int, end: int) -> int:
        ticks = self._text[start:after]
        if ticks not in self._absent:
            for run in _BACKTICKS.finditer(self._text, after, end):
                if run[0] == ticks:
                    self._page.code_spans.append(Span(start, run.end()))
                    self._hide(start, after)
                    return self._hide(*run.span())
            self._absent.add(ticks)
        return after

    def _angle(self, start: int, end: int) -> int:
        if self._text.startswith("<!--", start, end):
            return self._hide_through("-->", start, start + 2, end)
        if tag := _TAG.match(self._text, start, end):
            return self._hide(start, tag.end(), self._elements.read(tag[0], start, tag.end()))
        if autolink := _AUTOLINK.match(self._text, start, end):
            written = Span(*autolink.span(1))
            self._page.links.append(Link(start, autolink.end(), "link", "", autolink[1], written))
            return self._hide(start, autolink.end())
        return start + 1

    def _close_bracket(self, at: int, end: int) -> int:
        if not self._openers:
            return at + 1
        opener = self._openers.pop()
        if not opener.is_image and opener.start < self._last_link:
            return at + 1  # A link can't hold another.
        label = opener.start + 1 + opener.is_image
        found = self._inline_destination(at + 1, end) or self._reference(label, at, end)
        if not found:
            return at + 1
        url, written, after = found
        if opener.is_image:
            alt = unescape(self._text[label:at] + self._text[written.end : after - 1])
            self._elements.forget_links(opener.start)  # In alt text they are only text.
            self._page.links.append(Link(opener.start, after, "image", alt, url, written))
            return self._hide(opener.start, after)
        self._last_link = opener.start
        self._page.links.append(Link(opener.start, after, "link", "", url, written))
        self._hide(opener.start, label)
        return self._hide(at, after)

    def _skip_space(self, start: int, end: int) -> int:
        space = _SPACE.match(self._text, start, end)
        return space.end() if space else start

    def _inline_destination(self, at: int, end: int) -> tuple[str, Span, int] | None:
        text = self._text
        if simple := _SIMPLE_DESTINATION.match(text, at, end):
            return simple[1], Span(*simple.span(1)), simple.end()
        if not text.startswith("(", at, end) or ")" in self._absent:
            return None
        if text.find(")", at, end) < 0:
            self._absent.add(")")
            return None
        start = after = self._skip_space(at + 1, end)
        url, written = "", Span(start, start)
        if (destination := parseLinkDestination(text, start, end)).ok:
            angled = text[start] == "<"
            url, written = destination.str, Span(start + angled, destination.pos - angled)
            after = self._skip_space(destination.pos, end)
            if after > destination.pos and (title := parseLinkTitle(text, after, end)).ok:
                after = self._skip_space(title.pos, end)
        return (url, written, after + 1) if text.startswith(")", after, end) else None

    def _reference(self, label: int, at: int, end: int) -> tuple[str, Span, int] | None:
        if not self._definitions:
            return None
        second = _LABEL.match(self._text, at + 1, end)
        name = (second and second[1]) or self._text[label : min(at, label + _LONGEST_LABEL)]
        definition = self._definitions.get(normalizeReference(name))
        return definition and (*definition, second.end() if second else at + 1)
