"""The part of a page that describes its names: prototypes, parameters and members."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from itertools import groupby
from typing import Any

from ascendkit import asc
from ascendkit.asc.catalog import APIS
from tools.apidocs import signatures
from tools.apidocs.markdown import code, fence, marked, table
from tools.apidocs.prose import ContentError, Page
from tools.apidocs.surface import Entry

_DECLARED = {id(api.target) for api in APIS.values()}


class Describer:
    """Describes the entries of one page, and notes the prose that is missing or left over."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._missing: list[str] = []
        self._unused = set(page.parameters)
        self._tables: dict[str, Entry] = {}
        self._methods: set[Any] = set()

    def summary(self, entry: Entry) -> str:
        if entry.is_constant:
            own = signatures.constant_doc(entry.short) if entry.short.isupper() else ""
        else:
            own = signatures.docstring(entry.target)
        text = self._page.meanings.get(entry.name) or own
        if not text:
            self._missing.append(f"{entry.name} needs a docstring, or a line under `meanings`")
        return text

    def _meaning(self, entry: Entry, name: str, documented: str = "") -> str:
        for key in (f"{entry.short}.{name}", name):
            if key in self._page.parameters:
                self._unused.discard(key)
                return self._page.parameters[key]
        text = documented or self._page.common_parameters.get(name, "")
        if not text:
            self._missing.append(f"`{name}` of {entry.name} needs a line under `parameters`")
        return text

    def prototype(self, entry: Entry) -> str:
        if entry.is_enum:
            return "Members: " + code(entry.target.__members__) + "."
        forms = self._page.forms.get(entry.short)
        if forms == "":
            return ""
        return fence("python {.excerpt}", forms or signatures.prototype(entry.name, entry.target))

    def _parameter_names(self, entry: Entry) -> list[str]:
        actual = signatures.parameters_of(entry.target)
        forms = self._page.forms.get(entry.short)
        if forms is None:
            return signatures.names_in_order(actual)
        if not forms:  # Users only receive it, so its parameters matter only as a record's fields.
            return [p.name for p in actual] if _is_record(entry.target) else []
        names = signatures.names_in(forms)
        self._missing += (
            f"the `forms` of {entry.name} leave out `{p.name}`"
            for p in actual
            if p.name not in names and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        )
        return names

    def parameters(self, entry: Entry) -> str:
        if entry.is_enum:
            return ""
        is_record = _is_record(entry.target)
        documented = signatures.attribute_docs(entry.target) if is_record else {}
        meanings = [
            (name, self._meaning(entry, name, marked(documented.get(name, ""))))
            for name in self._parameter_names(entry)
        ]
        rows = [
            (code(name for name, _ in run), meaning)
            for meaning, run in groupby(meanings, key=lambda row: row[1])
        ]
        text = table(["Field" if is_record else "Parameter", "Meaning"], rows)
        first = self._tables.setdefault(text, entry)
        if first is not entry and len(rows) > 2:
            return f"Its parameters are those of `{first.name}`."
        return text

    def members(self, entry: Entry) -> Iterator[str]:
        cls = entry.target
        if not inspect.isclass(cls) or entry.is_enum:
            return
        if issubclass(cls, asc.Struct) and cls is not asc.Struct:
            fields = (name for name, value in vars(cls).items() if isinstance(value, asc.Field))
            yield f"Fields: {code(fields)}."
        inherited = {
            function
            for base in cls.__mro__[1:]
            if id(base) in _DECLARED
            for _, _, function in signatures.members(base)
        }
        rows = []
        for name, form, function in signatures.members(cls):
            doc = signatures.docstring(function)
            is_elsewhere = id(function) in _DECLARED or function in inherited | self._methods
            if not is_elsewhere:
                self._methods.add(function)
                rows.append((f"`{form}`", doc or self._meaning(entry, name)))
        yield table(["Member", "What it does"], rows)

    def constants(self, entries: Sequence[Entry]) -> str:
        def value(entry: Entry) -> str:
            return f" = {entry.target}" if type(entry.target) is int else ""

        rows = (
            (", ".join(f"`{entry.name}`{value(entry)}" for entry in run), meaning)
            for meaning, run in groupby(entries, key=self.summary)
        )
        return table(["Constant", "Meaning"], rows)

    def finish(self) -> None:
        unused = (f"nothing has the parameter `{key}`" for key in sorted(self._unused))
        if problems := [*self._missing, *unused]:
            where = f"{self._page.source}, {self._page.path}"
            raise ContentError(*(f"{where}: {problem}" for problem in dict.fromkeys(problems)))


def _is_record(target: Any) -> bool:
    return inspect.isclass(target) and (is_dataclass(target) or issubclass(target, tuple))
