from collections.abc import Iterator

from doclint.analysis.abbreviations import abbreviation_uses, first_uses
from doclint.analysis.glossary import glossary_rows
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class BareAbbreviation(Rule):
    """An abbreviation's first use has no full name, on a page that never links to the glossary.

    Abbreviations are found as for `glossary-first-use`, which asks for both the name and the link
    at that very place. This rule reports a page that gives neither, and leaves out the API
    Reference and `words.well-known`.
    """

    name = "bare-abbreviation"
    clause = "DOC-DISC-02"
    why = "A newcomer can neither read the sentence nor tell where to look the letters up."
    remedy = "Write the first use as `[UB (Unified Buffer)](glossary.md)`."
    blind_spot = "Abbreviations that the glossary lacks, and a full name in another language."
    facts = (glossary_rows, first_uses)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="A tile must fit in UB.",
        passing="A tile must fit in UB (Unified Buffer).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for use in abbreviation_uses(site, with_api=False):
            if use.short in site.config.words.well_known:
                continue
            if not (use.is_spelt_out or site.links_to(use.page.path, use.glossary)):
                name = f" ({use.entry.full_name})" if use.entry.full_name else ""
                message = (
                    f"'{use.short}' is used without its full name{name} or a link to the glossary"
                )
                yield Problem(use.page.path, *use.mention[:2], message, use.short)
