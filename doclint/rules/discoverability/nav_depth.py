import posixpath
from collections.abc import Iterator

from doclint.fs.tree import is_index, is_within
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class NavDepth(Rule):
    """An entry lies more than five levels deep in the nav.

    The nav is the nested lists of the pages under `nav`, or else the `nav` of `mkdocs.yml`. A top
    entry is at level 1. A site with neither is measured by its paths: the file and each folder
    below the site's folder count one level, starting from a document's folder where there is one.
    """

    name = "nav-depth"
    clause = "DOC-DISC-00"
    severity = "error"
    why = "Each level is one more guess at where a page may be, and a deep sidebar no longer fits."
    remedy = "Merge two levels, or move the entry up. `limits.nav-depth` sets the limit."
    blind_spot = "Whether the entries of one level are sorted along one dimension and well named."
    example = Example(
        "docs/contents.md",
        failing="- Guide\n    - Basics\n        - [Kernels](programming_guide/kernels.md)",
        passing="- Guide\n    - [Kernels](programming_guide/kernels.md)",
        settings='nav = ["docs/contents.md"]\nlimits.nav-depth = 2',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        limit = site.config.limits.nav_depth
        for path, line, column, depth, title, _ in site.nav:
            if depth > limit:
                message = f"'{title}' is at level {depth} of the nav; the limit is {limit}"
                yield Problem(path, line, column, message, title)
        for page in () if site.nav else site.pages.values():
            if (depth := _depth_by_path(site, page.path)) > limit:
                yield page.problem(
                    f"the page is at level {depth} by its path; the limit is {limit}"
                )


def _depth_by_path(site: Site, path: str) -> int:
    config = site.config
    tops = [*config.include, *config.documents.api]
    tops += [posixpath.dirname(f) for folders in vars(config.documents).values() for f in folders]
    top = max((top for top in tops if top and is_within(path, top)), key=len, default=".")
    depth = path.count("/") - (-1 if top == "." else top.count("/"))
    return depth - is_index(path)  # An index stands for its folder.
