import re
from collections.abc import Iterator

from doclint.analysis.api_names import is_distinctive
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page, Span
from doclint.rules.base import Example, Rule

_NAME = re.compile(r"[A-Za-z_][\w\[\]]*", re.ASCII)
_ITEM = re.compile(rf"({_NAME.pattern}) *(?:\([^()]*\) *)?[:：]", re.ASCII)
_OPENING = re.compile(r"(?:The +)?\**(`?)([A-Za-z_][\w\\]*)", re.ASCII)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SENTENCE_END = re.compile(r"[。！？]+|(?<!\be\.g)(?<!\bi\.e)(?<!\.\.)[.!?](?=\s|$)")
_ROW = (
    "| Parameter | Meaning |\n|---|---|\n"
    "| srcStride | The gap between blocks. It counts 32 bytes. 0 is dense. 1 skips a block. |"
)


def _parameters(page: Page) -> Iterator[tuple[str, Span]]:
    """Each table row, list item and paragraph that starts with a name."""
    for table in page.tables:
        for row in table.rows[1:]:
            if len(row) > 1 and _NAME.fullmatch(name := page.plain(*row[0])):
                yield name, Span(row[0].start, row[-1].end)
    for start, end, kind, _ in page.blocks:
        if kind == "item" and end - start > 40 and (item := _ITEM.match(page.plain(start, end))):
            yield item[1], Span(start, end)
        elif kind == "paragraph" and (name := _opening_name(page, start)):
            yield name, Span(start, end)


def _opening_name(page: Page, start: int) -> str:
    """The identifier that a paragraph opens with, unless it may be an ordinary word."""
    name = _OPENING.match(page.text, start)
    return (
        name[2].replace("\\", "")
        if name and (name[1] or is_distinctive(name[2].replace("\\", "")))
        else ""
    )


class ParameterDiagram(Rule):
    """A stride, offset, mask or layout parameter takes over three sentences and has no diagram.

    Parameters are the table rows, list items and paragraphs that start with a name ending in one of
    `words.layout-parameters`. A diagram anywhere on the page counts, and so does a link in the
    description, since the picture is often on a shared page.
    """

    name = "parameter-diagram"
    clause = "DOC-READ-02"
    why = "A layout in memory is hard to picture from words, and a wrong stride fails silently."
    remedy = "Draw the layout, or link to the page that does."
    blind_spot = (
        "Whether the diagram or the link is about this parameter, and agrees with the text."
    )
    example = Example(
        "docs/api/Gather.md",
        failing=_ROW,
        passing=f"{_ROW}\n\n```mermaid\nflowchart LR\n  block0 -- srcStride --> block1\n```",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if not page.document or page.diagram_starts:
            return
        marks = {
            word.lower() + plural for word in config.words.layout_parameters for plural in ("", "s")
        }
        for name, span in _parameters(page):
            words = _WORDS.findall(name)
            if name == page.title.text:
                continue  # It is the API itself, as MakeLayout is.
            if not words or words[-1].lower() not in marks or page.links_in(span):
                continue
            sentences = len(_SENTENCE_END.findall(page.plain(*span)))
            if sentences > config.limits.parameter_sentences:
                message = f"'{name}' is explained in {sentences} sentences and has no diagram"
                yield problem(page, span.start, message, name)
