"""From a page's bytes to its record: all the work that is done once for each version of a page."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from doclint.config.schema import Config, NavEntry
from doclint.fs.patterns import matches, nfc
from doclint.fs.textfile import decode, with_lf
from doclint.index import directives
from doclint.index.record import Record, Reference
from doclint.index.urls import destination
from doclint.markdown import snippets
from doclint.markdown.page import PLAIN, Include, Link, Page, Span
from doclint.markdown.parse import TooDeepError, parse_page
from doclint.markdown.slugs import anchors_of
from doclint.markdown.terms import heading_names, terms, word_count
from doclint.rules.base import Fact, Rule

_ENUMERATION = re.compile(r"\s*(?:enum\b|class \w+\([\w.]*Enum\))")
_POINTER_WORDS = 10


def _expand(text: str, config: Config) -> tuple[str, list[tuple[int, bool]], list[Include]]:
    """The text with its `--8<--` includes in place, where each line came from, and the includes."""
    folders = config.snippet_folders
    lines: list[str] = []
    origins: list[tuple[int, bool]] = []
    found: list[Include] = []

    def add(source: str, indent: str, at: int, within: tuple[str, ...]) -> None:
        specs = dict(snippets.includes(source))
        for number, line in enumerate(source.split("\n")):
            spec, origin = specs.get(number, ""), at or number + 1
            if not spec or spec in within or "://" in spec or len(lines) > config.limits.page_bytes:
                lines.append(indent + line)
                origins.append((origin, bool(at)))
                continue
            file = snippets.locate(spec, folders)
            path = Path(os.path.relpath(file, config.root)).as_posix() if file else ""
            try:
                included = snippets.resolve(spec, folders).text.removesuffix("\n")
                found.append(Include(origin, spec, path, ""))
            except snippets.SnippetError as error:
                included = "..."
                found.append(Include(origin, spec, path, str(error)))
            add(included, indent + line[: -len(line.lstrip())], origin, (*within, spec))

    add(text, "", 0, ())
    return "\n".join(lines), [*origins, origins[-1]], found


def _describes_a_call(page: Page, config: Config) -> bool:
    """It has a prototype, and is neither an enumeration nor a pointer to another API's page."""
    prototypes = [span for _, span in page.sections(heading_names(config.headings.prototype))]
    code = [fence.code for span in prototypes for fence in page.fences_in(span)]
    if not prototypes or (code and all(map(_ENUMERATION.match, code))):
        return False
    last = page.headings[-1]
    rest = Span(last.end, len(page.text))
    links = page.links_in(rest)
    if last.start < prototypes[-1].end or len(links) != 1 or page.fences_in(rest):
        return True
    # A pointer may list its own parameters, but has no other section before its last.
    parameters = heading_names(config.headings.parameters)
    between = page.headings_in(Span(prototypes[-1].end, last.start))
    if parameters.fullmatch(last.text) or not all(parameters.fullmatch(h.text) for h in between):
        return True
    is_own_section = heading_names((*config.headings.example, *config.headings.constraints))
    if is_own_section.fullmatch(last.text) or word_count(page.plain(*rest)) > _POINTER_WORDS:
        return True
    return config.document_of(destination(links[0].url, page.path, config)[0]) != "api"


def _kinds(page: Page, config: Config) -> frozenset[str]:
    patterns, title = config.pages, page.title.text
    kinds = directives.declared_kinds(page)
    kinds |= {k for k in directives.PAGE_KINDS if matches(page.path, getattr(patterns, k))}
    if (
        page.document == "api"
        and _describes_a_call(page, config)
        and not matches(page.path, patterns.not_api)
    ):
        kinds.add("api")
    ends = [span.end for _, span in terms(config.words.overview).find(title)]
    if page.document and len(title) in ends:
        kinds.add("overview")
    if page.document == "guide" and terms(config.words.paradigm).any_in(title):
        kinds.add("paradigm")
    kernel = terms(config.words.kernel)
    if page.document == "practice" and any(kernel.any_in(fence.code) for fence in page.fences):
        kinds.add("case")
    return frozenset(kinds)


def _reference(page: Page, link: Link, config: Config) -> Reference:
    start, end = link.written
    written = None if page.is_included(start) else (*page.position(start), page.text[start:end])
    return Reference(
        *page.position(link.start),
        page.passage(link.start).start,
        link.kind,
        link.text,
        link.url,
        *destination(link.url, page.path, config),
        written,
    )


def _nav(page: Page, config: Config) -> Iterator[NavEntry]:
    for start, end, kind, depth in page.blocks:
        if kind == "item":
            links = page.links_in(Span(start, end))
            target = destination(links[0].url, page.path, config)[0] if links else ""
            title = links[0].text if links else page.plain(start, end)
            yield NavEntry(page.path, *page.position(start), depth, title, target)


def _load_page(path: str, text: str, config: Config) -> Page:
    text, origins, includes = with_lf(text), None, list[Include]()
    if config.snippet_folders and "8<" in text:
        text, origins, includes = _expand(text, config)
    page = parse_page(text, config.dialect if config.is_built_by_mkdocs(path) else PLAIN)
    page.path, page.origins, page.includes = path, origins, includes
    page.document = config.document_of(path)
    page.kinds = _kinds(page, config)
    return page


@cache
def _page_work(rules: tuple[Rule, ...]) -> tuple[list[Rule], set[Fact]]:
    """The rules that check single pages, and the facts that the others need."""
    checks = [rule for rule in rules if type(rule).check_page is not Rule.check_page]
    return checks, {fact for rule in rules for fact in rule.facts}


def read_page(path: str, data: bytes, config: Config, rules: tuple[Rule, ...]) -> Record:
    try:
        page = _load_page(path, decode(data)[0], config)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        reason = f"it is not valid {error.encoding.upper()}; save it as UTF-8"
        return Record.of_unreadable(path, config.document_of(path), line, reason)
    except TooDeepError as error:
        return Record.of_unreadable(path, config.document_of(path), error.line, str(error))
    on_the_host = config.mkdocs and not page.dialect.is_mkdocs
    anchors = anchors_of(page, ["github"] if on_the_host else config.slug)
    checks, facts = _page_work(rules)
    return Record(
        path=path,
        document=page.document,
        kinds=page.kinds,
        title=page.title.text,
        title_line=page.position(page.title.start)[0],
        anchors={rule: nfc("\n".join(names)) for rule, names in anchors.items()},
        references=[_reference(page, link, config) for link in page.links],
        nav=list(_nav(page, config)) if nfc(path) in config.nav else [],
        suppressions=directives.suppressions(page),
        problems={r.name: found for r in checks if (found := list(r.check_page(page, config)))},
        facts={fact.__name__: value for fact in facts if (value := fact(page, config))},
        includes={include.spec: include.path for include in page.includes},
    )
