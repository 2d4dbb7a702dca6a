"""The migration guide's page on the APIs that differ between the architectures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from ascendkit.hardware.architectures import ARCH_2201 as OLD
from ascendkit.hardware.architectures import ARCH_3510 as NEW
from ascendkit.hardware.architectures import ARCHITECTURES, Architecture
from ascendkit.hardware.cube import Feature
from ascendkit.isa.declarations import Constraint
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.vector.casts import ROUND_MODES
from tools.apidocs.declared import in_order, outcome
from tools.apidocs.markdown import code, sentence, table
from tools.apidocs.prose import SITE, ContentError, Page
from tools.apidocs.surface import Entry

_TEXT = SITE["compatibility"]


def _links(entries: Iterable[Entry]) -> str:
    return ", ".join(
        f"[`{entry.name if entry.in_python else entry.cpp_names[0]}`](/{entry.api.doc})"
        for entry in entries
        if entry.api
    )


def _lacking(
    architecture: Architecture, entries: Sequence[Entry], pages: Sequence[Page]
) -> Iterator[tuple[str, str]]:
    """What the other architecture has and this one lacks, and what to do on this one."""
    absent = [e for e in entries if e.api and architecture not in e.api.architectures]
    steps = {entry.api.migration for entry in absent if entry.api}
    for step in sorted(steps):
        yield _links(e for e in absent if e.api and e.api.migration == step), sentence(step)
    for feature, step in architecture.cube.lacks.items():
        if any(feature.name in page.features for page in pages):
            yield sentence(feature.value).removesuffix("."), sentence(step)
        elif step not in steps:
            raise ContentError(f"add {Feature.__name__} {feature.name} to the `features` of a page")
    for other in ARCHITECTURES:
        for route in other.paths:
            if route not in architecture.paths:
                step = architecture.removed_paths.get(route, "go through GM")
                yield f"The path from {route[0].name} to {route[1].name}", sentence(step)


def _types(entries: Sequence[Entry], architecture: Architecture, other: Architecture) -> str:
    """The types that only `architecture` has."""
    users: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        api = entry.api
        if not (api and api.dtypes and api.architectures == ARCHITECTURES):
            continue
        if own := set(api.dtypes[architecture]) - set(api.dtypes[other]):
            users[code(in_order(own))].append(entry)
    rows = ((_links(group), types) for types, group in users.items())
    return table(["API", f"Only on {architecture.name}"], rows) or (
        f"Every type that an API takes on {architecture.name}, it also takes on {other.name}."
    )


def _modes(architecture: Architecture, other: Architecture) -> str:
    """The conversions that only `architecture` has."""
    targets: dict[tuple[DataType, str], set[DataType]] = defaultdict(set)
    for (source, target), modes in ROUND_MODES[architecture].items():
        theirs = ROUND_MODES[other].get((source, target), ())
        if own := [mode.name for mode in modes if mode not in theirs]:
            targets[source, code(own)].add(target)
    rows = ((f"`{source}`", code(in_order(to)), modes) for (source, modes), to in targets.items())
    return table([f"Only {architecture.name} converts", "To", "Rounding modes"], rows)


def _constraints(entries: Sequence[Entry]) -> Iterator[tuple[str, str, str, str]]:
    users: dict[Constraint, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.api and entry.api.architectures == ARCHITECTURES:
            for constraint in entry.api.constraints:
                if constraint.architectures != ARCHITECTURES:
                    users[constraint].append(entry)
    for constraint, group in users.items():
        where = ", ".join(architecture.name for architecture in constraint.architectures)
        yield _links(group), where, f"{constraint.statement}.", outcome(constraint)


def blocks_of(pages: Sequence[Page], placed: Mapping[str, Sequence[Entry]]) -> Iterator[str]:
    entries = [entry for page in pages for entry in placed[page.path]]
    yield from ("# API compatibility", _TEXT["opening"])
    yield from (f"## Gone in {NEW.name}", _TEXT["gone"])
    yield table([f"Only on {OLD.name}", "Migration step"], _lacking(NEW, entries, pages))
    yield from (f"## New in {NEW.name}", _TEXT["new"])
    yield table([f"Only on {NEW.name}", f"On {OLD.name}"], _lacking(OLD, entries, pages))
    yield from ("## Data types", _TEXT["types"])
    yield from (_types(entries, OLD, NEW), _types(entries, NEW, OLD))
    yield from ("## Conversions", _TEXT["conversions"], _modes(OLD, NEW), _modes(NEW, OLD))
    yield from ("## Constraints", _TEXT["constraints"])
    yield table(["API", "Only on", "Condition", "If it is broken"], _constraints(entries))
    yield from ("## Same call, other behaviour", _TEXT["behaviour"])
    yield table(
        ["What", OLD.name, NEW.name, "Migration step"],
        (
            (row["what"], *(_setting(row, a) for a in (OLD, NEW)), row["step"])
            for row in _TEXT["settings"]
        ),
    )


def _setting(row: Mapping[str, str], architecture: Architecture) -> str:
    """One field of the architecture's record, in the row's words for true and false."""
    value = attrgetter(row["field"])(architecture)
    if isinstance(value, bool):
        return row[str(value).lower()]
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
