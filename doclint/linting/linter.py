"""One run: index the site, apply the rules, and keep the findings that were asked for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from doclint.config.load import Project
from doclint.fs.patterns import matches
from doclint.fs.tree import FileTree, is_page, is_within
from doclint.index.directives import MALFORMED, not_understood
from doclint.index.record import Finding, Problem, Record, Suppression
from doclint.index.site import Site
from doclint.linting.loader import Loader
from doclint.rules import all_rules
from doclint.rules.selection import Selection, rules_named, unknown_rule

_UNUSED = "unused-suppression"


class Linter:
    """The whole site is always indexed; `paths` only narrow what is reported."""

    def __init__(
        self, project: Project, selection: Selection, paths: Sequence[Path], *, use_cache: bool
    ) -> None:
        self._project = project
        self._selection = selection
        self.config = config = project.config
        names = frozenset(rule.name for rule in selection.rules)
        self.loader = Loader(config, names, use_cache=use_cache)
        self._tree = tree = FileTree(config.root)
        self._named = [tree.relative(path) for path in paths]
        self._files = sorted({file for top in config.include for file in self._files_in(top)})
        outside = [p for p in self._named if not any(is_within(p, top) for top in config.include)]
        self._guests = {file for path in outside for file in self._files_in(path) if is_page(file)}
        self._guests.update(p for p in self._named if is_page(p) and p in self._files_in(p))
        self._guests.difference_update(self._files)

    def _files_in(self, path: str) -> list[str]:
        if os.path.isdir(self.config.root / path):
            return list(self._tree.walk(path, self.config.exclude))
        exists = os.path.lexists(self.config.root / path)
        return [path] if exists and not matches(path, self.config.exclude) else []

    def index(self) -> Site:
        tree, load = self._tree, self.loader.load
        pages, guests = load(filter(is_page, self._files)), load(self._guests)
        for path, fault in tree.faults.items():
            guests[path] = Record.of_unreadable(path, "", 1, fault)
        site = Site(self._project, tree, self._files, pages, guests)
        aimed_at = {
            target
            for links in site.links.values()
            for link, target in links
            if link.fragment and target and target not in site.checked and is_page(target)
        }
        site.known |= load(aimed_at)
        return site

    def covers(self, path: str) -> bool:
        """Whether findings in this file are reported."""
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
        return self.covers(path) and rule not in self._selection.skipped

    def findings(self, site: Site) -> list[Finding]:
        used: set[tuple[str, Suppression]] = set()
        found = [
            finding
            for name, problem in self._problems(site)
            if (finding := self._finding(site, name, problem, used))
        ]
        for problem in list(self._unused(site, used)):
            if finding := self._finding(site, _UNUSED, problem, used):
                found.append(finding)
        return sorted(set(found))

    def _problems(self, site: Site) -> Iterator[tuple[str, Problem]]:
        for page in site.checked.values():
            for name, problems in page.problems.items():
                yield from ((name, problem) for problem in problems)
        for rule in self._selection.rules:
            yield from ((rule.name, problem) for problem in rule.check_site(site))

    def _finding(
        self, site: Site, name: str, problem: Problem, used: set[tuple[str, Suppression]]
    ) -> Finding | None:
        path, line, column, message, subject, edits = problem
        level = self._selection.level(name, path)
        if level == "off" or not self.covers(path):
            return None
        for suppression in site.checked[path].suppressions if path in site.checked else ():
            selector = suppression.selector
            named = selector == name if name == _UNUSED else name in rules_named(selector)
            if named and suppression.first <= line <= suppression.last:
                used.add((path, suppression))
                return None
        clause = all_rules()[name].clause
        return Finding(path, line, column, name, clause, level, message, subject, edits)

    def _unused(self, site: Site, used: set[tuple[str, Suppression]]) -> Iterator[Problem]:
        for path, page in site.checked.items():
            for suppression in page.suppressions:
                line, column, selector, _, _ = suppression
                names = rules_named(selector)
                if selector.startswith(MALFORMED):
                    message = not_understood(selector)
                elif not names:
                    message = unknown_rule(selector)
                elif (path, suppression) in used or not self._selection.could_tell(names, path):
                    continue
                else:
                    message = f"nothing here for '{selector}' to suppress"
                yield Problem(path, line, column, message, selector)
