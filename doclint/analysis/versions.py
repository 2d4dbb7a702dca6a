"""Where a page speaks of a difference between architectures, or of a deprecation."""

from collections.abc import Iterator

from doclint.analysis.mentions import is_running_text
from doclint.config.schema import DOCUMENT_TITLES, Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.markdown.terms import terms


def version_difference(page: Page, config: Config) -> tuple[int, int, str] | None:
    """The line and column of the first such place, and what it does."""
    if page.document not in ("guide", "practice", "api"):
        return None
    deprecated = terms(config.words.deprecated)
    if deprecated.any_in(page.title.text):
        return *page.position(page.title.start), "is marked as deprecated"
    first: dict[str, int] = {}
    for version, (start, _) in terms(config.words.versions).find(page.prose):
        # As in dav-2201 or "Ascend 950PR: 3510", a version may be a mere value.
        is_value = page.text[start - 1 : start] in ("-", "=", "：") or page.in_code(start)
        if not is_value and is_running_text(page, start):
            first.setdefault(version, start)
    if len(first) > 1:
        return *page.position(min(first.values())), f"covers versions {' and '.join(sorted(first))}"
    for _, (start, _) in deprecated.find(page.prose) if page.document != "api" else ():
        if is_running_text(page, start) and not page.in_code(start):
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
