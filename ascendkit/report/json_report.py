"""The JSON report. Within one version, keys are added but never removed or changed."""

import json
from collections.abc import Sequence
from dataclasses import MISSING, fields, is_dataclass
from math import isfinite
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TextIO, get_args, get_origin

from ascendkit.machine.findings import Note, Site
from ascendkit.report.launch import LaunchReport

VERSION = 1
KEYS = ("version", "launches")
REPORT_NAME = "report.json"
"""What the report is called in a profile's folder."""

_LARGEST_INTEGER = 2**63


def write_json(reports: Sequence[LaunchReport], file: TextIO) -> None:
    json.dump({"version": VERSION, "launches": _encode(reports)}, file, indent=2)
    file.write("\n")


def read_json(path: Path) -> list[LaunchReport]:
    """Read a report, or the one in a profile's folder. Raise ValueError if there is none."""
    if path.is_dir():
        path /= REPORT_NAME
    try:
        return parse_json(path.read_bytes(), path)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def parse_json(text: str | bytes, path: str | Path) -> list[LaunchReport]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(document, dict) or not {*KEYS} <= document.keys():
        raise ValueError(f"{path} is not a report of `ascendkit run`")
    if document["version"] != VERSION:
        raise ValueError(
            f"{path} has version {document['version']!r}, and this ascendkit reads {VERSION}"
        )
    try:
        reports: list[LaunchReport] = _decode(list[LaunchReport], document["launches"], "launches")
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    return reports


def _members(record: Any) -> dict[str, tuple[Any, bool]]:
    """The public fields of a class of records, each with its type and whether it is required."""
    if record is Note:
        return {name: (kind, True) for name, kind in Note.__annotations__.items()}
    return {
        field.name: (field.type, field.default is field.default_factory is MISSING)
        for field in fields(record)
        if not field.name.startswith("_")
    }


def _encode(value: Any) -> Any:
    if is_dataclass(value) or isinstance(value, Note):
        entries: dict[str, Any] = {}
        for name, (kind, _) in _members(type(value)).items():
            member = getattr(value, name)
            if kind is Site:
                entries |= member._asdict() | {"callers": [c._asdict() for c in member.callers]}
            else:
                entries[name] = _encode(member)
        return entries
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    return value


def _decode(kind: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else _decode(arguments[0], value, where)
    if origin in (list, tuple):
        _expect(isinstance(value, list), where, "a list")
        return origin(_decode(arguments[0], item, f"{where}[{n}]") for n, item in enumerate(value))
    if kind is str or origin is Literal:
        _expect(isinstance(value, str), where, "a string")
    elif kind is bool:
        _expect(isinstance(value, bool), where, "true or false")
    elif kind is int:
        _expect(type(value) is int and abs(value) < _LARGEST_INTEGER, where, "an integer")
    elif kind is float:
        whole = type(value) is int and abs(value) < _LARGEST_INTEGER
        _expect(whole or (type(value) is float and isfinite(value)), where, "a number")
    else:
        _expect(isinstance(value, dict), where, "an object")
        if origin is dict:
            return {k: _decode(arguments[1], item, f"{where}[{k!r}]") for k, item in value.items()}
        return _decode_site(value, where) if kind is Site else _decode_record(kind, value, where)
    return value


def _decode_site(entries: dict[str, Any], where: str) -> Site:
    file = _decode(str, entries.get("file"), f"{where}.file")
    line = _decode(int, entries.get("line"), f"{where}.line")
    callers = _decode(tuple[Site, ...], entries.get("callers", []), f"{where}.callers")
    return Site(file, line).called_from(callers)


def _decode_record(record: Any, entries: dict[str, Any], where: str) -> Any:
    members = {}
    for name, (kind, required) in _members(record).items():
        if kind is Site:
            members[name] = _decode_site(entries, where)
        elif required or name in entries:
            members[name] = _decode(kind, entries.get(name), f"{where}.{name}")
    return record(**members)


def _expect(holds: bool, where: str, what: str) -> None:
    if not holds:
        raise ValueError(f"{where} must be {what}")
