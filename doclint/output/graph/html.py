"""The graph as one HTML file that needs no network."""

import math
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from doclint.config.schema import DOCUMENT_TITLES
from doclint.output.graph.survey import Survey
from doclint.output.statistics import counts
from doclint.rules import all_rules

_LINK_RULES = {
    ("tutorial", "guide"): "link-l0",
    ("guide", "api"): "link-l1",
    ("guide", "practice"): "link-l2",
    ("guide", "migration"): "link-l3",
    ("practice", "api"): "link-l4",
    ("practice", "guide"): "link-l5",
    ("practice", "migration"): "link-l6",
    ("api", "guide"): "link-l7",
    ("api", "migration"): "link-l8",
}


def _matrix(survey: Survey, documents: list[str]) -> dict[tuple[str, str], dict[str, Any]]:
    findings = Counter(finding.rule for finding in survey.findings)
    most = math.log(2 + max(survey.matrix.values(), default=0))
    cells = {}
    for pair in ((source, target) for source in documents for target in documents):
        links, rule = survey.matrix[pair], _LINK_RULES.get(pair, "")
        shade = round(math.log(1 + links) / most, 2)
        cells[pair] = {"links": links, "rule": rule, "missing": findings[rule], "shade": shade}
    return cells


def _explorer_data(survey: Survey, pages: list[dict[str, Any]]) -> dict[str, Any]:
    """Pages refer to each other by number, which keeps a large site's report small."""
    others = sorted({finding.path for finding in survey.findings} - survey.site.pages.keys())
    number = {path: index for index, path in enumerate([*survey.site.pages, *others])}
    return {
        "pages": [*pages, *({"path": path, "title": "", "document": None} for path in others)],
        "links": [(number[a], number[b], count) for (a, b), count in survey.links.items()],
        "findings": [
            (number[f.path], f.line, f.severity, f.clause, f.rule, f.message)
            for f in survey.findings
        ],
    }


def render(survey: Survey) -> str:
    pages = survey.pages()
    sizes = Counter(page["document"] for page in pages)
    titles = {name: title for name, title in DOCUMENT_TITLES.items() if sizes[name]}
    if sizes[""]:
        titles[""] = "Other pages" if titles else "All pages"
    rows = counts(survey.findings)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("report.html").render(
        name=survey.site.config.root.name,
        titles=titles,
        sizes=sizes,
        pages=len(pages),
        links=survey.links.total(),
        orphans=sum(page["orphan"] for page in pages),
        errors=sum(row.errors for row in rows),
        warnings=sum(row.warnings for row in rows),
        matrix=_matrix(survey, list(titles)),
        clauses=[(clause, list(own)) for clause, own in groupby(rows, lambda row: row.clause)],
        most=max((row.errors + row.warnings for row in rows), default=1),
        left_out=survey.left_out,
        elsewhere=sum(finding.path not in survey.site.pages for finding in survey.findings),
        rules=all_rules(),
        data=_explorer_data(survey, pages) | {"titles": titles},
    )
