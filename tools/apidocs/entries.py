"""The part of a page that describes its names: prototypes, parameters and members."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from itertools import groupby
from string import Template
from typing import Any, NamedTuple

from ascendkit import asc
from ascendkit.asc.catalog import APIS
from ascendkit.cpp.notation import snake_case
from tools.apidocs import signatures
from tools.apidocs.cpp_forms import listing
from tools.apidocs.markdown import code, fence, language_tabs, marked, table
from tools.apidocs.prose import ContentError, Page
from tools.apidocs.surface import Entry, plain

_DECLARED = {id(api.target) for api in APIS.values()}


class _Row(NamedTuple):
    cpp: list[str]
    python: list[str]
    meaning: str


class Describer:
    """Describes the entries of one page, and notes the prose that is missing or left over."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._missing: list[str] = []
        self._unused = set(page.parameters)
        self._tables: dict[str, Entry] = {}
        self._methods: set[Any] = set()

    def summary(self, entry: Entry) -> str:
        if entry.is_group:
            return Template(self._page.groups[entry.name]["text"]).substitute(self._page.pieces)
        if entry.is_constant:
            own = signatures.constant_doc(entry.short) if entry.short.isupper() else ""
        else:
            own = signatures.docstring(entry.target)
        text = self._page.meanings.get(entry.name) or own
        if not text:
            self._missing.append(f"{entry.name} needs a docstring, or a line under `meanings`")
        return text

    def _written_meaning(self, entry: Entry, name: str, documented: str = "") -> str:
        for key in (f"{entry.short}.{name}", name):
            if key in self._page.parameters:
                self._unused.discard(key)
                return self._page.parameters[key]
        return documented or self._page.common_parameters.get(name, "")

    def _meaning(self, entry: Entry, name: str, documented: str = "") -> str:
        text = self._written_meaning(entry, name, documented)
        if not text:
            self._missing.append(f"`{name}` of {entry.name} needs a line under `parameters`")
        return text

    def _python_prototype(self, entry: Entry) -> str:
        forms = self._page.forms.get(entry.short)
        if forms == "" or not entry.in_python:
            return ""
        return fence("python {.excerpt}", forms or signatures.prototype(entry.name, entry.target))

    def prototype(self, entry: Entry) -> str:
        if entry.is_enum:
            return "Members: " + code(entry.target.__members__) + "."
        cpp = fence("cpp {.excerpt}", listing(entry.cpp)) if entry.cpp else ""
        return language_tabs(cpp, self._python_prototype(entry))

    def _parameter_names(self, entry: Entry) -> list[str]:
        if not entry.in_python:
            return []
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

    def _rows(self, entry: Entry) -> list[_Row]:
        """Python's parameters in order, each with its C++ name, and then those of C++ alone."""
        is_record = _is_record(entry.target)
        documented = signatures.attribute_docs(entry.target) if is_record else {}
        rows = [
            _Row([], [name], self._meaning(entry, name, marked(documented.get(name, ""))))
            for name in self._parameter_names(entry)
        ]
        has_class = any(form.is_class for form in entry.cpp)
        forms = [form for form in entry.cpp if not (has_class and form.owner)]
        if any(row.python == ["fields"] for row in rows):  # One row stands for them all.
            return rows
        passed_as = dict(pair for form in reversed(forms) for pair in form.passed_as)
        for name in dict.fromkeys(name for form in forms for name in form.parameters):
            key = snake_case(name)
            written = self._written_meaning(entry, key, marked(documented.get(key, "")))
            same = {plain(name), *([] if written else [plain(passed_as.get(name, name))])}
            row = next((r for r in rows if same & set(map(plain, r.python))), None)
            if row is None:
                meaning = written or self._meaning(entry, key)
                row = next((r for r in rows if r.meaning == meaning), _Row([], [], meaning))
                rows += [row] * (row not in rows)
            row.cpp.append(name)
        return rows

    def parameters(self, entry: Entry) -> str:
        if entry.is_enum or entry.is_group:
            return ""
        rows = []
        for meaning, run in groupby(self._rows(entry), key=lambda row: row.meaning):
            alike = list(run)
            cpp = code(name for row in alike for name in row.cpp)
            rows.append((cpp, code(name for row in alike for name in row.python), meaning))
        if entry.in_python and any(cpp and cpp != python for cpp, python, _ in rows):
            text = table(["In C++", "In Python", "Meaning"], rows)
        else:
            kind = "Field" if _is_record(entry.target) else "Parameter"
            text = table([kind, "Meaning"], ((cpp or python, m) for cpp, python, m in rows))
        first = self._tables.setdefault(text, entry)
        if first is not entry and len(rows) > 2:
            return f"Its parameters are those of `{first.names[0]}`."
        return text

    def members(self, entry: Entry) -> Iterator[str]:
        cls = entry.target
        if not inspect.isclass(cls) or entry.is_enum or not entry.in_python:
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
