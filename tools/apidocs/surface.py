"""The public names, and the page that each is on."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import EnumType
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from ascendkit import asc
from ascendkit.asc.catalog import APIS
from ascendkit.isa.declarations import Api
from tools.apidocs.prose import ContentError, Page

MODULES = {
    "asc": asc,
    "asc.adv": asc.adv,
    "asc.lib.host": asc.lib.host,
    "asc.lib.runtime": asc.lib.runtime,
    "asc.runtime.config": asc.runtime.config,
    "ascendkit": import_module("ascendkit"),
    **{name: import_module(f"ascendkit.{name}") for name in ("tiling", "blocks", "sparse")},
}
"""Each public module, under the name by which examples know it."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One name on a page."""

    name: str
    """As users write it: `asc.add`, `tiling.tune`, or `TQue.enque` for a method."""
    target: Any
    api: Api | None = None

    @property
    def short(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_constant(self) -> bool:
        return not callable(self.target)

    @property
    def is_enum(self) -> bool:
        return isinstance(self.target, EnumType)


def public_names() -> dict[str, Entry]:
    """Every exported name and every declared method."""
    found = {
        f"{prefix}.{name}": Entry(f"{prefix}.{name}", getattr(module, name))
        for prefix, module in MODULES.items()
        for name in module.__all__
        if not isinstance(getattr(module, name), ModuleType)
    }
    for api in APIS.values():
        name = f"asc.{api.name}"
        # Taken out and put back, so that a page keeps the order of the declarations.
        if found.pop(name, None) is None:
            name = ".".join(api.name.split(".")[-2:])
        found[name] = Entry(name, api.target, api)
    return found


def _reading_order(entry: Entry) -> int:
    """A class comes before its methods, and a function before its parameter structs."""
    return 2 if "Params" in entry.short else 0 if inspect.isclass(entry.target) else 1


def _inner(path: str) -> Entry:
    return Entry(path.rpartition(":")[2], resolve_name(path))


def place(pages: Sequence[Page], public: Mapping[str, Entry]) -> dict[str, list[Entry]]:
    """The entries of each page. Every public name must be on exactly one."""
    problems: list[str] = []
    placed: dict[str, list[Entry]] = {}
    for page in pages:
        listed = dict.fromkeys([*page.names, *page.meanings])
        problems += (
            f"{page.source}: {page.path} lists {name}, which is not public"
            for name in listed
            if name not in public
        )
        declared = (e for e in public.values() if e.api and e.api.page == page.path)
        entries = [public[name] for name in listed if name in public]
        entries += sorted((e for e in declared if e not in entries), key=_reading_order)
        placed[page.path] = [*entries, *map(_inner, page.inner)]
        if not entries:
            problems.append(f"{page.source}: no public name is on {page.path}")
    for name, entry in public.items():
        homes = [path for path, entries in placed.items() if entry in entries]
        if len(homes) > 1:
            problems.append(f"{name} is on more than one page: {', '.join(homes)}")
        elif entry.api and homes != [entry.api.page]:
            problems.append(f'{name} has no page: add [pages."{entry.api.page}"] to a group')
        elif not homes:
            problems.append(f"{name} has no page: add it to the `names` of one")
    if problems:
        raise ContentError(*problems)
    return placed
