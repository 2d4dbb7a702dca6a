"""What raw HTML adds to a page: anchors, links, tables, headings, code and drawings."""

import html
import re

from doclint.markdown.page import Fence, Heading, Link, Page, Span, Table

_NAME = re.compile(r"</?([\w-]+)")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_ANY_TAG = re.compile(r"<[^<>]*>")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BREAKS = frozenset({"br", "p", "li", "div", "td", "th", "tr"})
_PAIRED = frozenset({"td", "th", "pre", "code", "svg", "script", "style"}) | _HEADINGS


class Elements:
    """Follows HTML tags across blocks, since a blank line may stand inside an element."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._open: dict[str, int] = {}
        self._tables: list[Table] = []
        self._link: int | None = None
        self._headings: list[tuple[Span, int]] = []
        self.hidden: list[tuple[int, int, str]] = []
        """Stretches that are not prose although they lie between tags."""

    def read(self, tag: str, start: int, end: int) -> str:
        """Take in one tag and return what stands for it in prose: a line break, or nothing."""
        match = _NAME.match(tag)
        name = match[1].lower() if match else ""
        if tag[1] == "/":
            self._close(name, start, end)
        else:
            if "=" in tag:
                self._attributes(name, tag, start, end)
            if name in ("td", "th", "tr"):
                self._close_cell(start)
            if name in _PAIRED:
                self._open[name] = start
            elif name == "table":
                self._tables.append(Table(start, []))
                self._page.tables.append(self._tables[-1])
            elif name == "tr" and self._tables:
                self._tables[-1].rows.append([])
                self._page.passage_starts.append(start)
        return "\n" if name in _BREAKS else ""

    def forget_links(self, start: int) -> None:
        """Drop the links found since `start`."""
        links = self._page.links
        while links and links[-1].start > start:
            links.pop()
        if self._link is not None and self._link >= len(links):
            self._link = None

    def finish(self) -> None:
        """Add the headings, whose text is known only once the prose is."""
        for span, level in self._headings:
            text = self._page.plain(*span)
            self._page.headings.append(Heading(*span, level, text, text, is_html=True))

    def _attributes(self, name: str, tag: str, start: int, end: int) -> None:
        values = {match[1].lower(): match for match in _ATTRIBUTE.finditer(tag)}

        def value(key: str) -> str:
            return html.unescape(values[key][values[key].lastindex or 0]) if key in values else ""

        for key in ("id", "name") if name == "a" else ("id",):
            if key in values:
                self._page.anchors.add(value(key))
        key = {"a": "href", "img": "src"}.get(name, "")
        if key in values:
            written = Span(*(start + at for at in values[key].span(values[key].lastindex or 0)))
            link = Link(start, end, "html-image", value("alt"), value(key).strip(), written)
            if name == "a":
                self._link, link = len(self._page.links), link._replace(kind="html-link")
            self._page.links.append(link)

    def _close_cell(self, end: int) -> None:
        for name in ("td", "th"):
            start = self._open.pop(name, None)
            if start is not None and self._tables and self._tables[-1].rows:
                self._tables[-1].rows[-1].append(Span(start, end))

    def _close(self, name: str, start: int, end: int) -> None:
        page = self._page
        if name == "a" and self._link is not None:
            page.links[self._link] = page.links[self._link]._replace(end=end)
            self._link = None
        elif name in ("td", "th", "tr", "table"):
            self._close_cell(start)
            if name == "table" and self._tables:
                self._tables.pop()
        elif name in self._open:
            span = Span(self._open.pop(name), end)
            if name in _HEADINGS:
                self._headings.append((span, int(name[1])))
            elif name == "code":
                page.code_spans.append(span)
            else:
                self.hidden.append((*span, ""))
            if name == "svg":
                page.drawings.append(span)
            elif name == "pre":
                code = _ANY_TAG.sub("", page.text[span.start : end].replace("<br>", "\n"))
                page.fences.append(Fence(*span, "", html.unescape(code)))
