"""Puts a benchmark's figures into the docs."""

import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

PRACTICE = Path(__file__).parents[1] / "docs" / "operator_practice"
APPENDIX = PRACTICE / "appendix"

Case = TypeVar("Case")


def markdown_table(
    heading: Sequence[str], alignments: str, rows: Iterable[Sequence[object]]
) -> str:
    """A table with each column aligned by its `<` or `>`."""
    rule = ["---:" if side == ">" else "---" for side in alignments]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heading, rule, *rows))


def _marked(content: str, page: Path, name: str) -> re.Match[str]:
    marked = re.search(rf"(?s)<!-- generated: {name} -->\n(.*?)<!-- /generated -->", content)
    if marked is None:
        raise ValueError(f"{page} has no place for the {name}")
    return marked


def replace_sections(page: Path, sections: Mapping[str, str]) -> None:
    """Put each text between `<!-- generated: NAME -->` and `<!-- /generated -->`."""
    content = page.read_text("utf-8")
    for name, text in sections.items():
        marked = _marked(content, page, name)
        content = f"{content[: marked.start(1)]}\n{text}\n\n{content[marked.end(1) :]}"
    page.write_text(content, "utf-8")


def read_section(page: Path, name: str) -> str:
    """What the page now has in that place."""
    return _marked(page.read_text("utf-8"), page, name)[1]


@dataclass(frozen=True)
class Table(Generic[Case]):
    """A table of modelled figures in a page, in which each case gives one or more rows."""

    page: Path
    name: str
    heading: Sequence[str]
    alignments: str
    rows: Callable[[Case], Iterable[Sequence[object]]]
    cases: Sequence[Case]
    quick: Sequence[Case] = ()
    """The cases that the tests rerun. Each should take about a second."""

    def text(self) -> str:
        return self._of(self.cases)

    def stale_lines(self) -> list[str]:
        """The lines of the quick cases, with the heading, that the page does not have."""
        shown = read_section(self.page, self.name).splitlines()
        return [line for line in self._of(self.quick).splitlines() if line not in shown]

    def _of(self, cases: Sequence[Case]) -> str:
        rows = (row for case in cases for row in self.rows(case))
        return markdown_table(self.heading, self.alignments, rows)


@dataclass(frozen=True)
class Paragraph:
    """Sentences with modelled figures in them, such as a page's finding."""

    page: Path
    name: str
    text: Callable[[], str]
    quick: bool = False
    """Whether the tests rerun it."""

    def stale_lines(self) -> list[str]:
        shown = read_section(self.page, self.name).splitlines()
        fresh = self.text().splitlines() if self.quick else []
        return [line for line in fresh if line not in shown]


def wrapped(text: str) -> str:
    """A paragraph in lines as long as the pages' own."""
    return textwrap.fill(text, 105, break_on_hyphens=False, break_long_words=False)


def publish(sections: Iterable[Table[Any] | Paragraph], write: bool) -> None:
    """Print each section and, if `write`, put it into its page."""
    for section in sections:
        text = section.text()
        print(f"{section.page.name}, {section.name}:\n{text}\n", flush=True)
        if write:
            replace_sections(section.page, {section.name: text})
