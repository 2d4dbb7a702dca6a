"""How each renderer turns a heading into an anchor. One that gets none yields ''."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from doclint.page import Heading

_NOT_WORD = re.compile(r"[^\w\- ]")
_NUMBERED = re.compile(r"(.*)_([0-9]+)")


def _kept_by_github(match: re.Match[str]) -> str:
    # Python's \w leaves out combining marks and variation selectors; GitHub keeps them.
    return match[0] if unicodedata.category(match[0]) in ("Mn", "Mc", "Me", "Pc") else ""


def _github(headings: Sequence[Heading]) -> Iterator[str]:
    repeats: dict[str, int] = {}
    for heading in headings:
        slug = base = _NOT_WORD.sub(_kept_by_github, heading.text.lower()).replace(" ", "-")
        while slug in repeats:
            repeats[base] += 1
            slug = f"{base}-{repeats[base]}"
        repeats[slug] = 0
        yield slug


def _ascend(headings: Sequence[Heading]) -> Iterator[str]:
    """The vendor's site keeps case and punctuation, and gives the title no id."""
    counts: dict[str, int] = {}
    for heading in headings:
        if heading.level == 1:
            yield ""
        else:
            base = "-".join(heading.text.split())
            count = counts[base] = counts.get(base, -1) + 1
            yield f"{base}-{count}" if count else base


def _python_markdown(headings: Sequence[Heading], slugify: Callable[[str], str]) -> Iterator[str]:
    used = {heading.explicit_id for heading in headings}
    last: dict[str, str] = {}
    for heading in headings:
        if heading.explicit_id or heading.is_html:
            yield ""
            continue
        base = slugify(" ".join(heading.text.split()))
        slug = last.get(base, base)
        while not slug or slug in used:
            numbered = _NUMBERED.fullmatch(slug)
            slug = f"{numbered[1]}_{int(numbered[2]) + 1}" if numbered else f"{slug}_1"
        used.add(slug)
        last[base] = slug
        yield slug


def _toc_unicode(text: str) -> str:
    return re.sub(r"[-\s]+", "-", _NOT_WORD.sub("", text).strip().lower())


def _toc(text: str) -> str:
    return _toc_unicode(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())


def _pymdownx(text: str) -> str:
    return _NOT_WORD.sub("", unicodedata.normalize("NFC", text)).replace(" ", "-")


SLUG_RULES: dict[str, Callable[[Sequence[Heading]], Iterator[str]]] = {
    "github": _github,
    "ascend": _ascend,
    "mkdocs": lambda headings: _python_markdown(headings, _toc),
    "mkdocs-unicode": lambda headings: _python_markdown(headings, _toc_unicode),
    "pymdownx": lambda headings: _python_markdown(headings, _pymdownx),
    "pymdownx-lower": lambda headings: _python_markdown(headings, lambda t: _pymdownx(t.lower())),
}
