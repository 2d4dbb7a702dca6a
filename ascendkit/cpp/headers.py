"""Writes the headers that come from the declarations.

Run as a module, it checks every declaration and compiles every header.
"""

import ast
import builtins
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from ascendkit.cpp import notation, registry
from ascendkit.cpp.cache import cached
from ascendkit.cpp.notation import Parameter, Signature, exists, plain
from ascendkit.isa import signatures
from ascendkit.isa.signatures import Declared

INCLUDE = Path(__file__).with_name("include")
_GENERATED = "ascendkit/generated"
_UNUSED = "::ascendkit::Unused* = nullptr"


@cache
def generated_headers(architecture: str) -> Path:
    """The folder of the headers for an architecture."""
    folders = [Path(import_module(package).__path__[0]) for package in registry.PACKAGES]
    sources = [path for folder in folders for path in folder.rglob("*.py")]
    sources += [Path(__file__), Path(notation.__file__), Path(registry.__file__)]
    key = [architecture, *(path.read_bytes() for path in sorted(sources))]
    key += _hand_written("types") + _hand_written("api")

    def keep(folder: Path) -> None:
        (folder / "headers.json").write_text(json.dumps(generate(architecture), sort_keys=True))

    # Most changes to the sources leave the headers as they were, and so keep what was built.
    texts = (cached("declarations", key, keep) / "headers.json").read_bytes()

    def write(folder: Path) -> None:
        for name, text in json.loads(texts).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"#pragma once\n{text}\n", encoding="utf-8")

    return cached("headers", [texts], write)


def _hand_written(folder: str) -> list[str]:
    return sorted(f"ascendkit/{folder}/{p.name}" for p in INCLUDE.glob(f"ascendkit/{folder}/*.h"))


def _includes(names: Iterable[str]) -> str:
    return "\n".join(f'#include "{name}"' for name in names)


def generate(architecture: str) -> dict[str, str]:
    """The text of each header, by its include name."""
    for package in registry.PACKAGES:
        registry.import_all(package)
    files = {name: _includes(sorted(ours)) for name, ours in signatures.HEADERS.items()}
    for folder in ("types", "api"):
        files[f"{_GENERATED}/all_{folder}.h"] = _includes(_hand_written(folder))
    enums: defaultdict[str, list[str]] = defaultdict(list)
    for key, declared in registry.all_enums():
        enums[declared.header].append(_enum(key, declared))
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for header, part in _parts(architecture):
        parts[header].append(part)
    for header in {*enums, *parts}:
        own = f"{_GENERATED}/{header}_enums.h"
        files[own] = "\n".join(enums[header])
        files[f"{_GENERATED}/{header}.h"] = "\n".join([_includes([own]), *parts[header]])
    return files


def _parts(architecture: str) -> Iterator[tuple[str, str]]:
    """What follows the enumerations, with the header of each part."""
    for _, declared in registry.keyed(signatures.EARLY_TEXTS):
        yield declared.header, _within(declared, declared.text)
    for key, declared in _structs_in_order():
        if exists(notation.struct(declared).attributes, architecture):
            yield declared.header, _within(declared, _struct(key, declared, architecture))
    for _, declared in registry.keyed(signatures.TEXTS):
        yield declared.header, _within(declared, declared.text)
    methods: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for key, declared in registry.keyed(signatures.FUNCTIONS):
        functions: list[str] = []
        for number, signature in enumerate(notation.signatures(declared)):
            with notation.blaming(declared, notation.declarations_in(declared)[number]):
                _check_call(declared, signature)
            if exists(signature.attributes, architecture):
                text = _function(f"{key}:{number}", signature)
                owner = declared.header, signature.owner
                (methods[owner] if signature.owner else functions).append(text)
        yield declared.header, _within(declared, "\n".join(functions))
    for (header, owner_name), texts in methods.items():
        yield header, " \\\n    ".join([f"#define ASCENDKIT_METHODS_{owner_name}", *texts])


def _within(declared: Declared, text: str) -> str:
    text = plain(text)
    if declared.namespace == "ascendkit":
        return f"namespace ascendkit {{ using namespace ::AscendC;\n{text}\n}}"
    return f"namespace {declared.namespace} {{\n{text}\n}}" if declared.namespace else text


def _enum(key: str, declared: Declared) -> str:
    members = ", ".join(
        f"{spelling} = {member.value}"
        for name, member in declared.target.__members__.items()
        for spelling in declared.names.get(name, name).split("|")
    )
    name = f"{declared.namespace}::{registry.enum_name(declared)}"
    return (
        f"{_within(declared, f'{declared.text} {{ {members} }};')}\n"
        f'template <> inline constexpr const char* ascendkit::enumKey<{name}> = "enum {key}";'
    )


def _structs_in_order() -> list[tuple[str, Declared]]:
    waiting = dict(registry.keyed(signatures.STRUCTS))
    names = {key: notation.struct(declared).name for key, declared in waiting.items()}
    ordered = []

    def place(key: str) -> None:
        declared = waiting.pop(key)
        mentioned = set(re.findall(r"\w+", declared.text))
        for other, name in names.items():
            if name in mentioned and other in waiting:
                place(other)
        ordered.append((key, declared))

    while waiting:
        place(next(iter(waiting)))
    return ordered


def _template_head(parameters: Iterable[Parameter]) -> str:
    listed = ", ".join(parameter.text for parameter in parameters)
    return f"template <{listed}> " if listed else ""


def _struct(key: str, declared: Declared, architecture: str) -> str:
    struct = notation.struct(declared)
    fields = struct.fields(architecture)
    members = [each for each in struct.members if exists(each.attributes, architecture)]
    lines = [f"{_template_head(struct.template)}struct {struct.name} {{"]
    for member in members:
        lines += [*map(_field, member.fields), *([f"{member.text};"] if member.text else [])]
    if constructors := [member.constructor for member in members if member.constructor]:
        lines.append(f"constexpr {struct.name}() {{}}")
    for constructor in constructors:
        with notation.blaming(declared, f"{struct.name}({', '.join(constructor)})"):
            lines.append(_constructor(struct.name, constructor, fields))
    sent = [field.names[0] for field in fields if field.keyword != "_"]
    types, values = (", ".join(map(form.format, sent)) for form in ("decltype({})", "self.{}"))
    return "\n    ".join(
        [
            *lines,
            f'static constexpr const char* ascendkitKey = "struct {key}";',
            f"using AscendkitFields = ::ascendkit::List<{types}>;",
            f"static void AscendkitVisit(auto& self, auto visit) {{ visit({values}); }}\n}};",
        ]
    )


def _field(field: notation.Field) -> str:
    first, *others = (f"{field.type} {name}{field.bounds}" for name in field.names)
    first += f" = {field.default or '{}'};"
    return f"union {{ {first} {'; '.join(others)}; }};" if others else first


def _constructor(name: str, arguments: Iterable[str], fields: list[notation.Field]) -> str:
    by_name = {alias: field for field in fields for alias in field.names}
    parameters, statements = [], []
    for argument in arguments:
        given, *default = notation.split(argument, "=")
        if given not in by_name:
            raise ValueError(f"{given!r} is not a field")
        field = by_name[given]
        own = field.names[0]
        if field.bounds:
            parameters.append(" = ".join([f"const {field.type} {own}In{field.bounds}", *default]))
            statements.append(f"for (auto& item : {own}) item = *{own}In++;")
        else:
            parameters.append(" = ".join([f"{field.type} {own}In", *default]))
            statements.append(f"{own} = {own}In;")
    return f"constexpr {name}({', '.join(parameters)}) {{ {' '.join(statements)} }}"


def _function(key: str, signature: Signature) -> str:
    # A template costs the compiler nothing until a kernel calls it.
    head = _template_head(signature.template) or f"template <{_UNUSED}> "
    parameters = ", ".join(parameter.text for parameter in signature.parameters)
    arguments = ", ".join([f'"{key}"', *(sent for _, sent in signature.sent)])
    call = f"::ascendkit::Call<{signature.result}>({arguments})"
    body = f"return {call};"
    if "constant" in signature.attributes:
        body = f"static const auto value = {call}; return value;"
    const = "const" if signature.owner and not signature.static else ""
    text = (
        f"{head}{'static ' * signature.static}{signature.result} {signature.name}({parameters}) "
        f"{const} {signature.requires} {{ {body} }}"
    )
    return plain(re.sub(r"(?<![\w:])(Object\b|Type<)", r"::ascendkit::\1", text))


def _check_call(declared: Declared, signature: Signature) -> None:
    """Refuse now what would otherwise fail only when a kernel makes this call."""
    tree = ast.parse(signature.expression, mode="eval")
    known = {"target", *declared.names, *dict(signature.sent), *vars(builtins)}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.arg)]
    known |= {
        node.arg if isinstance(node, ast.arg) else node.id
        for node in names
        if isinstance(node, ast.arg) or isinstance(node.ctx, ast.Store)
    }
    for node in names:
        if isinstance(node, ast.Name) and node.id not in known:
            raise ValueError(f"{node.id!r} is neither a parameter nor a name given to cpp()")
    call = tree.body
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
        function = {"target": registry.target_of(declared), **declared.names}.get(call.func.id)
        keywords = {keyword.arg or "": None for keyword in call.keywords}
        starred = "" in keywords or any(isinstance(each, ast.Starred) for each in call.args)
        if inspect.isfunction(function) and not starred:
            inspect.signature(function).bind(*call.args, **keywords)
