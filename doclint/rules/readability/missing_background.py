from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names, terms
from doclint.rules.base import Example, Rule

_SECTIONS = "## Design the operator prototype\n\n## Design the Tiling"


class MissingBackground(Rule):
    """A page of the guide builds its sections on concepts that it does not introduce.

    Its subheadings name two or more of `words.background`, and it goes from its title straight to a
    section that is not one of `headings.opening` and has no link.
    """

    name = "missing-background"
    clause = "DOC-READ-04"
    why = (
        "The reader must leave the page and read out of order before its first section makes sense."
    )
    remedy = "Open with what the reader must know, or with links to it."
    blind_spot = "Whether an introduction that is there covers what the page needs."
    example = Example(
        "docs/programming_guide/design.md",
        failing=f"# Design\n\n{_SECTIONS}",
        passing=f"# Design\n\nAn operator has a prototype, a tiling and a kernel.\n\n{_SECTIONS}",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if page.document != "guide" or len(page.headings) < 3:
            return
        title, first, *_ = page.headings
        is_opening = heading_names(config.headings.opening).fullmatch(first.text)
        if (
            is_opening
            or page.plain(title.end, first.start)
            or page.links_in(page.section_at(first.start))
        ):
            return
        concepts = terms(config.words.background)
        sections = "\n".join(h.text for h in page.headings[1:] if h.level <= first.level)
        needed = sorted(concepts.named_in(sections) - concepts.named_in(title.text))
        if len(needed) > 1:
            yield problem(
                page,
                title.start,
                f"the page builds on {', '.join(needed)} without introducing them",
            )
