from collections.abc import Iterator
from fnmatch import fnmatchcase

from doclint.analysis.api_names import api_definitions
from doclint.analysis.prototypes import page_prototypes
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class SourceUndocumented(Rule):
    """A public function of the headers has no page.

    A title, a subheading that is all code, or a prototype in the API Reference counts as its page.
    Findings stand at the first page of the API Reference, one for each name.
    """

    name = "source-undocumented"
    clause = "DOC-COMP-00"
    opt_in = True
    why = "Readers either never learn of it, or use it without knowing its constraints."
    remedy = "Write its page, or list it, its scope or its folder under `source.internal`."
    blind_spot = "Overloads and namesakes of a documented function, types and macros."
    facts = (api_definitions, page_prototypes)
    example = Example(
        "docs/api/Fill.md",
        failing="# Filling",
        passing="# Filling\n\n## `Fill`",
        settings='source.headers = ["include"]',
        others=(("include/fill.h", "void Fill();"),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        source = site.config.source
        if not (source.headers and site.pages):
            return
        known = {row[1] for _, rows in site.facts(page_prototypes) for row in rows}
        known.update(
            n.rpartition(".")[2] for _, names in site.facts(api_definitions) for n in names
        )
        place = site.problem("api", "")
        for function in site.library.all_public():
            name, owners = function.name, function.scope.split("::")
            if name in known or name == owners[-1]:
                continue
            parts = (*function.path.split("/")[1:-1], *owners, name)
            if not any(fnmatchcase(part, p) for part in parts for p in source.internal):
                known.add(name)
                yield place._replace(
                    message=f"'{name}' ({function.place}) has no page", subject=name
                )
