"""Pieces of Markdown, and the links that the documentation principles ask of every page."""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from textwrap import indent

from ascendkit.asc.front_end import Python
from ascendkit.hardware.architectures import Architecture
from tools.apidocs.prose import ROOT, SITE

NOTICE = (
    "<!-- Written by `python -m tools.apidocs`. Edit the code or the content that it reads. -->"
)

_LINT = tomllib.loads((ROOT / "doclint.toml").read_text(encoding="utf-8"))
_GLOSSARY = _LINT["glossary"]["page"].removeprefix("docs/")
_NOT_PROSE = r"(?ms:^ *```.*?^ *```$)|(?m:^(?:#|\?{3}).*$)|<!--.*?-->|!?\[[^\]\n]*\]\([^)]*\)"
_CODE_LIKE = re.compile(
    rf"{_NOT_PROSE}|`[^`]+`|(\"[^\"]*\"|(?<![\w.])(?:asc(?:\.[a-z_]+)*\.\w+|--\w+|{'|'.join(SITE['jargon'])}"
    r"|[A-Za-z]\w*_\w+(?:\([^()]*\))?|(?:[A-Z][a-z]+\d?[A-Z]|T[A-Z][a-z])\w+(?:\.\w+)?)(?!\w))"
)


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def marked(text: str) -> str:
    """Text that was written for a terminal, with its names and strings in code font."""
    spelt = Python().spell(text)
    return _CODE_LIKE.sub(lambda match: f"`{match[1]}`" if match[1] else match[0], spelt)


def sentence(text: str) -> str:
    text = marked(text)
    return f"{text[0].upper()}{text[1:]}." if text else ""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table, or nothing if it has no rows."""
    lines = ["| " + " | ".join(" ".join(cell.split()) for cell in row) + " |" for row in rows]
    head = [f"| {' | '.join(header)} |", "|" + "---|" * len(header)]
    return "\n".join(head + lines) if lines else ""


def fence(language: str, text: str) -> str:
    return f"```{language}\n{text.strip(chr(10))}\n```"


def language_tabs(cpp: str, python: str) -> str:
    """Both in linked tabs, or else the one that there is."""
    if not (cpp and python):
        return cpp or python
    tabs = {"C++": cpp, "Python": python}
    return "\n\n".join(f'=== "{name}"\n\n{indent(text, "    ")}' for name, text in tabs.items())


def products(architecture: Architecture) -> str:
    return " and ".join(sorted(map(product, architecture.npu_tags)))


def product(tag: str) -> str:
    return str(_LINT["products"][tag][0])


def tagged(tags: Iterable[str], text: str) -> str:
    """Text that the product selector shows only for these npu tags. `finish` numbers them."""
    return f'<!-- npu="{",".join(tags)}" id -->\n{text}\n<!-- end id -->'


def _link_first_mentions(text: str, apis: Mapping[str, str]) -> str:
    links = {
        word: f"[{word} ({SITE['abbreviations'][word]})](/{_GLOSSARY}#{word.lower()})"
        for word in _LINT["glossary"]["abbreviations"]
    }
    subjects = {
        name: subject["page"].removeprefix("docs")
        for subject in _LINT["concepts"] + _LINT["topics"]
        for name in subject["names"]
    }
    words = rf"\b(?:({'|'.join(links)})|({'|'.join(subjects)})s?)\b"
    linked: set[str] = set()

    def link(match: re.Match[str]) -> str:
        name, abbreviation, subject = match.groups()
        key = apis.get(name) or abbreviation or subject
        if not key or key in linked:
            return match[0]
        linked.add(key)
        if abbreviation:
            return links[abbreviation]
        return f"[{match[0]}]({subjects[subject] if subject else key})"

    return re.sub(rf"{_NOT_PROSE}|`([^`]+)`|{words}", link, text)


def confusable_page(text: str) -> str:
    """The page that compares two terms which one paragraph of `text` names, if there are such."""
    prose = re.sub(r"(?ms)^ *```.*?^ *```$", "", text)
    for passage in re.split(r"\n\n|\n(?=[|-] )", prose):
        for group in _LINT["confusable"]:
            if sum(bool(re.search(rf"\b{name}\b", passage)) for name in group["names"]) > 1:
                return str(group["page"].removeprefix("docs"))
    return ""


def finish(path: str, blocks: Iterable[str], apis: Mapping[str, str]) -> str:
    """The text of the page at `path` below docs/, whose links so far start from the docs' root.

    `apis` has the link of each name that is to be linked at its first mention.
    """
    text = _link_first_mentions("\n\n".join([*filter(None, blocks), NOTICE]), apis)
    halves = count(2)  # An opening tag and its closing one get the same number.
    text = re.sub(r" id -->", lambda _: f" id{next(halves) // 2} -->", text)
    folder = posixpath.dirname(path)
    return re.sub(r"\]\(/([^)#]+)", lambda m: f"]({posixpath.relpath(m[1], folder)}", text) + "\n"
