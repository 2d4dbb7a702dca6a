"""The sections that an API page must have."""

from collections.abc import Iterator

from doclint.index.record import Problem, problem
from doclint.markdown.page import Page, Span
from doclint.markdown.terms import heading_names


def has_content(page: Page, span: Span) -> bool:
    """Whether a reader finds more here than subheadings."""
    start = span.start
    for heading in page.headings_in(span):
        if page.plain(start, heading.start):
            return True
        start = heading.end
    return bool(page.plain(start, span.end) or page.fences_in(span) or page.links_in(span))


def missing_section(page: Page, names: tuple[str, ...], title: str) -> Iterator[Problem]:
    sections = list(page.sections(heading_names(names)))
    if not sections:
        yield problem(page, page.title.start, f"the API page has no {title} section")
    for heading, span in sections:
        if not has_content(page, span):
            yield problem(page, heading.start, f"the {title} section is blank", "blank")
