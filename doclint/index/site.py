"""The whole site: its records, where their links lead, its nav and its graph."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar

from doclint.config.load import Project
from doclint.config.schema import Config, NavEntry
from doclint.fs.patterns import matches
from doclint.fs.tree import INDEX_NAMES, FileTree, is_page
from doclint.index.record import Problem, Record, Reference
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.source.library import Library

if TYPE_CHECKING:
    import networkx

T = TypeVar("T")


class Site:
    def __init__(
        self,
        project: Project,
        tree: FileTree,
        files: list[str],
        pages: dict[str, Record],
        guests: dict[str, Record],
        read_library: Callable[[], Library],
    ) -> None:
        self.config = project.config
        self.mkdocs_nav = project.mkdocs_nav
        self.tree = tree
        self._read_library = read_library
        self.files = files
        """Every file in the site's folders."""
        self.pages = pages
        """The pages in the site's folders."""
        self.checked = pages | guests
        """Those, and the pages elsewhere that were named on the command line."""
        self.known = dict(self.checked)
        """Those, and the pages elsewhere whose anchors are needed."""
        self._anchors: dict[str, dict[str, frozenset[str]]] = {}
        self._shared: dict[Callable[[Site], Any], Any] = {}

    def shared(self, build: Callable[[Site], T]) -> T:
        """`build(self)`, worked out once for all the rules that ask."""
        if build not in self._shared:
            self._shared[build] = build(self)
        value: T = self._shared[build]
        return value

    @cached_property
    def library(self) -> Library:
        """What the headers under `[source]` declare. They are read only if a rule asks."""
        return self._read_library()

    def facts(self, fact: Callable[[Page, Config], T]) -> Iterator[tuple[Record, T]]:
        """Each page on which `fact` found something, with what it found."""
        name = fact.__name__
        return ((page, page.facts[name]) for page in self.pages.values() if name in page.facts)

    @cached_property
    def links(self) -> dict[str, list[tuple[Reference, str | None]]]:
        """For each checked page, its references with the file each leads to, if one does."""
        return {
            path: [(link, self._follow(path, link)) for link in page.references]
            for path, page in self.checked.items()
        }

    def _follow(self, source: str, link: Reference) -> str | None:
        if link.target in self.checked:
            return link.target
        if not link.target:
            return None
        found = self.tree.find(link.target)
        if found is None:
            found = next(filter(None, map(self.tree.find, self._as_address(source, link))), None)
        if found is None or found in self.checked or "image" in link.kind:
            return found
        return self.tree.index_of(found) or found

    def _as_address(self, source: str, link: Reference) -> Iterator[str]:
        """The files that a link may mean if it is an address on the built site."""
        targets = []
        if link.url.startswith("/"):
            path = f"/{link.target}/".removeprefix(f"/{self.config.site_path}/")
            targets = [f"{folder}/{path}" for folder in self.config.include]
        elif link.target.endswith(".html") and not self.config.mkdocs:
            targets = [link.target]
        if self.config.mkdocs and not is_page(link.target):
            # MkDocs serves a.md as a/, and leaves raw HTML and links without a suffix as written.
            targets.append(link.target)
            as_written = "html" in link.kind or "." not in posixpath.basename(link.target)
            if as_written and posixpath.basename(source) not in INDEX_NAMES:
                folder = posixpath.dirname(source)
                written = posixpath.relpath(f"/{link.target}", f"/{folder}")
                targets = [*targets[:-1], f"{posixpath.splitext(source)[0]}/{written}"]
        for target in map(posixpath.normpath, targets):
            yield from (target, target.removesuffix(".html") + ".md")

    def anchors(self, path: str) -> dict[str, frozenset[str]] | None:
        """A page's anchors by slug rule, or None if they are not known."""
        page = self.known.get(path)
        if page is None or not page.anchors:
            return None
        if path not in self._anchors:
            joined = page.anchors.items()
            self._anchors[path] = {rule: frozenset(names.split("\n")) for rule, names in joined}
        return self._anchors[path]

    def fragments(self) -> Iterator[tuple[Record, Reference, str, dict[str, frozenset[str]]]]:
        """Each link to a place on a page: its source, itself, its target and the anchors there."""
        for path, links in self.links.items():
            for link, target in links:
                if link.fragment and target and (anchors := self.anchors(target)):
                    yield self.checked[path], link, target, anchors

    @cached_property
    def read_in_two_places(self) -> set[str]:
        """Pages that a symlink or an include shows in another folder, where paths differ."""
        root = os.path.realpath(self.config.root)
        found = {file for page in self.checked.values() for file in page.includes.values()}
        guests = self.checked.keys() - self.pages.keys()
        links = self.tree.symlinks | {path for path in guests if os.path.islink(f"{root}/{path}")}
        for path in self.checked if links else ():
            if not links.isdisjoint(accumulate(path.split("/"), "{}/{}".format)):
                real = os.path.relpath(os.path.realpath(f"{root}/{path}"), root).replace(
                    os.sep, "/"
                )
                if posixpath.dirname(real) != posixpath.dirname(path):
                    found |= {path, real}
        return found

    def document_of(self, path: str | None) -> str:
        return self.pages[path].document if path in self.pages else ""

    @cached_property
    def _documents(self) -> set[str]:
        return {page.document for page in self.pages.values()}

    def has(self, document: str) -> bool:
        return document in self._documents

    def links_to(self, source: str, *targets: str | None) -> bool:
        return any(target and target in targets for _, target in self.links[source])

    def is_sample(self, link: Reference, target: str | None) -> bool:
        """Whether a link leads to a complete example, or to a page that includes one."""
        samples = self.config.samples
        if "image" in link.kind:
            return False
        if not link.target:
            by_url = matches(link.url, (*samples, *(f"**/{sample}" for sample in samples)))
            return by_url or terms(self.config.words.sample).any_in(link.text)
        return matches(link.target, samples) or (target in self.pages and self.shows_sample(target))

    def shows_sample(self, path: str) -> bool:
        return any(
            matches(file, self.config.samples) for file in self.pages[path].includes.values()
        )

    def reaches_sample(self, path: str) -> bool:
        return self.shows_sample(path) or any(self.is_sample(*link) for link in self.links[path])

    @cached_property
    def nav_pages(self) -> list[str]:
        return [path for path in map(self.tree.find, self.config.nav) if path in self.pages]

    @cached_property
    def nav(self) -> list[NavEntry]:
        """The entries of the nav pages, or else of mkdocs.yml, in reading order."""
        entries = [entry for path in self.nav_pages for entry in self.pages[path].nav]
        return entries or self.mkdocs_nav

    @cached_property
    def nav_order(self) -> dict[str, int]:
        """Each page in the nav, with the place of its first entry."""
        order: dict[str, int] = {}
        for entry in self.nav:
            if found := entry.target and self.tree.find(entry.target):
                page = found if found in self.pages else self.tree.index_of(found) or found
                order.setdefault(page, len(order))
        return order

    @cached_property
    def need_no_link(self) -> set[str]:
        """The home page, the nav's own pages, and those that are shown inside another."""
        included = {file for page in self.pages.values() for file in page.includes.values()}
        return {self.home or "", *self.nav_pages, *included}

    @cached_property
    def destinations(self) -> list[Record]:
        """The pages that a reader should be able to find."""
        exempt = self.need_no_link
        whole_site = self.config.mkdocs or not self.config.has_documents
        return [
            page
            for path, page in self.pages.items()
            if (page.document or whole_site)
            and not (page.unreadable or path in exempt or matches(path, self.config.pages.unlisted))
        ]

    @cached_property
    def home(self) -> str | None:
        if self.config.home:
            return self.tree.find(self.config.home)
        return next(filter(None, map(self.tree.index_of, self.config.include)), None)

    @cached_property
    def graph(self) -> networkx.DiGraph[str]:
        """Pages, with an edge wherever one links to another."""
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_nodes_from(self.pages)
        graph.add_edges_from(
            (path, target)
            for path in self.pages
            for _, target in self.links[path]
            if target != path and target in self.pages
        )
        return graph

    @cached_property
    def clicks(self) -> dict[str, int]:
        """How many links each reachable page is from home. A nav page is always one away."""
        import networkx

        starts = dict.fromkeys(self.nav_pages, 1)
        if self.home in self.pages:
            starts[self.home] = 0
        clicks: dict[str, int] = {}
        for start, first in starts.items():
            for page, more in networkx.single_source_shortest_path_length(
                self.graph, start
            ).items():
                clicks[page] = min(first + more, clicks.get(page, first + more))
        return clicks

    def problem(self, document: str, message: str, subject: str = "") -> Problem:
        """A problem with a whole document, placed at its first page."""
        pages = [page for page in self.pages.values() if page.document == document]
        pages = pages or [page for page in self.pages.values() if page.document]
        last = len(self.nav_order)
        first = min(
            pages or self.pages.values(),
            key=lambda page: (self.nav_order.get(page.path, last), page.path.count("/"), page.path),
        )
        return first.problem(message, subject)
