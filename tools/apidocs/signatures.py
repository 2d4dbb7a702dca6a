"""What the code itself says of a name: its call forms, its members and their docstrings."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from inspect import Parameter
from itertools import pairwise
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from ascendkit import asc

WIDTH = 92
_UNSTATED = (Parameter.empty, Any, "Any")
_QUALIFIER = re.compile(r"\b(?:[a-z_]\w*\.)+(?=\w)|[~']")
_VARIADIC: dict[object, str] = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}


def _annotation(annotation: Any) -> str:
    for name, alias in (("ArrayLike", ArrayLike), ("DTypeLike", DTypeLike)):
        if annotation == alias:
            return name
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    if "Literal" not in text:
        text = _QUALIFIER.sub("", text)
    text = re.sub(r"<class '?(\w+)'?>", r"\1", text).replace("SupportsIndex", "int")
    # Whether NDArray shows as itself or as ndarray depends on the version of NumPy.
    text = text.replace("NDArray", "ndarray")
    return re.sub(r"\b(ndarray|dtype)\[.*\]", r"\1", text).replace("'", '"')


def _default(value: Any) -> str:
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, asc.DataType):
        return f"asc.{value}"
    if inspect.isclass(value):
        return f"{value.__module__}.{value.__name__}".removeprefix("builtins.")
    text = repr(value).replace("'", '"')
    return "..." if text == "<factory>" else re.sub(r"(?<=\w)\(.+\)", "()", text)


def _spelt(parameter: Parameter, typed: bool = True) -> str:
    text = _VARIADIC.get(parameter.kind, "") + parameter.name
    typed = typed and parameter.annotation not in _UNSTATED
    if typed:
        text += f": {_annotation(parameter.annotation)}"
    if parameter.default is not Parameter.empty:
        text += (" = " if typed else "=") + _default(parameter.default)
    return text


def parameters_of(target: Any) -> list[Parameter]:
    parameters = inspect.signature(target).parameters.values()
    return [p for p in parameters if p.name not in ("self", "cls") and not p.name.startswith("_")]


def _arguments(parameters: list[Parameter], typed: bool = True) -> Iterator[str]:
    starred = False
    for parameter in parameters:
        if parameter.kind is Parameter.KEYWORD_ONLY and not starred:
            yield "*"
        starred |= parameter.kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_POSITIONAL)
        yield _spelt(parameter, typed)


def _call(name: str, parameters: list[Parameter], returns: str) -> str:
    arguments = list(_arguments(parameters))
    if len(line := f"{name}({', '.join(arguments)}){returns}") <= WIDTH:
        return line
    rows: list[str] = []
    for argument in arguments:
        if not rows or len(rows[-1]) + len(argument) + 6 > WIDTH:
            rows.append("")
        rows[-1] += f" {argument},"
    return "\n".join([f"{name}(", *(f"   {row}" for row in rows), f"){returns}"])


def _given(annotation: Any) -> Any:
    """The type of an optional parameter in a form that requires it."""
    return _annotation(annotation).removesuffix(" | None") if annotation is not Any else Any


def _count_and_mask_forms(parameters: list[Parameter]) -> list[list[Parameter]]:
    """A vector instruction takes a count, or in its place a mask and then repeats and strides."""
    names = [parameter.name for parameter in parameters]
    if "count" not in names or names[-1] != "mask":
        return [parameters]
    required = [
        Parameter(p.name, Parameter.POSITIONAL_OR_KEYWORD, annotation=_given(p.annotation))
        if p.default is None
        else p
        for p in parameters
    ]
    at = names.index("count")
    switches = [p for p in required if p.default is False]
    return [
        required[: at + 1] + switches,
        [*required[:at], required[-1], *required[at + 1 : -1]],
    ]


def prototype(name: str, target: Any) -> str:
    result = inspect.signature(target).return_annotation
    silent = inspect.isclass(target) or result in (*_UNSTATED, None)
    returns = "" if silent else f" -> {_annotation(result)}"
    forms = _count_and_mask_forms(parameters_of(target))
    return "\n".join(_call(name, form, returns) for form in forms)


def names_in_order(parameters: list[Parameter]) -> list[str]:
    """Their names, in the order in which `prototype` shows them."""
    forms = _count_and_mask_forms(parameters)
    return list(dict.fromkeys(parameter.name for form in forms for parameter in form))


def names_in(forms: str) -> list[str]:
    """The parameters of hand-written call forms, in order."""
    calls = " ".join(re.findall(r"(?s)\((.*?)\)(?:\n|$| ->)", forms)) + " "
    return list(dict.fromkeys(re.findall(r"(?<![=.\w])[a-z_]\w*", calls)))


def docstring(target: Any) -> str:
    """Its own docstring, and not one that it inherits or that `dataclass` made up."""
    text = target.__dict__.get("__doc__") if inspect.isclass(target) else target.__doc__
    made_up = (text or "").startswith((f"{getattr(target, '__name__', '')}(", "An enumeration"))
    return "" if made_up else inspect.cleandoc(text or "")


@cache
def attribute_docs(owner: Any) -> dict[str, str]:
    """The strings that follow the assignments in a class or a module."""
    body = ast.parse(inspect.getsource(owner)).body
    if inspect.isclass(owner):
        body = body[0].body  # type: ignore[attr-defined]
    found = {}
    for statement, following in pairwise(body):
        match statement, following:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = inspect.cleandoc(text)
    return found


def constant_doc(name: str) -> str:
    """The docstring of one of the kit's constants, from the module that defines it."""
    modules = (m for n, m in sorted(sys.modules.items()) if n.startswith("ascendkit."))
    docs = (attribute_docs(module).get(name) for module in modules if name in vars(module))
    return next(filter(None, docs), "")


def members(cls: type) -> Iterator[tuple[str, str, Any]]:
    """The name, call form and function of each public method and property."""
    seen = set()
    for owner in reversed(cls.__mro__):
        for name in vars(owner):
            member = inspect.getattr_static(cls, name)
            function = getattr(member, "__func__", getattr(member, "fget", member))
            if name.startswith("_") or name in seen or not inspect.isfunction(function):
                continue
            seen.add(name)
            arguments = ", ".join(_arguments(parameters_of(function), typed=False))
            yield name, name if isinstance(member, property) else f"{name}({arguments})", function
