"""All that the headers declare, arranged for the questions that pages raise."""

from __future__ import annotations

import marshal
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from doclint.config.schema import Source
from doclint.errors import NearMisses
from doclint.fs.patterns import matches
from doclint.fs.tree import is_within
from doclint.source.declarations import Assertion, Function, Header, Parameter

P = ParamSpec("P")
T = TypeVar("T")
Answers = dict[tuple[Any, ...], Any]


class _Merged(NamedTuple):
    functions: dict[str, list[bytes]]
    aliases: dict[str, set[str]]
    names: str
    public_names: str


def pack(header: Header) -> bytes:
    """In built-in types, with the functions of each name apart so that few need unpacking."""
    by_name = defaultdict(list)
    for function in header.functions:
        parameters, assertions = (tuple(map(tuple, part)) for part in (function[4], function[8]))
        by_name[function.name].append((*function[:4], parameters, *function[5:8], assertions))
    functions = {name: marshal.dumps(rows) for name, rows in by_name.items()}
    return marshal.dumps((functions, header.aliases, header.names))


def merge(headers: Iterable[tuple[str, bytes]], settings: Source) -> bytes:
    """What `Library` is made from."""
    functions, aliases, names, public = defaultdict(list), defaultdict(set), set(), set()
    for path, packed in headers:
        own, pairs, words = marshal.loads(packed)
        for name, rows in own.items():
            functions[name].append(rows)
        for alias, meaning in pairs:
            aliases[alias].add(meaning)
        names |= words
        if is_public(path, settings):
            public |= words
    return marshal.dumps((dict(functions), dict(aliases), " ".join(names), " ".join(public)))


def is_public(path: str, settings: Source) -> bool:
    def depth(folders: tuple[str, ...]) -> int:
        return max((len(folder) for folder in folders if is_within(path, folder)), default=0)

    return depth(settings.headers) > depth(settings.implementation)


def remembered(
    question: Callable[Concatenate[Library, P], T],
) -> Callable[Concatenate[Library, P], T]:
    """Keep each answer while the headers stay the same. It is made of built-in types only."""

    @wraps(question)
    def ask(library: Library, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = question.__name__, *arguments, *keywords.items()
        if key not in library.answers:
            library.answers[key] = question(library, *arguments, **keywords)
        answer: T = library.answers[key]
        return answer

    return ask


class Library:
    """The declarations are loaded only for a question that no earlier run has answered."""

    def __init__(
        self, settings: Source, paths: list[str], load: Callable[[], bytes], answers: Answers
    ) -> None:
        self.settings = settings
        self.paths = paths
        self.answers = answers
        self._load = load
        self._products: dict[str, set[str]] = {}
        self._functions: dict[str, list[Function]] = {}

    @cached_property
    def _merged(self) -> _Merged:
        return _Merged(*marshal.loads(self._load()))

    @remembered
    def has(self, name: str) -> bool:
        return name in self._names

    @cached_property
    def _names(self) -> set[str]:
        return set(self._merged.names.split())

    @cached_property
    def _near_names(self) -> NearMisses:
        return NearMisses(self._merged.public_names.split())

    @remembered
    def hint(self, name: str, likeness: float, *, of_functions: bool = False) -> str:
        """The end of a message that offers a near miss, if there is one."""
        close = self._near_names.nearest(name, likeness)
        places = [f" ({function.place})" for function in self.public(close or "")]
        if of_functions and not places:
            return ""
        return f"; did you mean '{close}'{''.join(places[:1])}?" if close else ""

    def is_external(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.settings.external)

    def functions(self, name: str) -> list[Function]:
        if name not in self._functions:
            self._functions[name] = [
                Function._make(
                    (
                        *row[:4],
                        tuple(map(Parameter._make, row[4])),
                        *row[5:8],
                        tuple(map(Assertion._make, row[8])),
                    )
                )
                for rows in self._merged.functions.get(name, ())
                for row in marshal.loads(rows)
            ]
        return self._functions[name]

    @cached_property
    def _public_paths(self) -> set[str]:
        return {path for path in self.paths if is_public(path, self.settings)}

    def public(self, name: str) -> list[Function]:
        return [f for f in self.functions(name) if f.path in self._public_paths and not f.is_hidden]

    def all_public(self) -> Iterator[Function]:
        return (
            function for name in sorted(self._merged.functions) for function in self.public(name)
        )

    def _products_of(self, path: str) -> set[str]:
        if path not in self._products:
            listed = self.settings.products.items()
            self._products[path] = {value for value, files in listed if matches(path, files)}
        return self._products[path]

    def is_for(self, function: Function, product: str) -> bool:
        """Whether it is in that product's own files. Without `products`, every file is."""
        return not self.settings.products or product in self._products_of(function.path)

    def is_only_for_others(self, function: Function, product: str) -> bool:
        return bool(self._products_of(function.path)) and not self.is_for(function, product)

    @remembered
    def spellings(self, written: str) -> set[str]:
        """A type, and all that it is an alias of."""
        found, pending = {written}, [written]
        while pending and len(found) < 50:
            head = (current := pending.pop()).rstrip("*")
            for meaning in self._merged.aliases.get(head.partition("<")[0], ()):
                if (meaning := meaning + current[len(head) :]) not in found:
                    found.add(meaning)
                    pending.append(meaning)
        return found

    def same_type(self, one: str, other: str) -> bool:
        return one == other or any(
            _fits(a, b) for a in self.spellings(one) for b in self.spellings(other)
        )

    def same_parameters(self, one: tuple[Parameter, ...], other: tuple[Parameter, ...]) -> bool:
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(self.same_type(a.type, b.type) for a, b in pairs)

    @cached_property
    def paths_by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.paths:
            found[path.rpartition("/")[2]].append(path)
        return dict(found)

    @cached_property
    def near_files(self) -> NearMisses:
        return NearMisses(self.paths_by_name)


def _fits(one: str, other: str) -> bool:
    """A template's parameter stands for any type, and a page may leave its arguments out."""
    heads = [written.partition("<")[0] for written in (one, other)]
    if "?" in one + other or heads[0] == one or heads[1] == other:
        if {"?", "?...", "auto"} & {*heads}:
            return True
        return heads[0] == heads[1] or ("?*" in heads and one[-1:] == other[-1:])
    return one == other
