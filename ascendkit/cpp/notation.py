"""Reads the C++ declarations that stand beside the APIs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ascendkit.cpp.errors import DeclarationError
from ascendkit.isa.signatures import Declared

_COMMENT = re.compile(r"(?m)(?:^|(?<=[;{}]))\s*//.*$")
_PIECE = re.compile(r'`[^`]*`|"(?:\\.|[^"\\])*"|=>|->|<<|[<>]=(?= )|\w+|.', re.DOTALL)
_ATTRIBUTE = re.compile(r"\s*\[\[(\w+)\]\]")
_PARAMETER = re.compile(
    r"(?P<type>.*?[\s&*>.(])(?P<name>\w+)(?P<close>\)?)(?P<bounds>(?:\[.*\])?)", re.DOTALL
)
_FUNCTION = re.compile(r"(static )?(.*[\s&*>])(?:(\w+)::)?(\w+|operator[^\w\s]+)")
_TENSOR = re.compile(r"\b(Local|Global)<(.*)>")
_OUT = re.compile(r"Out<(.*)>")
_ADDRESS_SPACE = re.compile(r"\b__(?:gm|ubuf|cbuf|ca|cb|cc|fbuf|local_mem)__\s*")
_BACKTICKS = re.compile(r"`([^`]*)`")
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*\b(?!=[^=])")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_STRUCT = re.compile(r"struct (\w+)\s*\{(.*)\}\s*;?", re.DOTALL)
_FIELD = re.compile(r"(.*?)(\w+(?:\|\w+)*)\s*((?:\[.*\])?)")


class Parameter(NamedTuple):
    name: str
    text: str
    """Its declaration in plain C++, with any default."""
    sent: str
    """The C++ expression that passes it on."""
    is_type: bool = False


@dataclass(frozen=True)
class Signature:
    """One overload."""

    attributes: frozenset[str]
    template: tuple[Parameter, ...]
    static: bool
    result: str
    owner: str
    """The class, for a method."""
    name: str
    parameters: tuple[Parameter, ...]
    requires: str
    expression: str
    """The Python that it runs, or "" to call the target with all that is sent, in order."""
    sent: tuple[tuple[str, str], ...]
    """The variables of the expression, and the C++ that gives each."""


class Field(NamedTuple):
    names: tuple[str, ...]
    type: str
    bounds: str
    default: str
    keyword: str
    """What Python calls it, or "_" if it is not sent."""


class Member(NamedTuple):
    attributes: frozenset[str]
    fields: tuple[Field, ...] = ()
    constructor: tuple[str, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Struct:
    attributes: frozenset[str]
    template: tuple[Parameter, ...]
    name: str
    members: tuple[Member, ...]

    def fields(self, architecture: str) -> list[Field]:
        members = (each for each in self.members if exists(each.attributes, architecture))
        return [field for member in members for field in member.fields]


def exists(attributes: frozenset[str], architecture: str) -> bool:
    """Whether something with these attributes is part of an architecture."""
    return architecture in attributes or not any(map(str.isdigit, attributes))


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def plain(text: str) -> str:
    """C++ without the device's address spaces."""
    return _ADDRESS_SPACE.sub("", text)


def _outermost(text: str, *, angles: bool = True) -> Iterator[re.Match[str]]:
    """The pieces of `text` that no bracket holds, and the outermost brackets themselves."""
    closers: list[str] = []
    for piece in _PIECE.finditer(text):
        mark, tight = piece[0], text[piece.start() - 1 : piece.start()] != " "
        if mark in ")]}":
            while closers[-1:] == [">"]:
                closers.pop()
            if closers[-1:] != [mark]:
                raise ValueError(f"unbalanced {mark!r}")
        if closers and mark == closers[-1] and (mark != ">" or tight):
            closers.pop()
            if not closers:
                yield piece
            continue
        if not closers:
            yield piece
        if mark in "([{" or (mark == "<" and angles and tight):
            closers.append(")]}>"["([{<".index(mark)])
    if set(closers) - {">"}:
        raise ValueError(f"no closing {closers[-1]!r}")


def split(text: str, separator: str, *, angles: bool = True) -> list[str]:
    """`text` cut at each `separator` outside brackets."""
    parts, start = [], 0
    for piece in _outermost(text, angles=angles):
        if piece[0] == separator:
            parts.append(text[start : piece.start()].strip())
            start = piece.end()
    return [*parts, text[start:].strip()]


def _closing(text: str, mark: str) -> int:
    for piece in _outermost(text):
        if piece[0] == mark:
            return piece.start()
    raise ValueError(f"expected {mark!r}")


def _attributes(text: str) -> tuple[frozenset[str], str]:
    found = set()
    while match := _ATTRIBUTE.match(text):
        if not match[1].isdigit() and match[1] != "constant":
            raise ValueError(f"unknown attribute {match[1]!r}")
        found.add(match[1])
        text = text[match.end() :]
    return frozenset(found), text.strip()


def _template(text: str) -> tuple[tuple[Parameter, ...], str]:
    text = re.sub(r"^template\s*", "", text)
    if not text.startswith("<"):
        return (), text
    end = _closing(text, ">")
    return tuple(map(_template_parameter, split(text[1:end], ","))), text[end + 1 :].strip()


def _template_parameter(text: str) -> Parameter:
    head = split(text, "=")[0]
    if head.isidentifier():
        text, head = f"typename {text}", f"typename {head}"
    name = re.split(r"\W+", head)[-1]
    if re.fullmatch(r"(typename|class)\b[\s.]*\w+", head):
        return Parameter(name, text, f"::ascendkit::Type<{name}>{{}}", is_type=True)
    return Parameter(name, text, name)


def _parameter(text: str) -> Parameter:
    head, *default = split(text, "=")
    match = _PARAMETER.fullmatch(head)
    if match is None:
        raise ValueError(f"the parameter {text!r} needs a type and a name")
    kind, name, close, bounds = match["type"].strip(), *match.group("name", "close", "bounds")
    sent = name
    if out := _OUT.fullmatch(kind):
        kind, sent = f"{out[1]}&", f"::ascendkit::Out<{plain(out[1])}>{{{name}}}"
    elif tensor := _TENSOR.fullmatch(kind):
        kind = f"const {tensor[1]}Tensor<{tensor[2]}>&"
    elif kind.endswith("..."):
        sent = f"{name}..."
    if bounds and not close:
        if bounds == "[]":
            raise ValueError(f"the array {name!r} needs a bound")
        sent, bounds = f"::ascendkit::SpanOf({name}, {bounds[1:-1]})", "[]"
    return Parameter(name, " = ".join([f"{kind} {name}{close}{bounds}", *default]), sent)


def _signature(text: str) -> Signature:
    text, *given = split(text, "=>", angles=False)
    attributes, text = _attributes(text)
    template, text = _template(text)
    start, end = _closing(text, "("), _closing(text, ")")
    head = _FUNCTION.fullmatch(text[:start].strip())
    if head is None:
        raise ValueError("expected a result and a name")
    parameters = tuple(map(_parameter, filter(None, split(text[start + 1 : end], ","))))
    static, owner = bool(head[1]), head[3] or ""
    known = {each.name: each.sent for each in (*template, *parameters)}
    passed = [each.name for each in parameters]
    if owner and not static:
        known["self"], passed = "*this", ["self", *passed]
    if given:
        expression, sent = _expression(given[0], known)
    else:
        expression, sent = _usual_call(passed, template, known)
    sent.sort(key=lambda pair: pair[1].endswith("..."))
    result = _TENSOR.sub(r"\1Tensor<\2>", head[2].strip())
    requires = text[end + 1 :].strip().removeprefix("const").strip()
    return Signature(
        *(attributes, template, static, result, owner, head[4]),
        *(parameters, requires, expression, tuple(sent)),
    )


def _usual_call(
    passed: list[str], template: tuple[Parameter, ...], known: dict[str, str]
) -> tuple[str, list[tuple[str, str]]]:
    settings = [each.name for each in template if not each.is_type]
    # The underscore keeps a name such as `in` from being Python's keyword.
    sent = [(f"{name}_", known[name]) for name in (*passed, *settings)]
    arguments = [f"{'*' * known[name].endswith('...')}{name}_" for name in passed]
    arguments += [f"{snake_case(name)}={name}_" for name in settings]
    return f"target({', '.join(arguments)})", sent


def _expression(text: str, known: dict[str, str]) -> tuple[str, list[tuple[str, str]]]:
    def quoted(match: re.Match[str]) -> str:
        name = f"quoted{len(known)}"
        known[name] = match[1]
        return name

    text = _BACKTICKS.sub(quoted, text)
    if text.startswith("(") and len(list(_outermost(text, angles=False))) == 2:
        text = f"target{text}"
    used = set(_VARIABLE.findall(text))
    return text, [(name, sent) for name, sent in known.items() if name in used]


@contextmanager
def blaming(declared: Declared, text: str) -> Iterator[None]:
    """Says which declaration is at fault."""
    try:
        yield
    except (ValueError, SyntaxError, TypeError) as error:
        where = f"{declared.module}, line {declared.line}"
        raise DeclarationError(f"{where}: {error}, in `{text[:200]}`") from None


def _tidy(text: str) -> str:
    return " ".join(_COMMENT.sub("", text).split())


@cache
def declarations_in(declared: Declared) -> list[str]:
    with blaming(declared, _tidy(declared.text)):
        return list(filter(None, split(_tidy(declared.text), ";", angles=False)))


@cache
def signature(declared: Declared, number: int) -> Signature:
    text = declarations_in(declared)[number]
    with blaming(declared, text):
        return _signature(text)


def signatures(declared: Declared) -> list[Signature]:
    return [signature(declared, number) for number in range(len(declarations_in(declared)))]


@cache
def struct(declared: Declared) -> Struct:
    text = _tidy(declared.text)
    with blaming(declared, text):
        attributes, text = _attributes(text)
        template, text = _template(text)
        match = _STRUCT.fullmatch(text)
        if match is None:
            raise ValueError("expected `struct Name { ... }`")
        members = tuple(_member(match[1], each) for each in _members(match[2]))
        return Struct(attributes, template, match[1], members)


def _members(body: str) -> Iterator[str]:
    """A member ends at a semicolon, or with a function's body."""
    start, called, assigned = 0, False, False
    for piece in _outermost(body, angles=False):
        mark = piece[0]
        assigned |= mark == "=" and not called and "operator" not in body[start : piece.start()]
        called |= mark == ")" and not assigned
        if mark == ";" or (
            mark == "}" and called and body[piece.end() :].strip()[:1] not in (",", "{")
        ):
            if text := body[start : piece.end()].strip(" ;"):
                yield text
            start, called, assigned = piece.end(), False, False
    if text := body[start:].strip():
        yield text


def _member(owner: str, text: str) -> Member:
    attributes, text = _attributes(text)
    if constructor := re.fullmatch(rf"{owner}\((.*)\)", text):
        return Member(attributes, constructor=tuple(filter(None, split(constructor[1], ","))))
    if re.match(r"(static|using|template)\b|[^=]*(\(|\boperator\b)", text):
        return Member(attributes, text=text)
    fields: list[Field] = []
    for declarator in split(text, ","):
        declarator, *keyword = split(declarator, "=>", angles=False)
        head, *default = split(declarator, "=")
        match = _FIELD.fullmatch(head)
        if match is None or not (match[1].strip() or fields):
            raise ValueError(f"the field {declarator!r} needs a type and a name")
        names = tuple(match[2].split("|"))
        kind = match[1].strip() or fields[-1].type
        fields.append(
            Field(names, kind, match[3], "".join(default), "".join(keyword) or snake_case(names[0]))
        )
    return Member(attributes, tuple(fields))
