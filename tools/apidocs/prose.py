"""The written part of the reference: what `content/*.toml` says about each page."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name("content")


class ContentError(Exception):
    """The content does not match the code. Each argument is one thing to put right."""

    def __str__(self) -> str:
        lines = (f"- {problem}" for problem in self.args)
        return "\n".join(["The API Reference needs work in tools/apidocs/content/:", *lines])


@dataclass
class Page:
    """One page's keys. `content/README.md` explains them."""

    path: str
    group: str
    source: str
    guide: str
    sample: str = ""
    title: str = ""
    summary: str = ""
    notes: str = ""
    names: Sequence[str] = ()
    inner: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)
    in_cpp: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    forms: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    common_parameters: Mapping[str, str] = field(default_factory=dict)
    diagrams: Sequence[str] = ()
    folded_diagrams: Sequence[str] = ()
    features: Sequence[str] = ()
    types: str = ""
    constraints: Sequence[str] = ()
    on_host: bool = False
    values_only: bool = False
    # The example.
    about: str = ""
    staged: bool = False
    imports: str = ""
    helpers: str = ""
    options: str = ""
    body: str = ""
    cpp: str = ""
    program: str = ""
    cpp_helpers: str = ""
    cpp_kind: str = "__vector__"
    not_shown: Sequence[str] = ()
    setup: str = ""
    part: str = ""
    cores: int | str = 1
    expect: str = ""
    tolerance: float = 0
    show: str = ""
    after: str = ""
    pieces: Mapping[str, str] = field(default_factory=dict)


def _read(name: str) -> dict[str, Any]:
    try:
        return tomllib.loads((FOLDER / name).read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise ContentError(f"{name}: {error}") from None


def _merged(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    tables = {
        key: _merged(base[key], value)
        for key, value in own.items()
        if isinstance(value, dict) and key in base
    }
    return {**base, **own, **tables}


def _one_key_each(table: Mapping[str, str]) -> dict[str, str]:
    return {key: text for keys, text in table.items() for key in keys.split()}


def _pages_of(source: str) -> list[Page]:
    group = _read(source)
    if "extends" in group:
        group = _merged(_read(group["extends"]), group)
    common = _one_key_each(group.get("parameters", {}))
    pages = []
    for path, own in group["pages"].items():
        family = group["families"][own.pop("like")] if "like" in own else {}
        keys = _merged(_merged(group.get("defaults", {}), family), own)
        if unknown := keys.keys() - {key.name for key in fields(Page)}:
            raise ContentError(f"{source}: {path} has unknown keys: {', '.join(sorted(unknown))}")
        keys["parameters"] = _one_key_each(keys.get("parameters", {}))
        keys["meanings"] = _one_key_each(keys.get("meanings", {}))
        pages.append(Page(path, group["title"], source, common_parameters=common, **keys))
    return pages


SITE = _read("site.toml")
"""The order of the groups, the diagrams' captions, and the prose of the overview pages."""


def load_pages() -> list[Page]:
    """Every page, in the order of the nav."""
    return [page for source in SITE["groups"] for page in _pages_of(source)]
