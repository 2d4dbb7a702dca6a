from collections.abc import Iterator

from doclint.analysis.glossary import is_glossary
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule


class DiscouragedTerm(Rule):
    """The text uses a synonym of a term that the site has settled on.

    The pairs are listed under `glossary.discouraged`. The glossary itself may name both, and code
    is not read.
    """

    name = "discouraged-term"
    clause = "DOC-DISC-02"
    why = "Two words for one thing make readers look for a difference."
    remedy = "Use the term that the message gives."
    blind_spot = "Synonyms that are not listed, and a listed word used in another sense."
    example = Example(
        "docs/notes.md",
        failing="Ping-pong buffering hides the copies.",
        passing="Double buffering hides the copies.",
        settings='[glossary.discouraged]\n"ping-pong buffering" = "double buffering"',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        better = config.glossary.discouraged
        if not better or is_glossary(page.path, config):
            return
        # With the good terms in the list, a synonym that is part of one does not match there.
        for term, (start, _) in terms((*better, *better.values())).find(page.prose):
            if term in better and not page.in_code(start):
                yield problem(page, start, f"write '{better[term]}', not '{term}'", term)
