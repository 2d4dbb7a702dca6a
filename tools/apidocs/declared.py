"""The sections that come from what the model enforces: support, data types and constraints."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ascendkit.hardware.architectures import ARCHITECTURES, Architecture
from ascendkit.hardware.cube import Feature
from ascendkit.isa.cube.quantization import MODES
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, Constraint, InRange
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.vector.casts import ROUND_MODES
from tools.apidocs.markdown import code, marked, product, products, sentence, table, tagged
from tools.apidocs.prose import Page
from tools.apidocs.surface import Entry

Declared = dict[str, Api]
"""The declared APIs of a page, by the names that it calls them."""


def declared_in(entries: Sequence[Entry]) -> Declared:
    return {entry.label: entry.api for entry in entries if entry.api}


def _supporting(apis: Declared) -> list[Architecture]:
    """A struct of parameters compiles anywhere, so only the calls count where there are any."""
    calls = [api for name, api in apis.items() if "Params" not in name] or list(apis.values())
    found = (a for a in ARCHITECTURES if any(a in api.architectures for api in calls))
    return list(found) if apis else list(ARCHITECTURES)


def in_order(dtypes: Iterable[DataType]) -> list[DataType]:
    return sorted(dtypes, key=lambda dtype: (dtype.is_float(), dtype.bitwidth, dtype.name))


def differs(page: Page, apis: Declared) -> bool:
    """Whether anything on the page depends on the architecture."""
    return bool(page.features) or any(
        api.architectures != ARCHITECTURES
        or len({frozenset(dtypes) for dtypes in api.dtypes.values()}) > 1
        or any(constraint.architectures != ARCHITECTURES for constraint in api.constraints)
        for api in apis.values()
    )


def support(page: Page, apis: Declared) -> Iterator[str]:
    yield "\n".join(
        tagged([tag], f"- {product(tag)}: {'' if a in _supporting(apis) else 'not '}supported")
        for a in reversed(ARCHITECTURES)
        for tag in a.npu_tags
    )
    for architecture in ARCHITECTURES:
        lacks = architecture.cube.lacks
        features = (Feature[name] for name in page.features)
        rows = [
            (sentence(f.value).removesuffix("."), sentence(lacks[f]))
            for f in features
            if f in lacks
        ]
        absent: dict[str, list[str]] = defaultdict(list)
        for name, api in apis.items():
            if architecture not in api.architectures:
                absent[api.migration].append(name)
        rows += ((code(names), sentence(step)) for step, names in absent.items())
        if rows:
            lacking = table([f"Not on {products(architecture)}", "What to do there"], rows)
            yield tagged(architecture.npu_tags, f"\n{lacking}\n")


def _types_of(api: Api, supporting: Sequence[Architecture]) -> str:
    types = {
        a: code(in_order(set(api.dtypes[a]))) if a in api.architectures else "not supported"
        for a in supporting
    }
    if len(types) == len(ARCHITECTURES) and len(set(types.values())) == 1:
        return f"- Every product: {types[ARCHITECTURES[0]]}"
    return "\n".join(tagged(a.npu_tags, f"- {products(a)}: {types[a]}") for a in reversed(types))


def data_types(apis: Declared) -> Iterator[str]:
    users: dict[str, list[str]] = defaultdict(list)
    for name, api in apis.items():
        if api.dtypes:
            users[_types_of(api, _supporting(apis))].append(name)
    for types, names in users.items():
        if len(users) > 1:
            yield f"For {code(names)}:"
        yield types


def _finding(constraint: Constraint) -> str:
    link = f"[{constraint.code}](/programming_guide/checking.md#{constraint.code})"
    return link if constraint.severity == "error" else f"{link} warning"


def outcome(constraint: Constraint) -> str:
    fix = f" **Fix:** {marked(constraint.fix)}." if constraint.fix else ""
    return f"{constraint.consequence}.{fix}"


def _statements(constraints: Sequence[Constraint]) -> list[str]:
    """Their conditions, with the fields that have the same range in one sentence."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for constraint in constraints:
        if not isinstance(constraint, InRange):
            return [f"{constraint.statement}."]
        subjects[constraint.statement.partition("` ")[2]].append(constraint.subject)
    return [f"{code(dict.fromkeys(names))} {bounds}." for bounds, names in subjects.items()]


def _constraint_table(scopes: dict[Constraint, list[str]], everyone: set[str]) -> str:
    """One row for each constraint, but one for all the ranges that fail in the same way."""
    rows: dict[tuple[str, str, str, str], list[Constraint]] = defaultdict(list)
    for constraint, names in scopes.items():
        kind = "range" if isinstance(constraint, InRange) else constraint.statement
        scope = "" if set(names) == everyone else code(names)
        rows[kind, scope, outcome(constraint), _finding(constraint)].append(constraint)
    cells = []
    for (_, scope, result, finding), constraints in rows.items():
        conditions = "<br>".join(_statements(constraints))
        cells.append((f"*For {scope}:*<br>{conditions}" if scope else conditions, result, finding))
    return table(["Condition", "If it is broken", "Finding"], cells)


def constraints(apis: Declared) -> Iterator[str]:
    scopes: dict[Constraint, list[str]] = defaultdict(list)
    for name, api in apis.items():
        for constraint in dict.fromkeys([*[SUPPORTED_TYPE] * bool(api.dtypes), *api.constraints]):
            scopes[constraint].append(name)
    everyone = {name for names in scopes.values() for name in names}
    supporting = _supporting(apis)
    general = {c: names for c, names in scopes.items() if {*supporting} <= {*c.architectures}}
    yield _constraint_table(general, everyone)
    for architecture in supporting:
        own = {
            c: names
            for c, names in scopes.items()
            if c not in general and architecture in c.architectures
        }
        if own:
            text = f"\nOn {products(architecture)} only:\n\n{_constraint_table(own, everyone)}\n"
            yield tagged(architecture.npu_tags, text)


def _for_each_product(draw: Callable[[Architecture], str]) -> str:
    return "\n\n".join(
        tagged(a.npu_tags, f"\nOn {products(a)}:\n\n{draw(a)}\n") for a in reversed(ARCHITECTURES)
    )


def _conversions(architecture: Architecture) -> str:
    targets: dict[tuple[DataType, str], set[DataType]] = defaultdict(set)
    for (source, target), modes in ROUND_MODES[architecture].items():
        targets[source, code(mode.name for mode in modes)].add(target)
    sources = in_order({source for source, _ in targets})
    rows = sorted(targets.items(), key=lambda row: sources.index(row[0][0]))
    return table(
        ["From", "To", "`round_mode`"],
        ((f"`{source}`", code(in_order(to)), modes) for (source, modes), to in rows),
    )


def _quantisation() -> str:
    rows = (
        (
            f"`{name.name}`",
            f"`{mode.source}`",
            code(mode.targets),
            "`cbuf_workspace`" if mode.per_column else "`deq_scalar`" if mode.scaled else "Nothing",
        )
        for name, mode in MODES.items()
    )
    return table(["`quant_pre`", "From", "To", "Scaled by"], rows)


TABLES = {"conversions": _for_each_product(_conversions), "quantisation": _quantisation()}
"""What a page's `types` may name with a dollar sign."""
