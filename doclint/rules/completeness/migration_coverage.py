import posixpath
from collections.abc import Iterator

from doclint.analysis.sections import has_content
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule

_PAGE = """# Migration

## What changed

Two data paths are gone.

## API compatibility

Basic APIs keep their names.

## Build options

Name the new architecture."""


def migration_topics(page: Page, config: Config) -> set[str]:
    """The topics that the page's file name, or a heading with something under it, names."""
    if page.document != "migration":
        return set()
    titles = [h.text for n, h in enumerate(page.headings) if has_content(page, page.under(n))]
    if titles:
        titles.append(posixpath.basename(page.path).replace("_", " "))
    text = "\n".join(titles)
    return {topic for topic, words in config.migration.items() if terms(words).any_in(text)}


class MigrationCoverage(Rule):
    """The Migration Guide leaves out changes, compatibility, verification or build options.

    The guide is judged as a whole. A topic is covered when one of its words under `migration` is in
    a file name, or in a heading that has something under it.
    """

    name = "migration-coverage"
    clause = "DOC-COMP-02"
    why = "An upgrade stalls at the step that the guide leaves out."
    remedy = "Add a page or a section on the topic."
    blind_spot = "Whether a topic is covered in full."
    facts = (migration_topics,)
    example = Example(
        "docs/migration/index.md",
        failing=_PAGE,
        passing=f"{_PAGE}\n\n## Verification\n\nCompare results and times on both.",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        covered = {topic for _, topics in site.facts(migration_topics) for topic in topics}
        for topic in site.config.migration if site.has("migration") else ():
            if topic not in covered:
                message = f"the Migration Guide has no page or section on {topic}"
                yield site.problem("migration", message, topic)
