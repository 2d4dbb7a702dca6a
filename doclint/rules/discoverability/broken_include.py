from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class BrokenInclude(Rule):
    """A snippet include names a file, section or line range that is not there.

    On a site whose `mkdocs.yml` enables `pymdownx.snippets`, every rule sees a page with its
    includes in place. Findings in included text are reported at the include.
    """

    name = "broken-include"
    clause = "DOC-DISC-00"
    severity = "error"
    why = "The build fails, or publishes the page without the code that its text speaks of."
    remedy = "Correct the path, which is relative to the extension's `base_path`, or the section."
    blind_spot = "Includes by URL, and a line range that still exists but now shows other code."
    example = Example(
        "docs/notes.md",
        failing='--8<-- "examples/add/READ_ME.md"',
        passing='--8<-- "examples/add/README.md"',
        others=(("mkdocs.yml", "markdown_extensions:\n  - pymdownx.snippets"),),
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for include in page.includes:
            if include.error:
                yield Problem(page.path, include.line, 1, include.error, include.spec)
