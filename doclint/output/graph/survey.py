"""What the graph's report and its exports show."""

from collections import Counter
from typing import Any

import networkx

from doclint.index.record import Finding
from doclint.index.site import Site


class Survey:
    def __init__(self, site: Site, findings: list[Finding], left_out: set[str]) -> None:
        self.site = site
        self.findings = findings
        self.left_out = sorted(left_out)
        """The rules that the command line kept from running."""
        self.links = Counter(
            (path, target)
            for path in site.pages
            for _, target in site.links[path]
            if target and target != path and target in site.pages
        )
        """How often each page links to each other."""
        self.matrix = Counter[tuple[str, str]]()
        """The same, by document. The pages in none are under ''."""
        for (source, target), times in self.links.items():
            self.matrix[site.document_of(source), site.document_of(target)] += times

    def orphans(self) -> list[str]:
        """The pages that nothing but the nav links to."""
        site = self.site
        content = networkx.restricted_view(site.graph, site.nav_pages, [])
        return [p for p in site.pages if p not in site.need_no_link and not content.in_degree(p)]

    def pages(self) -> list[dict[str, Any]]:
        site, orphans = self.site, set(self.orphans())
        tally = Counter((finding.path, finding.severity) for finding in self.findings)
        return [
            {
                "path": path,
                "title": page.title,
                "document": page.document,
                "in_nav": path in site.nav_order,
                "orphan": path in orphans,
                "clicks": site.clicks.get(path),
                "errors": tally[path, "error"],
                "warnings": tally[path, "warning"],
            }
            for path, page in site.pages.items()
        ]
