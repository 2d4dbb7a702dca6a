"""One run: index the site, apply the rules, and keep the findings that were asked for."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from doclint.config.load import Project, moved
from doclint.fs.patterns import matches
from doclint.fs.tree import FileTree, is_page, is_within
from doclint.index.cache import Cache
from doclint.index.directives import MALFORMED, not_understood
from doclint.index.record import Finding, Problem, Record, Suppression
from doclint.index.site import Site
from doclint.linting.headers import Headers
from doclint.linting.loader import Loader
from doclint.rules import all_rules
from doclint.rules.selection import Selection, rules_named, unknown_rule

_UNUSED = "unused-suppression"
_ANCHOR = "broken-anchor"


class Linter:
    """The whole site is always indexed; `paths` only narrow what is reported."""

    def __init__(
        self,
        project: Project,
        selection: Selection,
        paths: Sequence[Path],
        cache: Cache,
        *,
        narrow: bool = True,
    ) -> None:
        self._project = project
        self.selection = selection
        self.config = config = project.config
        self._cache = cache
        self._narrow = narrow
        self._headers = Headers(config.source, cache.folder)
        self.loader = Loader(config, cache)
        self._tree = tree = FileTree(config.root)
        self._named = [tree.relative(path) for path in paths]
        self._files = sorted({file for top in config.include for file in self._files_in(top)})
        outside = [p for p in self._named if not any(is_within(p, top) for top in config.include)]
        self._guests = {file for path in outside for file in self._files_in(path) if is_page(file)}
        self._guests.update(p for p in self._named if is_page(p) and p in self._files_in(p))
        self._guests.difference_update(self._files)

    def _files_in(self, path: str) -> list[str]:
        if os.path.isdir(self.config.root / path):
            return list(self._tree.walk(path, self.config.exclude, gitignore=self.config.gitignore))
        exists = os.path.lexists(self.config.root / path)
        return [path] if exists and not matches(path, self.config.exclude) else []

    def index(self) -> Site:
        tree, load = self._tree, self.loader.load
        pages, guests = load(filter(is_page, self._files)), load(self._guests)
        for path, fault in tree.faults.items():
            guests[path] = Record.of_unreadable(path, "", 1, fault)
        site = Site(
            self._project,
            tree,
            self._files,
            pages,
            guests,
            partial(self._headers.library, self.config),
        )
        aimed_at = {
            target
            for links in site.links.values()
            for link, target in links
            if link.fragment and target and target not in site.checked and is_page(target)
        }
        site.known |= load(aimed_at)
        return site

    def save(self) -> None:
        """Keep what was read for the next run."""
        self.loader.save()
        self._headers.save()

    def at(self, root: Path) -> "Linter":
        """The same run, with today's settings, on another state of the project."""
        paths = [root / path for path in self._named]
        other = Linter(
            moved(self._project, root), self.selection, paths, self._cache, narrow=self._narrow
        )
        other._headers = self._headers
        return other

    def covers(self, path: str) -> bool:
        """Whether findings in this file are reported."""
        return not self._narrow or self.names(path)

    def names(self, path: str) -> bool:
        """Whether the file is among the paths that were named, or none was."""
        named = self._named
        if not named or any(is_within(path, scope) for scope in named):
            return True
        whole_site = any(is_within(top, scope) for scope in named for top in self.config.include)
        return whole_site and path.endswith((".yml", ".yaml"))

    def looks_for(self, path: str, rule: str) -> bool:
        """Whether this run would have reported the rule here, if the settings allow it."""
        in_site = any(is_within(path, top) for top in self.config.include)
        if is_page(path) and not (in_site or self._named):
            return not os.path.lexists(self.config.root / path)  # It is read only when named.
        return self.covers(path) and rule not in self.selection.skipped

    def findings(self, site: Site) -> list[Finding]:
        used: set[tuple[str, Suppression]] = set()
        found = [
            finding
            for name, problem in self._wanted(site)
            if (finding := self._finding(site, name, problem, used))
        ]
        for problem in list(self._unused(site, used)):
            if self.covers(problem.path) and (
                finding := self._finding(site, _UNUSED, problem, used)
            ):
                found.append(finding)
        return sorted(set(found))

    def _wanted(self, site: Site) -> Iterator[tuple[str, Problem]]:
        """Those of the pages that are reported on, and links that miss a named page's anchors."""
        named = set(self._named)
        inbound = {
            (path, link.line, link.column)
            for path, links in (site.links.items() if named else ())
            for link, target in links
            if target in named
        }
        for name, problem in self._problems(site):
            if self.covers(problem.path):
                yield name, problem
            elif name == _ANCHOR and problem[:3] in inbound:
                yield name, problem._replace(edits=())  # Only the named pages may be changed.

    def _problems(self, site: Site) -> Iterator[tuple[str, Problem]]:
        for page in site.checked.values():
            for name, problems in page.problems.items():
                yield from ((name, problem) for problem in problems)
        for rule in self.selection.rules:
            yield from ((rule.name, problem) for problem in rule.check_site(site))

    def _finding(
        self, site: Site, name: str, problem: Problem, used: set[tuple[str, Suppression]]
    ) -> Finding | None:
        path, line, column, message, subject, edits = problem
        level = self.selection.level(name, path)
        if level == "off":
            return None
        for suppression in site.checked[path].suppressions if path in site.checked else ():
            selector = suppression.selector
            named = selector == name if name == _UNUSED else name in rules_named(selector)
            if named and suppression.first <= line <= suppression.last:
                used.add((path, suppression))
                return None
        rule = all_rules()[name]
        if edits and rule.fix_writes_links and path in site.read_in_two_places:
            edits = ()
        return Finding(path, line, column, name, rule.clause, level, message, subject, edits)

    def _unused(self, site: Site, used: set[tuple[str, Suppression]]) -> Iterator[Problem]:
        for path, page in site.checked.items():
            for suppression in page.suppressions:
                line, column, selector, _, _ = suppression
                names = rules_named(selector)
                if selector.startswith(MALFORMED):
                    message = not_understood(selector)
                elif not names:
                    message = unknown_rule(selector)
                elif (path, suppression) in used or not self.selection.could_tell(names, path):
                    continue
                else:
                    message = f"nothing here for '{selector}' to suppress"
                yield Problem(path, line, column, message, selector)
