from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule

_TABLE = "| Buffers | Memory | Overlap |\n|---|---|---|\n| 1 | Half | No |\n| 2 | All | Yes |"


class ChoiceAdvice(Rule):
    """A page that offers a choice compares nothing, or compares without recommending.

    Pages are declared a choice under `pages.choice` or with `<!-- doclint: kind choice -->`. Such a
    page needs a table or a diagram, and one of `words.recommendation` in the section of at least
    one of them. Outside the API Reference, a table is a choice too if its heading has one of
    `words.choice`, or its first column is headed by one of `words.options`.
    """

    name = "choice-advice"
    clause = "DOC-DISC-00"
    why = "Without advice, a reader must study every option before taking one."
    remedy = "Say when to take each option, in a column of the table or in the text beside it."
    blind_spot = "Undeclared choices that have no table, and whether the advice is sound."
    example = Example(
        "docs/buffers.md",
        failing=f"# One buffer or two\n\n{_TABLE}",
        passing=f"# One buffer or two\n\n{_TABLE}\n\nPrefer two unless a tile fills the memory.",
        settings='pages.choice = ["docs/buffers.md"]',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if "choice" not in page.kinds:
            yield from _undeclared(page, config)
            return
        aids = [table.start for table in page.tables] + page.diagram_starts
        advice = terms(config.words.recommendation)
        if not aids:
            yield problem(page, page.title.start, "the choice has no table or decision tree")
        elif not any(advice.any_in(page.plain(*page.section_at(start))) for start in aids):
            yield problem(page, aids[0], "the comparison does not say which option to take when")


def _undeclared(page: Page, config: Config) -> Iterator[Problem]:
    for table in page.tables if page.document not in ("", "api") else ():
        if len(table.rows) < 3 or len(table.rows[0]) < 2:
            continue
        start, end = page.section_at(table.start)
        heading = page.heading_at(start)
        column = page.plain(*table.rows[0][0])
        is_asked = heading and terms(config.words.choice).any_in(heading.text)
        if is_asked or terms(config.words.options).is_all(column):
            # The advice may follow under a subheading.
            rest = page.under(page.headings.index(heading)) if heading else (start, end)
            if not terms(config.words.recommendation).any_in(page.plain(*rest)):
                message = "the comparison does not say which option to take when"
                yield problem(page, table.start, message, column)
