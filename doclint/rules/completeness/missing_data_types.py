from collections.abc import Iterator

from doclint.analysis.products import support_lines, tags_of, values_named
from doclint.analysis.sections import missing_section
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names
from doclint.rules.base import Example, Rule

_PAGE = """# Fill

- Ascend 950PR: supported
- Kirin X90: supported

## Data Types

- Ascend 950PR takes half and float."""


class MissingDataTypes(Rule):
    """An API page does not give the data types for each product that supports it.

    A Data Types section that names no product holds for all. Once it names or tags one, it must
    cover every product that a support line calls supported. Pages under `pages.host` are exempt.
    """

    name = "missing-data-types"
    clause = "DOC-COMP-00"
    opt_in = True
    why = "The reader finds out from a compiler's error which types their product takes."
    remedy = "List the types for each supported product, or say that the API takes no typed data."
    blind_spot = "Types that a list leaves out, and types given only in the parameter table."
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE,
        passing=f"{_PAGE}\n- Kirin X90 takes half.",
        settings='pages.api = ["docs/api/Fill.md"]',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if "api" not in page.kinds or "host" in page.kinds:
            return
        yield from missing_section(page, config.headings.data_types, "Data Types")
        sections = list(page.sections(heading_names(config.headings.data_types)))
        covered: set[str] = set()
        for _, (start, end) in sections:
            covered |= values_named(page.plain(start, end), config)
            pairs = tags_of(page).pairs
            covered.update(
                v for pair in pairs if start <= pair.opener.start < end for v in pair.values
            )
        lines = support_lines(page, config)
        supported = {value for line in lines if line.supported for value in line.values}
        for value in sorted(supported - covered) if covered else ():
            message = f"no data types are given for the supported product '{value}'"
            yield problem(page, sections[0][0].start, message, value)
