"""The glossary: which page it is, its terms, and the abbreviations that it spells out."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from doclint.config.schema import Config
from doclint.fs.patterns import nfc
from doclint.index.site import Site
from doclint.markdown.page import Page

_USUAL_NAMES = ("glossary.md", "术语表.md")
_BETWEEN_ALIASES = re.compile(r"[/()（）,，]")
_SHORT = re.compile(r"[A-Z][A-Z0-9]{1,7}")
_LEADING_WORDS = re.compile(r"(?:[A-Za-z0-9]+[ -])*[A-Za-z0-9]+(?=\s*(?:[,.:;(，。：；（]|$))")
_ID = re.compile(r"""(?:\b(?:id|name)=["']|\{:? *#)([\w-]+)""")


class Abbreviation(NamedTuple):
    full_name: str
    fragment: str
    other_names: tuple[str, ...] = ()
    """Further ways to spell it out, which a page may use instead."""


def is_glossary(path: str, config: Config) -> bool:
    if config.glossary.page:
        return nfc(path) == config.glossary.page
    return posixpath.basename(path).lower() in _USUAL_NAMES


def glossary_rows(page: Page, config: Config) -> list[tuple[list[str], str, list[str]]]:
    """Each row's aliases, its meaning, and the ids in its first cell."""
    if not is_glossary(page.path, config):
        return []
    return [
        (
            list(filter(None, map(str.strip, _BETWEEN_ALIASES.split(page.plain(*row[0]))))),
            page.plain(*row[1]),
            _ID.findall(page.text, *row[0]),
        )
        for table in page.tables
        for row in table.rows[1:]
        if len(row) > 1
    ]


def glossary_pages(site: Site) -> list[str]:
    """There is more than one on a site in several languages."""
    return [path for path in site.pages if is_glossary(path, site.config)]


def glossary_terms(site: Site) -> set[str]:
    return {alias for _, rows in site.facts(glossary_rows) for row in rows for alias in row[0]}


def _spells_out(short: str, words: str) -> bool:
    """Whether the letters of `short` start `words` and occur in it in order."""
    letters = iter(words.upper())
    fits = words[0].upper() == short[0] and all(letter in letters for letter in short)
    return fits and len(short) < len(words) and len(words.split()) <= len(short) + 2


def _full_names(short: str, aliases: list[str], meaning: str) -> Iterator[str]:
    yield from (alias for alias in aliases if not _SHORT.fullmatch(alias) and short not in alias)
    leading = _LEADING_WORDS.match(meaning[:200])
    if leading and short not in leading[0] and _spells_out(short, leading[0]):
        yield leading[0]


def abbreviations(site: Site, path: str) -> dict[str, Abbreviation]:
    """Those to check, as the glossary at `path` has them. A full name may be unknown."""
    listed = site.config.glossary.abbreviations
    found = dict.fromkeys(listed, Abbreviation("", ""))
    for aliases, meaning, ids in site.pages[path].facts.get(glossary_rows.__name__, ()):
        for short in aliases:
            full_name, *others = [*_full_names(short, aliases, meaning)] or [""]
            if short in listed or (not listed and full_name and _SHORT.fullmatch(short)):
                fragment = next((name for name in ids if name.lower() == short.lower()), "")
                found[short] = Abbreviation(full_name, fragment, tuple(others))
    return found
