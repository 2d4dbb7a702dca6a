"""Where a page speaks of a difference between architectures, or of a deprecation."""

from collections.abc import Iterator

from doclint.config.schema import DOCUMENT_TITLES, Config
from doclint.page import Page
from doclint.record import Problem
from doclint.site import Site
from doclint.terms import terms


def version_difference(page: Page, config: Config) -> tuple[int, int, str] | None:
    """The line and column of the first such place, and what it does."""
    if page.document not in ("guide", "practice", "api"):
        return None
    deprecated = terms(config.words.deprecated)
    if deprecated.any_in(page.title.text):
        return *page.position(page.title.start), "is marked as deprecated"
    first: dict[str, int] = {}
    for version, (start, _) in terms(config.words.versions).find(page.prose):
        # In code or in the text of a link, a version is a value or part of a title.
        if not (page.in_code(start) or page.link_at(start)):
            first.setdefault(version, start)
    if len(first) > 1:
        return *page.position(min(first.values())), f"covers versions {' and '.join(sorted(first))}"
    for _, (start, _) in deprecated.find(page.prose) if page.document != "api" else ():
        if not (page.in_code(start) or page.link_at(start)):
            return *page.position(start), "mentions a deprecation"
    return None


def unlinked_differences(site: Site, document: str) -> Iterator[Problem]:
    for page, found in site.facts(version_difference) if site.has("migration") else ():
        if page.document != document or not found:
            continue
        if not any(site.document_of(target) == "migration" for _, target in site.links[page.path]):
            line, column, reason = found
            message = f"the page {reason} and is never linked to {DOCUMENT_TITLES['migration']}"
            yield Problem(page.path, line, column, message)
