"""The functions that a header, or a prototype on a page, declares."""

import contextlib
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from doclint.config.schema import Source
from doclint.source.cleaning import macro_bodies, standard, without_comments
from doclint.source.declarations import Assertion, Function, Header, Parameter
from doclint.source.types import plain_type

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_ALIAS = re.compile(
    r"using +(\w+) *= *([^;{}]+);|typedef +([^;{}()]+?)\b(\w+) *;|define +(\w+) +([\w :*]+)\n"
)
_TEMPLATE_NAME = re.compile(r"(\w+)\s*(?:=|$)")
_PLAIN_ASSERTION = re.compile(r"\s*\w*assert\w*[\s(]*", re.IGNORECASE)
_BRANCH = re.compile(r"\b(?:if|switch)\b")
# A prototype on a page ends with its line, unless the next goes on with it.
_PROTOTYPE_END = re.compile(r"(\)(?: *const)?)[ \t]*(?=\n(?!\s*[,)>{:;=&|-])|\Z)")

_SCOPES = frozenset({"namespace_definition", "class_specifier", "struct_specifier"})
_DECLARATIONS = frozenset({"function_definition", "declaration", "field_declaration"})
_CONTAINERS = frozenset(
    {"declaration_list", "linkage_specification", "compound_statement", "ERROR"}
)
_IDENTIFIERS = frozenset({"identifier", "field_identifier"})
_DEEPEST = 100


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cpp.language()))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _inner(declarator: Node) -> Node | None:
    inner = declarator.child_by_field_name("declarator")
    wraps = declarator.type.startswith(("reference_", "parenthesized_", "variadic_d"))
    return inner or (declarator.named_child(0) if wraps and declarator.named_child_count else None)


_KNOWN_PARAMETERS: dict[tuple[bytes | None, frozenset[str]], Parameter] = {}


def _parameter(node: Node, template: frozenset[str]) -> Parameter:
    """Overloads repeat the same few parameters, so each spelling is read once."""
    if (key := (node.text, template)) not in _KNOWN_PARAMETERS:
        _KNOWN_PARAMETERS[key] = _read_parameter(node, template)
    return _KNOWN_PARAMETERS[key]


def _read_parameter(node: Node, template: frozenset[str]) -> Parameter:
    name = node.child_by_field_name("declarator")
    while name and name.type not in _IDENTIFIERS:
        name = _inner(name)
    written = node.text or b""
    if name:
        written = (
            written[: name.start_byte - node.start_byte]
            + written[name.end_byte - node.start_byte :]
        )
    return Parameter(plain_type(written.decode().partition("=")[0], template), _text(name))


def _assertions(body: str, line: int, check: str) -> Iterator[Assertion]:
    """Raises ValueError if a check is not simply a list of types that always applies."""
    for use in re.finditer(rf"\b{re.escape(check)}\s*<", body):
        start = max(body.rfind(mark, 0, use.start()) for mark in ";{}") + 1
        listed, _, rest = body[use.end() : body.find(";", use.end())].partition(">")
        if "assert" not in body[start : use.start()].lower():
            continue  # It only chooses between two ways of working.
        _, *types = map(plain_type, listed.split(","))
        before = body[1:start]
        is_in_branch = before.count("{") > before.count("}") and _BRANCH.search(before)
        is_plain = _PLAIN_ASSERTION.fullmatch(body, start, use.start()) and "||" not in rest
        if is_in_branch or not is_plain or "<" in listed:
            raise ValueError
        yield Assertion(line + body.count("\n", 0, use.start()), tuple(types))


class _Context(NamedTuple):
    path: str
    check: str
    scope: tuple[str, ...] = ()
    template: frozenset[str] = frozenset()
    is_hidden: bool = False
    depth: int = 0


def _function(node: Node, context: _Context, *, exact: bool) -> Function | None:
    declarator = node.child_by_field_name("declarator") if node.type in _DECLARATIONS else node
    while declarator and declarator.type != "function_declarator":
        declarator = _inner(declarator)
    listed = declarator and declarator.child_by_field_name("parameters")
    if not (declarator and listed) or (exact and node.has_error):
        return None
    written = _text(declarator.child_by_field_name("declarator"))
    *owners, name = (part.partition("<")[0].strip() for part in written.split("::"))
    if not _NAME.fullmatch(name) or name == "operator":
        return None
    nodes = (child for child in listed.children if child.is_named or child.type == "...")
    parameters = tuple(_parameter(child, context.template) for child in nodes)
    block = node.child_by_field_name("body")
    body = _text(block)
    assertions: tuple[Assertion, ...] = ()
    if block and context.check in body:
        with contextlib.suppress(ValueError):
            line = block.start_point[0] + 1
            assertions = tuple(_assertions(body, line, context.check))
    stem = name.removesuffix("Impl") or name
    calls = {word for word in _NAME.findall(body) if word.startswith(stem)} if stem in body else ()
    return Function(
        context.path,
        declarator.start_point[0] + 1,
        "::".join([*context.scope, *owners]),
        name,
        () if parameters == (Parameter("void", ""),) else parameters,
        context.is_hidden,
        bool(block),
        tuple(sorted(calls)),
        assertions,
    )


def _functions(parent: Node, context: _Context, *, exact: bool) -> Iterator[Function]:
    """With `exact`, what the parser could only guess at is left out."""
    context = context._replace(depth=context.depth + 1)
    for node in parent.named_children if context.depth < _DEEPEST else ():
        kind = node.type
        if kind == "access_specifier":
            context = context._replace(is_hidden=_text(node) != "public")
        elif kind == "template_declaration":
            listed = node.child_by_field_name("parameters")
            found = (
                _TEMPLATE_NAME.search(_text(p)) for p in (listed.named_children if listed else ())
            )
            names = context.template | {name[1] for name in found if name}
            yield from _functions(node, context._replace(template=names), exact=exact)
        elif kind in _SCOPES and (body := node.child_by_field_name("body")):
            name = _text(node.child_by_field_name("name")).partition("<")[0]
            is_hidden = context.is_hidden or kind == "class_specifier"
            inner = context._replace(scope=(*context.scope, name), is_hidden=is_hidden)
            yield from _functions(body, inner, exact=exact)
        elif kind in _DECLARATIONS or kind == "function_declarator":
            if function := _function(node, context, exact=exact):
                yield function
            else:  # A nested class, or one whose head a macro has made look like a function.
                yield from _functions(node, context, exact=exact)
        elif kind in _CONTAINERS and not exact:
            yield from _functions(node, context, exact=exact)


def _parse(code: str, path: str, settings: Source, *, exact: bool) -> list[Function]:
    tree = _parser().parse(code.encode(errors="replace"))
    return list(_functions(tree.root_node, _Context(path, settings.type_check), exact=exact))


def read_header(path: str, text: str, settings: Source) -> Header:
    code = without_comments(text)
    aliases = [
        (using or typedef or macro, plain_type(standard(old or older or body, settings.macros)))
        for using, old, older, typedef, macro, body in _ALIAS.findall(code)
    ]
    functions = _parse(standard(code, settings.macros), path, settings, exact=False)
    functions += _parse(standard(macro_bodies(code), settings.macros), path, settings, exact=True)
    return Header(functions, aliases, set(_NAME.findall(code)))


def read_prototypes(text: str, settings: Source) -> list[Function]:
    """Those of a code block. What is not plainly a declaration is left out."""
    code = standard(without_comments(text), settings.macros)
    return _parse(_PROTOTYPE_END.sub(r"\1;", code), "", settings, exact=True)
