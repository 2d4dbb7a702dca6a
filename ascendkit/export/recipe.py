"""Describes a launch as JSON from which another interpreter can rebuild its kernel.

pyasc lives in an environment that has neither this kit nor the script's dependencies, so the
script is not imported there. The recipe holds the source of the kernel and of all that it names.
A value is a list that starts with its kind; `worker.py` has the meaning of each kind.
"""

import __future__

import ast
import dataclasses
import inspect
import sys
import textwrap
from collections.abc import Mapping
from enum import Enum
from functools import cache
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ascendkit import asc
from ascendkit.asc.arguments import element_type_of
from ascendkit.asc.exports import HOMES
from ascendkit.asc.jit import Request
from ascendkit.asc.kernel_code import KernelCode

Value = list[Any]


class NotExportableError(Exception):
    """The message says what about a kernel keeps it from pyasc."""


def describe_call(request: Request) -> dict[str, Any]:
    """What tells one translation of a kernel from another: types, constants and options."""
    return _Recipe().call(request)


def describe_launch(request: Request) -> dict[str, Any]:
    if request.extensions:
        names = " and ".join(request.extensions)
        raise NotExportableError(f"it uses {names}, an extension of this kit that pyasc lacks")
    recipe = _Recipe()
    call = recipe.call(request)
    kernel = recipe.value(request.kernel)
    return {**call, "kernel": kernel}


class _Recipe:
    def __init__(self) -> None:
        self._namespaces: list[dict[str, Value | None]] = []
        self._definitions: list[dict[str, Any]] = []
        self._namespace_numbers: dict[int, int] = {}
        self._definition_numbers: dict[int, int] = {}

    def call(self, request: Request) -> dict[str, Any]:
        arguments = {
            name: self.value(value) if name in request.kernel.constants else self._type_of(value)
            for name, value in request.arguments.items()
        }
        return {
            "arguments": arguments,
            "options": {name: self.value(value) for name, value in request.options.items()},
            "namespaces": self._namespaces,
            "definitions": self._definitions,
        }

    def _type_of(self, argument: Any) -> Value:
        if isinstance(argument, asc.Struct):
            return ["blank", self.value(type(argument))]
        if isinstance(argument, np.generic):
            return ["numpy", argument.dtype.name, 0]
        if isinstance(argument, bool | int | float):
            return ["literal", next(k for k in (bool, int, float) if isinstance(argument, k))()]
        return ["array", element_type_of(argument).name]

    def value(self, value: Any) -> Value:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return ["literal", value]
        if isinstance(value, asc.DataType):
            return ["dtype", value.name]
        if (path := _language_paths().get(id(value))) is not None:
            return ["asc", path]
        if isinstance(value, Enum):
            return ["member", self.value(kind), value.name]
        if isinstance(value, np.generic):
            return ["numpy", value.dtype.name, value.item()]
        if isinstance(value, tuple | list):
            items = [self.value(item) for item in value]
            return ["sequence", self.value(kind), items]
        if kind is dict:
            return ["dict", [[self.value(key), self.value(item)] for key, item in value.items()]]
        if isinstance(value, ModuleType):
            if _is_everywhere(value.__name__):
                return ["import", value.__name__, ""]
            return ["namespace", self._namespace(vars(value))]
        if isinstance(value, KernelCode):
            return self._definition(value, value.fn)
        if callable(value) and hasattr(value, "__qualname__"):
            if _is_everywhere(module := getattr(value, "__module__", None) or ""):
                return ["import", module, value.__qualname__]
            if isinstance(value, type | FunctionType):
                return self._definition(value, value)
        return self._instance(value)

    def _instance(self, value: Any) -> Value:
        kind = type(value)
        if dataclasses.is_dataclass(kind):
            state = {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
        elif hasattr(value, "__dict__") and not _is_everywhere(kind.__module__):
            state = vars(value)
        else:
            raise NotExportableError(f"a {kind.__name__} cannot be a constant of a kernel")
        members = {name: self.value(member) for name, member in state.items()}
        # The language's classes are pyasc's on the other side, with insides of their own.
        is_built = isinstance(value, asc.Struct) or id(kind) in _language_paths()
        return ["built" if is_built else "instance", self.value(kind), members]

    def _namespace(self, names: Mapping[str, Any]) -> int:
        number = self._namespace_numbers.setdefault(id(names), len(self._namespaces))
        if number == len(self._namespaces):
            self._namespaces.append({})
        return number

    def _definition(self, value: Any, code: Any) -> Value:
        if id(value) not in self._definition_numbers:
            # The place is taken first, since a definition may name itself.
            definition = self._describe_source(value, code)
            self._definition_numbers[id(value)] = len(self._definitions)
            self._definitions.append(definition)
            if "source" in definition:
                self._add_needs(definition, value, code)
        return ["definition", self._definition_numbers[id(value)]]

    def _describe_source(self, value: Any, code: Any) -> dict[str, Any]:
        if isinstance(code, type) and issubclass(code, asc.Struct):
            fields = {name: self.value(field) for name, field in code.struct_fields.items()}
            return {"name": code.__name__, "fields": fields}
        try:
            lines, first = inspect.getsourcelines(code)
            node = ast.parse(source := textwrap.dedent("".join(lines))).body[0]
        except (OSError, TypeError, SyntaxError):
            node = None
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            raise NotExportableError(f"the source of {code.__name__} cannot be found")
        if isinstance(value, KernelCode):
            first += node.lineno - 1
            source = "".join(source.splitlines(keepends=True)[node.lineno - 1 :])
        return {
            "name": node.name,
            "source": source,
            "file": inspect.getfile(code),
            "line": first,
            "is_jit": isinstance(value, KernelCode),
        }

    def _add_needs(self, definition: dict[str, Any], value: Any, code: Any) -> None:
        is_class = isinstance(code, type)
        names = vars(sys.modules[code.__module__]) if is_class else code.__globals__
        own = () if is_class else code.__code__.co_varnames
        needs: dict[tuple[int, str], None] = {}

        def need(owner: Mapping[str, Any], name: str) -> Any:
            number = self._namespace(owner)
            needs[number, name] = None
            if name not in self._namespaces[number]:
                self._namespaces[number][name] = None
                try:
                    self._namespaces[number][name] = self.value(owner[name])
                except NotExportableError:
                    # pyasc names it if the translation ever gets there.
                    return None
            return owner[name]

        def resolve(node: ast.AST) -> Any:
            if isinstance(node, ast.Name) and node.id in names and node.id not in own:
                return need(names, node.id)
            if isinstance(node, ast.Attribute):
                owner = resolve(node.value)
                if _is_own_module(owner) and node.attr in vars(owner):
                    return need(vars(owner), node.attr)
            return None

        for node in ast.walk(ast.parse(definition["source"])):
            resolve(node)
        definition["namespace"] = self._namespace(names)
        definition["needs"] = list(needs)
        definition["string_annotations"] = names.get("annotations") is __future__.annotations


def _is_everywhere(module: str) -> bool:
    """Whether pyasc's environment has this module too."""
    package = module.partition(".")[0]
    return package == "numpy" or package in sys.stdlib_module_names


def _is_own_module(value: Any) -> bool:
    return (
        isinstance(value, ModuleType)
        and id(value) not in _language_paths()
        and not _is_everywhere(value.__name__)
    )


@cache
def _language_paths() -> dict[int, str]:
    """The name below `asc` of each of the language's modules, classes and functions, by id."""
    paths = {id(asc): ""}
    prefixes = ("", "adv.", "runtime.", "runtime.config.", "lib.", "lib.host.", "lib.runtime.")
    modules = [import_module(f"{asc.__name__}.{prefix}".rstrip(".")) for prefix in prefixes]
    for prefix, module in zip(prefixes, modules, strict=True):
        for name, member in vars(module).items():
            home = member.__name__ if isinstance(member, ModuleType) else type(member).__module__
            if callable(member):
                home = getattr(member, "__module__", home)
            if not name.startswith("_") and home.startswith(HOMES):
                paths.setdefault(id(member), prefix + name)
    return paths
