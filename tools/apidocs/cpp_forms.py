"""The C++ form of a name: from its declaration, or from a header that is written by hand."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import indent
from typing import Any

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from ascendkit.cpp import notation, registry
from ascendkit.cpp.headers import INCLUDE
from ascendkit.isa.signatures import FUNCTIONS, STRUCTS, Declared
from tools.apidocs.signatures import WIDTH

_PRIVATE = "ascendkit"
"""The namespace of what only our own headers use."""
_METHOD_MACRO = re.compile(r"#define (ASCENDKIT_\w+_METHODS)\s+((?:.*\\\n)*.*)")
_OTHER_MACRO = re.compile(r"(?m)ASCENDKIT_(?:OBJECT\(.*\)$|METHODS_\w+|UNCHECKED)")
_FUNCTION_HEAD = re.compile(
    r"(?:inline )?(.*?(operator\(\)|operator\W+?|\w+))\((.*?)\)( const)?(?: :.*)?"
)
_NAMED = re.compile(r"[^=]*?(\w+)\s*(?:=.*)?", re.DOTALL)


@dataclass(frozen=True)
class Form:
    """One overload, struct or class, as its page shows it."""

    name: str
    text: str
    parameters: tuple[str, ...] = ()
    """Its settings, arguments or fields."""
    owner: str = ""
    namespace: str = "AscendC"
    only_on: str = ""
    passed_as: tuple[tuple[str, str], ...] = ()
    """Each parameter that becomes one of the Python function's, with that one's name."""

    @property
    def is_class(self) -> bool:
        """Whether it is only the head of a class, whose methods are forms of their own."""
        return not self.text.startswith("#") and not self.text.endswith(";")

    @property
    def is_struct(self) -> bool:
        return self.text.endswith("\n};")

    @property
    def qualified(self) -> str:
        """As a kernel that uses the namespace `AscendC` writes it."""
        scope = self.owner or self.namespace.removeprefix("AscendC").removeprefix("::")
        return f"{scope}::{self.name}" if scope else self.name


def _wrapped(start: str, items: Sequence[str], end: str) -> str:
    lines = [start]
    for number, item in enumerate(items, 1):
        item += end if number == len(items) else ","
        if len(lines[-1]) + len(item) >= WIDTH:
            lines.append("   ")
        lines[-1] += item if lines[-1] == start else f" {item}"
    return "\n".join(lines) if items else start + end


def _template(parameters: Sequence[str]) -> str:
    return _wrapped("template <", parameters, ">\n") if parameters else ""


def _only_on(attributes: frozenset[str]) -> str:
    return ", ".join(sorted(filter(str.isdigit, attributes)))


def _passed_as(declared: Declared, signature: notation.Signature) -> Iterator[tuple[str, str]]:
    call, target = ast.parse(signature.expression, mode="eval").body, registry.target_of(declared)
    if isinstance(call, ast.Call) and ast.unparse(call.func) == "target":
        keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        bound = inspect.signature(target).bind_partial(*call.args, **keywords)
        for name, value in bound.arguments.items():
            if isinstance(value, ast.Name):
                yield value.id.removesuffix("_"), name


def _overload(declared: Declared, signature: notation.Signature) -> Form:
    start = f"{'static ' * signature.static}{signature.result} {signature.name}("
    text = _template([each.text for each in signature.template])
    text += _wrapped(start, [each.text for each in signature.parameters], ");")
    names = (p.name for p in (*signature.parameters, *signature.template) if not p.is_type)
    only_on = _only_on(signature.attributes)
    scope = signature.owner, declared.namespace
    passed_as = tuple(_passed_as(declared, signature))
    return Form(signature.name, text, tuple(names), *scope, only_on, passed_as)


def _struct(declared: Declared) -> Form:
    struct = notation.struct(declared)
    lines, names = [], []
    for member in struct.members:
        for field in member.fields:
            first, *others = field.names
            default = f" = {field.default}" if field.default else ""
            notes = [f"also {name}" for name in others]
            notes += [f"{only} only" for only in [_only_on(member.attributes)] if only]
            note = f"  // {', '.join(notes)}" if notes else ""
            lines.append(f"    {field.type} {first}{field.bounds}{default};{note}")
            names.append(first)
    head = _template([each.text for each in struct.template])
    text = "\n".join([f"{head}struct {struct.name} {{", *lines, "};"])
    return Form(
        struct.name, text, tuple(names), "", declared.namespace, _only_on(struct.attributes)
    )


@cache
def declared_forms() -> list[tuple[Any, Form]]:
    """Every public function and struct that is declared, with what it calls or builds."""
    for package in registry.PACKAGES:
        registry.import_all(package)
    forms = [
        (registry.target_of(declared), _overload(declared, signature))
        for _, declared in registry.keyed(FUNCTIONS)
        for signature in notation.signatures(declared)
    ]
    forms += [(declared.target, _struct(declared)) for _, declared in registry.keyed(STRUCTS)]
    return [(target, form) for target, form in forms if form.namespace != _PRIVATE]


@cache
def enumerations() -> list[tuple[Any, Form]]:
    declared_forms()
    found = []
    for _, declared in registry.all_enums():
        members = [declared.names.get(n, n).partition("|")[0] for n in declared.target.__members__]
        text = _wrapped(f"{declared.text} {{", members, "};")
        form = Form(registry.enum_name(declared), text, namespace=declared.namespace)
        found.append((declared.target, form))
    return found


def _text(node: Node | None) -> str:
    return " ".join((node.text or b"").decode().split()) if node else ""


def _names_in(parameters: Sequence[str]) -> Iterator[str]:
    for text in parameters:
        match = _NAMED.fullmatch(re.sub(r"\[.*?\]", "", text))
        is_type = text.startswith(("class", "typename", "template"))
        if match and " " in text.partition("=")[0].strip() and not is_type:
            yield match[1]


def _written(node: Node, owner: str, namespace: str, template: Sequence[str]) -> Iterator[Form]:
    """The functions and classes that `node` defines."""
    name, body = _text(node.child_by_field_name("name")), node.child_by_field_name("body")
    if node.type == "template_declaration":
        settings = [_text(each) for each in node.named_children[0].named_children]
        yield from _written(node.named_children[-1], owner, namespace, settings)
    elif node.type == "namespace_definition" and body:
        inner = f"{namespace}::{name}".removeprefix("::")
        yield from () if name == _PRIVATE else _written(body, "", inner, ())
    elif node.type in ("class_specifier", "struct_specifier") and body:
        head = f"{_template(template)}{node.type.removesuffix('_specifier')} {name}"
        yield Form(name, head, tuple(_names_in(template)), "", namespace)
        is_public = node.type == "struct_specifier"
        for member in body.named_children:
            if member.type == "access_specifier":
                is_public = _text(member) == "public"
            elif is_public:
                yield from _written(member, name, namespace, ())
    elif node.type == "function_definition" and body:
        head = " ".join((node.text or b"")[: body.start_byte - node.start_byte].decode().split())
        match = _FUNCTION_HEAD.fullmatch(head)
        if match and _PRIVATE not in match[1] + match[3] and "~" not in match[1]:
            parameters = list(filter(None, notation.split(match[3], ",")))
            text = _template(template) + _wrapped(f"{match[1]}(", parameters, f"){match[4] or ''};")
            names = tuple(_names_in([*parameters, *template]))
            yield Form(match[2], text, names, owner, namespace)
    elif node.type == "alias_declaration":
        if _PRIVATE not in _text(node) and not owner:
            yield Form(name, _template(template) + _text(node), (), "", namespace)
    elif node.type in ("preproc_def", "preproc_function_def"):
        text = f"#define {name}{_text(node.child_by_field_name('parameters'))}"
        yield Form(name, text, (), "", "")
    elif node.type in ("translation_unit", "declaration_list") or node.type.startswith("preproc_"):
        for child in node.named_children:
            yield from _written(child, owner, namespace, ())


@cache
def written_forms() -> dict[str, list[Form]]:
    """What the hand-written headers define, by qualified name."""
    parser = Parser(Language(tree_sitter_cpp.language()))
    found: dict[str, list[Form]] = defaultdict(list)
    for path in sorted(INCLUDE.rglob("*.h")):
        text = path.read_text(encoding="utf-8")
        for macro in list(_METHOD_MACRO.finditer(text)):
            text = text.replace(macro[0], "").replace(macro[1], macro[2].replace("\\\n", "\n"))
        root = parser.parse(_OTHER_MACRO.sub("", text).encode()).root_node
        for form in _written(root, "", "", ()):
            found[form.qualified].append(form)
    return dict(found)


def listing(forms: Sequence[Form]) -> str:
    """The prototypes, with methods inside their class and one architecture's after the others."""
    heads = {form.name: form.text for form in forms if form.is_class}
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for form in sorted(forms, key=lambda form: form.only_on):
        if not form.is_class:
            groups[form.owner, form.only_on].append(form.text)
    blocks = []
    for (owner, only_on), texts in groups.items():
        text = "\n".join(dict.fromkeys(texts))
        if owner in heads:
            text = f"{heads.pop(owner)} {{\npublic:\n{indent(text, '    ')}\n}};"
        blocks.append(f"// On {only_on} only\n{text}" if only_on else text)
    return "\n\n".join([*(f"{head};" for head in heads.values()), *blocks])


def types_used_by(forms: Sequence[Form], documented: Collection[Form]) -> list[Form]:
    """The structs and enumerations that `forms` name, and that no page describes."""
    others = {
        form.name: form
        for _, form in (*declared_forms(), *enumerations())
        if form not in documented and (form.is_struct or form.text.startswith("enum"))
    }
    found = list(forms)
    for form in found:  # It grows, since one struct may hold another.
        found += filter(None, (others.pop(word, None) for word in re.findall(r"\w+", form.text)))
    return found[len(forms) :]
