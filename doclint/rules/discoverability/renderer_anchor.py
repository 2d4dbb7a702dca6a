from collections.abc import Iterator

from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class RendererAnchor(Rule):
    """A fragment works under only some of the site's slug rules.

    Pages that are read both in a repository browser and on a built site meet two ways of turning a
    heading into an anchor.
    """

    name = "renderer-anchor"
    clause = "DOC-DISC-00"
    opt_in = True
    why = "A link that fits one renderer is dead for the other's readers."
    remedy = "Give the heading an explicit id and link to that."
    blind_spot = "Renderers that are not listed under `slug`, and which pages each one publishes."
    example = Example(
        "docs/notes.md",
        failing="See [copies](#in--out).\n\n## In / out",
        passing='See [copies](#copies).\n\n## In / out <a id="copies"></a>',
        settings='slug = ["github", "mkdocs"]',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for page, link, target, anchors in site.fragments():
            rules = list(filter(None, anchors))
            missed = [rule for rule in rules if link.fragment not in anchors[rule]]
            fits_some = 0 < len(missed) < len(rules)
            if fits_some and target in site.pages and link.fragment not in anchors[""]:
                message = (
                    f"'#{link.fragment}' is no anchor under the {' or '.join(missed)} slug rule"
                )
                yield page.problem_at(link, message, link.url)
