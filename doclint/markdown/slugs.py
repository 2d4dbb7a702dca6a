"""How each renderer turns a heading into an anchor. One that gets none yields ''."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from doclint.markdown.page import Page

_NOT_WORD = re.compile(r"[^\w\- ]")
_TAB = re.compile(r"""^[ >]*(?:===[!+]* +["'](.*)["']|/{3,} tab *\|(.*)) *$""", re.MULTILINE)
_TAG = re.compile("<[^<>]*>")
_PLUGIN_CALL = re.compile(r"^ *(?:::: *\w|\{%-?\s*include|\{!|\{\{ *[\w.]+\()", re.MULTILINE)
_NUMBERED = re.compile(r"(.*)_([0-9]+)")


def _kept_by_github(match: re.Match[str]) -> str:
    # Python's \w leaves out combining marks and variation selectors; GitHub keeps them.
    return match[0] if unicodedata.category(match[0]) in ("Mn", "Mc", "Me", "Pc") else ""


def _github(texts: Iterable[str]) -> Iterator[str]:
    repeats: dict[str, int] = {}
    for text in texts:
        slug = base = _NOT_WORD.sub(_kept_by_github, text.lower()).replace(" ", "-")
        while slug in repeats:
            repeats[base] += 1
            slug = f"{base}-{repeats[base]}"
        repeats[slug] = 0
        yield slug


def _ascend(page: Page) -> Iterator[str]:
    """The vendor's site keeps case and punctuation, and gives the title no id."""
    counts: dict[str, int] = {}
    for heading in page.headings:
        if heading.level == 1:
            yield ""
        else:
            base = "-".join(heading.text.split())
            count = counts[base] = counts.get(base, -1) + 1
            yield f"{base}-{count}" if count else base


def _python_markdown(page: Page, slugify: Callable[[str, str], str]) -> Iterator[str]:
    used = {heading.explicit_id for heading in page.headings}
    last: dict[str, str] = {}
    for heading in page.headings:
        if heading.explicit_id or heading.is_html:
            yield ""
            continue
        base = slugify(" ".join(heading.on_mkdocs.split()), page.dialect.separator)
        slug = last.get(base, base)
        while not slug or slug in used:
            numbered = _NUMBERED.fullmatch(slug)
            slug = f"{numbered[1]}_{int(numbered[2]) + 1}" if numbered else f"{slug}_1"
        used.add(slug)
        last[base] = slug
        yield slug


def _toc_unicode(text: str, separator: str) -> str:
    words = _NOT_WORD.sub("", text).strip().lower()
    return separator.join(re.split(rf"[\s{re.escape(separator)}]+", words))


def _toc(text: str, separator: str) -> str:
    in_ascii = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return _toc_unicode(in_ascii, separator)


def _pymdownx(text: str, separator: str) -> str:
    return _NOT_WORD.sub("", unicodedata.normalize("NFC", text)).replace(" ", separator)


def _pymdownx_lower(text: str, separator: str) -> str:
    return _pymdownx(text.lower(), separator)


SLUG_RULES: dict[str, Callable[[Page], Iterator[str]]] = {
    "github": lambda page: _github(heading.text for heading in page.headings),
    "ascend": _ascend,
    "mkdocs": lambda page: _python_markdown(page, _toc),
    "mkdocs-unicode": lambda page: _python_markdown(page, _toc_unicode),
    "pymdownx": lambda page: _python_markdown(page, _pymdownx),
    "pymdownx-lower": lambda page: _python_markdown(page, _pymdownx_lower),
}
"""Each gives one slug for each heading of a page."""


def _has_generated_anchors(page: Page) -> bool:
    """Whether the build adds parts, such as API docs or a template's output, that we can't see."""
    if not page.dialect.is_mkdocs:
        return False
    return any(not page.in_code(call.end() - 1) for call in _PLUGIN_CALL.finditer(page.text))


def _tab_ids(page: Page, rule: str) -> Iterator[str]:
    """The ids of content tabs. They have a slug function of their own, so each known one counts."""
    options = {
        name.rpartition(".")[2]
        for name in page.dialect.extensions
        if name.startswith(("pymdownx.tabbed.", "pymdownx.blocks.tab."))
    }
    if "slugify" not in options:
        return
    slugs = zip(page.headings, SLUG_RULES[rule](page), strict=True)
    ids = [heading.explicit_id or slug for heading, slug in slugs]
    seen, outer, done = Counter(ids), "", 0
    for tab in _TAB.finditer(page.text):
        if page.in_code(tab.end() - 1):
            continue
        # A heading inside an earlier tab is not this tab's own, unless this one is in there too.
        count = bisect_left(page.headings, (tab.start(),))
        for number in range(done, count):
            outer = outer if page.text[page.headings[number].start] == " " else ids[number]
        done = count
        owners = {outer, ids[count - 1]} if count and "combine_header_slug" in options else {""}
        title = _TAG.sub("", tab[1] or tab[2] or "").strip()
        titles = {each(title, "-") for each in (_toc, _toc_unicode, _pymdownx, _pymdownx_lower)}
        for name in {f"{owner}-{slug}" if owner else slug for owner in owners for slug in titles}:
            yield f"{name}_{seen[name]}" if seen[name] else name
            seen[name] += 1


def anchors_of(page: Page, rules: Iterable[str]) -> dict[str, set[str]]:
    """Explicit anchors under '' and slugs under their rule. Empty if only the build can tell."""
    if _has_generated_anchors(page):
        return {}
    anchors = {rule: set(SLUG_RULES[rule](page)) for rule in rules}
    for rule, names in anchors.items():
        names.update(_tab_ids(page, rule))
    if "github" in anchors and any(h.on_github != h.text for h in page.headings):
        # GitHub itself keeps `{#id}` and the space beside an image. Hosts that copy it may not.
        anchors["github"].update(_github(heading.on_github for heading in page.headings))
    return {"": page.anchors, **anchors}
