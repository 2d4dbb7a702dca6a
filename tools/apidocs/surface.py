"""The public names of both languages, and the page that each is on."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import EnumType
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from ascendkit import asc
from ascendkit.asc.catalog import APIS
from ascendkit.isa.declarations import Api
from tools.apidocs import signatures
from tools.apidocs.cpp_forms import Form, declared_forms, enumerations, written_forms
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
    """As Python writes it: `asc.add` or `TQue.enque`. Otherwise its declaration's name."""
    target: Any
    api: Api | None = None
    cpp: tuple[Form, ...] = ()
    in_python: bool = True
    is_group: bool = False
    """Whether it stands for several C++ names, under a title and one description."""

    @property
    def short(self) -> str:
        return re.split(r"\.|::", self.name)[-1]

    @property
    def cpp_names(self) -> list[str]:
        """What C++ calls it. A class's methods are not names of the class."""
        has_class = any(form.is_class for form in self.cpp)
        forms = (form for form in self.cpp if not (has_class and form.owner))
        return list(dict.fromkeys(form.qualified for form in forms))

    @property
    def names(self) -> list[str]:
        """Its spellings, those of C++ first."""
        return list(dict.fromkeys([*self.cpp_names, *[self.name] * self.in_python]))

    @property
    def label(self) -> str:
        """Its name where there is room for only one, on its own page."""
        return self.short if self.in_python else self.cpp_names[0].rpartition("::")[2]

    @property
    def is_constant(self) -> bool:
        return self.in_python and not callable(self.target)

    @property
    def is_enum(self) -> bool:
        return isinstance(self.target, EnumType)


def plain(name: str) -> str:
    """What the two languages' spellings of a name have in common."""
    return name.replace("_", "").lower()


def _written(name: str) -> list[Form]:
    """What a hand-written header defines under this name, with a class's methods."""
    forms = written_forms().get(name, [])
    classes = {form.name for form in forms if form.is_class}
    return forms + [f for each in written_forms().values() for f in each if f.owner in classes]


def _class_forms(name: str, cls: type) -> Iterator[Form]:
    methods = {id(function) for _, _, function in signatures.members(cls)}
    methods -= {id(api.target) for api in APIS.values()}
    named = [key for key in written_forms() if key.rpartition("::")[2] == name]
    heads = [form for key in named for form in _written(key)]
    yield from heads
    for target, form in declared_forms():
        if (form.is_struct and plain(form.name) == plain(name)) or (
            heads and id(target) in methods
        ):
            yield form


def _written_function(entry: Entry) -> Iterator[Form]:
    owner = entry.name.split(".")[-2] if entry.name[0].isupper() else ""
    for forms in written_forms().values():
        for form in forms:
            is_owned = owner in form.owner if owner else not form.owner
            if is_owned and form.namespace == "AscendC" and plain(form.name) == plain(entry.short):
                yield form


def _with_cpp(entry: Entry) -> Entry:
    if entry.is_constant or not (entry.api or entry.name.startswith("asc.")):
        return entry
    forms = [
        form for target, form in (*declared_forms(), *enumerations()) if target is entry.target
    ]
    if inspect.isclass(entry.target) and not entry.is_enum:
        forms = [*_class_forms(entry.short, entry.target), *forms]
    elif entry.in_python:
        forms += _written_function(entry)
    elif not forms:
        name = plain(entry.name.replace(".", "::"))
        forms = [f for key, each in written_forms().items() if plain(key) == name for f in each]
    return replace(entry, cpp=tuple(dict.fromkeys(forms)))


def public_names() -> dict[str, Entry]:
    """Every exported name and every declared API."""
    declared_forms()  # Loads the APIs that only C++ has.
    found = {
        f"{prefix}.{name}": Entry(f"{prefix}.{name}", getattr(module, name))
        for prefix, module in MODULES.items()
        for name in module.__all__
        if not isinstance(getattr(module, name), ModuleType)
    }
    classes = (entry.target for entry in found.values() if inspect.isclass(entry.target))
    methods = {id(function) for cls in classes for _, _, function in signatures.members(cls)}
    for api in APIS.values():
        name = f"asc.{api.name}"
        # Taken out and put back, so that a page keeps the order of the declarations.
        is_exported = found.pop(name, None) is not None
        in_python = is_exported or id(api.target) in methods
        if not is_exported:
            name = ".".join(api.name.split(".")[-2:]) if in_python else api.name
        found[name] = Entry(name, api.target, api, in_python=in_python)
    entries = [_with_cpp(entry) for entry in found.values()]
    # A method with an entry of its own is left out of its class's.
    apart = {form for e in entries if not inspect.isclass(e.target) for form in e.cpp}
    return {
        e.name: replace(e, cpp=tuple(form for form in e.cpp if form not in apart))
        if inspect.isclass(e.target)
        else e
        for e in entries
    }


def _reading_order(entry: Entry) -> int:
    """A class comes before its methods, and a function before its parameter structs."""
    return 2 if "Params" in entry.short else 0 if inspect.isclass(entry.target) else 1


def _inner(path: str) -> Entry:
    return Entry(path.rpartition(":")[2], resolve_name(path))


def _cpp_matching(page: Page, pattern: str) -> tuple[Form, ...]:
    forms = [form for _, form in declared_forms() if re.fullmatch(pattern, form.qualified)]
    forms += (f for name in written_forms() if re.fullmatch(pattern, name) for f in _written(name))
    if not forms:
        raise ContentError(f"{page.source}: no C++ name matches {pattern}, on {page.path}")
    return tuple(dict.fromkeys(forms))


def _entries_of(page: Page, public: Mapping[str, Entry]) -> list[Entry]:
    listed = dict.fromkeys([*page.names, *page.meanings])
    if unknown := [name for name in [*listed, *page.in_cpp] if name not in public]:
        raise ContentError(f"{page.source}: {page.path} lists {unknown[0]}, which is not public")
    entries = [public[name] for name in listed]
    declared = (e for e in public.values() if e.api and e.api.page == page.path)
    entries += sorted((e for e in declared if e not in entries), key=_reading_order)
    entries = [
        replace(e, cpp=(*_cpp_matching(page, page.in_cpp[e.name]), *e.cpp))
        if e.name in page.in_cpp
        else e
        for e in entries
    ]
    entries += map(_inner, page.inner)
    for title, group in page.groups.items():
        forms = _cpp_matching(page, group["names"])
        entries.append(Entry(title, None, cpp=forms, in_python=False, is_group=True))
    if not entries:
        raise ContentError(f"{page.source}: no public name is on {page.path}")
    return entries


def place(
    pages: Sequence[Page], public: Mapping[str, Entry], complete: bool = True
) -> dict[str, list[Entry]]:
    """The entries of each page. If they are `complete`, every public name is on exactly one."""
    problems: list[str] = []
    placed: dict[str, list[Entry]] = {}
    for page in pages:
        try:
            placed[page.path] = _entries_of(page, public)
        except ContentError as error:
            problems += error.args
    if not (complete or problems):
        return placed
    entries = [*public.values(), *(entry for entries in placed.values() for entry in entries)]
    shown = {form for entry in entries for form in entry.cpp}
    left = (form for _, form in declared_forms() if form not in shown and not form.is_struct)
    if names := ", ".join(dict.fromkeys(form.qualified for form in left)):
        problems.append(f"{names}: no page has these, so add them to the `groups` of one")
    for name, entry in public.items():
        homes = [path for path, entries in placed.items() if name in (e.name for e in entries)]
        if len(homes) > 1:
            problems.append(f"{name} is on more than one page: {', '.join(homes)}")
        elif entry.api and homes != [entry.api.page]:
            problems.append(f'{name} has no page: add [pages."{entry.api.page}"] to a group')
        elif not homes:
            problems.append(f"{name} has no page: add it to the `names` of one")
    if problems:
        raise ContentError(*problems)
    return placed
