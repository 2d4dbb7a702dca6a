from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule

_TABLE = "| Buffers | Memory | Overlap |\n|---|---|---|\n| 1 | Half | No |\n| 2 | All | Yes |"


class ChoiceAdvice(Rule):
    """A page that offers a choice compares nothing, or compares without recommending.

    Pages are declared a choice under `pages.choice` or with `<!-- doclint: kind choice -->`. Such
    a page needs a table or a diagram, and one of `words.recommendation` in the section of at
    least one of them.
    """

    name = "choice-advice"
    clause = "DOC-DISC-00"
    remedy = "Say when to take each option, in a column of the table or in the text beside it."
    blind_spot = "Choices that nobody declared, and whether the advice is sound."
    example = Example(
        "docs/buffers.md",
        failing=f"# One buffer or two\n\n{_TABLE}",
        passing=f"# One buffer or two\n\n{_TABLE}\n\nPrefer two unless a tile fills the memory.",
        settings='pages.choice = ["docs/buffers.md"]',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if "choice" not in page.kinds:
            return
        aids = [table.start for table in page.tables] + page.diagram_starts
        advice = terms(config.words.recommendation)
        if not aids:
            yield problem(page, page.title.start, "the choice has no table or decision tree")
        elif not any(advice.any_in(page.plain(*page.section_at(start))) for start in aids):
            yield problem(page, aids[0], "the comparison does not say which option to take when")
