import posixpath
import re
from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule
from doclint.source.library import Library, is_public, remembered

_END = re.compile(r"\.(?:h|hpp)(?![A-Za-z0-9_]|\.[a-z])")
_START = re.compile(r"[A-Za-z0-9_./\\*${}:-]*\Z")
_PLAIN = re.compile(r"\w[\w-]*(?:/[\w-]+)*\.\w+")


def header_paths(page: Page, config: Config) -> dict[str, tuple[int, int]]:
    """Where the page first names each header, in its text or its code."""
    found: dict[str, tuple[int, int]] = {}
    if not config.source.headers or (config.has_documents and not page.document):
        return found
    for end in _END.finditer(page.text):
        start = _START.search(page.text, max(end.start() - 150, 0), end.start())
        at = start.start() if start else end.start()
        path = page.text[at : end.end()].replace("\\", "")
        if _PLAIN.fullmatch(path) and "xxx" not in path.lower() and not page.link_at(at):
            found.setdefault(path, page.position(at))
    return found


class SourceHeader(Rule):
    """A page names a header that does not exist.

    A path counts if it starts with a folder of the headers, or if an API page gives it and a header
    has nearly that name. Any other may be the reader's own.
    """

    name = "source-header"
    clause = "DOC-COMP-00"
    why = "An `#include` of it stops the build."
    remedy = "Correct the path, or list it under `source.external`."
    blind_spot = "Whether that header declares the API, and paths that exist only once installed."
    facts = (header_paths,)
    example = Example(
        "docs/api/Fill.md",
        failing='Include `"vector/fil.h"`.',
        passing='Include `"vector/fill.h"`.',
        settings='source.headers = ["include"]',
        others=(("include/vector/fill.h", "void Fill();"),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for page, paths in site.facts(header_paths):
            library, folders = site.library, site.shared(_top_folders)
            for path, place in paths.items():
                name = posixpath.basename(path)
                namesakes = library.paths_by_name.get(name, [])
                if any(
                    f"/{file}".endswith(f"/{path}") for file in namesakes
                ) or library.is_external(path):
                    continue
                is_ours = "/" in path and path.partition("/")[0] in folders
                if not is_ours and (namesakes or page.document != "api"):
                    continue
                close = _header_like(library, name, 0.85 if is_ours else 0.9)
                if is_ours or close:
                    hint = f"; did you mean '{close}'?" if close else ""
                    yield Problem(page.path, *place, f"there is no header '{path}'{hint}", path)


def _top_folders(site: Site) -> set[str]:
    """Those with which the path of a public header may start."""
    return {name for root in site.config.source.headers for name in site.tree.listing(root)}


@remembered
def _header_like(library: Library, name: str, likeness: float) -> str | None:
    close = library.near_files.nearest(name, likeness)
    paths = library.paths_by_name.get(close or "", [])
    return max(paths, key=lambda path: is_public(path, library.settings), default=None)
