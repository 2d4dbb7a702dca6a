from collections.abc import Iterator

from doclint.analysis.code import is_snippet
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names, terms
from doclint.rules.base import Example, Rule

_PAGE = "# Fill\n\n## Prototype\n\n`Fill(dst, value)`\n\n## Example\n\n```cpp\n{}\n```"


def api_examples(page: Page, config: Config) -> list[tuple[int, int, int, bool]]:
    """Each Example section: its first and last line, its lines of code, and if it runs a kernel."""
    found = []
    sections = page.sections(heading_names(config.headings.example))
    for heading, span in sections if "api" in page.kinds and "host" not in page.kinds else ():
        fences = list(filter(is_snippet, page.fences_in(span)))
        code = "\n".join(fence.code for fence in fences)
        runs = terms(config.words.kernel).any_in(code) and terms(config.words.launch).any_in(code)
        lines = page.position(heading.start)[0], page.position(span.end - 1)[0]
        found.append((*lines, sum(fence.length for fence in fences), runs))
    return found


class ExampleStandard(Rule):
    """An API page has no Standard example.

    A Standard example defines a kernel and launches it, in 50 to 150 lines of code under the
    Example heading. A shorter one, or none, will do if the section links to a complete example.
    Nothing needs marking: the level is read from the code. Pages under `pages.host` are exempt.
    """

    name = "example-standard"
    clause = "DOC-COMP-01"
    opt_in = True
    why = "A lone call does not show the buffers, the synchronisation and the launch that it needs."
    remedy = "Show a whole kernel with its launch, or link to a sample that uses the API."
    blind_spot = "Whether the example covers the common combinations of parameters."
    facts = (api_examples,)
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE.format("Fill(sums, 0.0f);"),
        passing=_PAGE.format("__global__ void zero() { Fill(sums, 0.0f); }\nzero<<<8>>>();"),
        settings="limits.standard-min-lines = 2",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        least, most = site.config.limits.standard_min_lines, site.config.limits.standard_max_lines
        for page, sections in site.facts(api_examples):
            samples = [link.line for link, to in site.links[page.path] if site.is_sample(link, to)]
            for first, last, lines, runs in sections:
                linked = any(first <= line <= last for line in samples)
                if lines <= most and (linked or (runs and lines >= least)):
                    break
            else:
                message = (
                    f"the example has {lines} lines{'' if runs else ' and launches no kernel'}; a "
                    f"Standard one has {least} to {most} with a launch, or fewer and a sample link"
                )
                yield Problem(page.path, first, 1, message)
