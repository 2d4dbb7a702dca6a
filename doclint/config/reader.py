"""Turning TOML into settings, refusing whatever the schema does not allow."""

import dataclasses
import os
import posixpath
import tomllib
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

from doclint.config.schema import Config
from doclint.errors import UsageError, did_you_mean
from doclint.fs.patterns import nfc
from doclint.fs.textfile import read_text
from doclint.fs.tree import shown


def read_toml(path: Path) -> dict[str, Any] | None:
    """The doclint table of a file, or None for a pyproject.toml that has none."""
    try:
        table: Any = tomllib.loads(read_text(path)[0])
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{shown(path)}: not valid TOML: {error}") from None
    if path.name == "pyproject.toml":
        tool = table.get("tool")
        table = tool.get("doclint") if isinstance(tool, dict) else None
    if table is not None and not isinstance(table, dict):
        raise UsageError(f"{shown(path)}: tool.doclint: expected a table")
    return table


def settings_of(kind: Any) -> dict[str, dataclasses.Field[Any]]:
    """The keys of a table, as users write them."""
    return {f.name.replace("_", "-"): f for f in dataclasses.fields(kind) if f.metadata}


class Reader:
    """Reads the settings of one file, whose paths are relative to `root`."""

    def __init__(self, file: str, root: Path) -> None:
        self._file = file
        self._root = root

    def refuse(self, key: str, reason: str) -> NoReturn:
        raise UsageError(f"{self._file}: {key}: {reason}")

    def read(self, table: dict[str, Any]) -> Config:
        version = table.get("version", 1)
        if type(version) is int and version > 1:
            self.refuse("version", f"format {version} needs a newer doclint")
        config: Config = self._table(Config, table, "")
        for name, least in [("concepts", 1), ("topics", 1), ("confusable", 2)]:
            for number, subject in enumerate(getattr(config, name), 1):
                if len(set(subject.names)) < least:
                    self.refuse(f"{name}[{number}].names", f"needs at least {least}")
        for number, override in enumerate(config.overrides, 1):
            if not override.paths:
                self.refuse(f"overrides[{number}].paths", "needs at least 1")
        prerequisites = {
            self._path(page, "prerequisites"): self._paths(earlier, f"prerequisites.{page}")
            for page, earlier in config.prerequisites.items()
        }
        self._refuse_cycle(prerequisites)
        return dataclasses.replace(config, prerequisites=prerequisites)

    def _refuse_cycle(self, prerequisites: dict[str, tuple[str, ...]]) -> None:
        import graphlib

        try:
            graphlib.TopologicalSorter(prerequisites).prepare()
        except graphlib.CycleError as error:
            self.refuse("prerequisites", "they form a cycle: " + " -> ".join(error.args[1]))

    def _path(self, path: str, key: str) -> str:
        path = posixpath.normpath(path.replace("\\", "/"))
        if os.path.isabs(path):
            self.refuse(key, f"'{path}' must be relative to the project's root")
        if not any(os.path.exists(self._root / name) for name in (path, nfc(path))):
            self.refuse(key, f"'{path}' does not exist")
        return nfc(path)

    def _paths(self, value: Any, key: str) -> Any:
        if isinstance(value, str):
            return self._path(value, key)
        return tuple(self._path(path, key) for path in value)

    def _table(self, kind: Any, table: dict[str, Any], prefix: str) -> Any:
        known = settings_of(kind)
        values = {}
        for name, given in table.items():
            if name not in known:
                self.refuse(prefix + name, "unknown key" + did_you_mean(name, known))
            field = known[name]
            value = self._value(field.type, given, prefix + name)
            must_exist = field.metadata["must_exist"]
            values[field.name] = self._paths(value, prefix + name) if must_exist else value
        return kind(**values)

    def _value(self, kind: Any, value: Any, key: str) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is Literal:
            if not any(type(value) is type(choice) and value == choice for choice in arguments):
                self.refuse(
                    key, f"expected one of {', '.join(map(repr, arguments))}, not {value!r}"
                )
        elif origin is tuple:
            if not isinstance(value, list):
                return (self._value(arguments[0], value, key),)
            numbered = enumerate(value, 1)
            return tuple(self._value(arguments[0], item, f"{key}[{n}]") for n, item in numbered)
        elif kind is int:
            if type(value) is not int or value < 1:
                self.refuse(key, f"expected a whole number above 0, not {value!r}")
        elif kind is str:
            if not isinstance(value, str) or not value.strip() or "\0" in value:
                self.refuse(key, f"expected some text, not {value!r}")
            return value.strip()
        elif not isinstance(value, dict):
            self.refuse(key, f"expected a table, not {value!r}")
        elif origin is dict:
            return {
                self._value(str, name, key): self._value(arguments[1], item, f"{key}.{name}")
                for name, item in value.items()
            }
        else:
            return self._table(kind, value, key + ".")
        return value
