"""A function in the kernel language, as source: its parameters, its syntax and what it calls."""

import ast
import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ascendkit.asc.loop_rewriting import parse_function
from ascendkit.machine.findings import Site
from ascendkit.machine.tracebacks import is_internal


class KernelCode:
    """What `asc.jit` knows of a function without running it."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self.fn = function
        self.options = options
        self.signature = inspect.signature(function)
        # Annotations may be strings, so they are recognised by their text.
        self.constants = frozenset(
            name
            for name, parameter in self.signature.parameters.items()
            if "ConstExpr" in str(parameter.annotation)
        )

    @property
    def site(self) -> Site:
        return Site(self.fn.__code__.co_filename, self.fn.__code__.co_firstlineno)

    @functools.cached_property
    def tree(self) -> ast.FunctionDef | None:
        """Shared between its readers, so none may change it."""
        return parse_function(self.fn)

    def mentioned_names(self) -> set[str]:
        """The globals and attributes that this function and its helpers, decorated or not, use."""
        functions = [self.fn]
        for function in functions:
            functions.extend(dict.fromkeys(f for f in _callees(function) if f not in functions))
        return {name for function in functions for name in _names(function.__code__)}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _callees(function: FunctionType) -> list[FunctionType]:
    names = list(dict.fromkeys(_names(function.__code__)))
    values = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # The enclosing function has not bound it yet.
            continue
    callees = []
    seen_owners = set()
    for value in values:
        if isinstance(value, KernelCode):
            callees.append(value.fn)
        elif isinstance(value, FunctionType):
            if not is_internal(value.__code__.co_filename):
                callees.append(value)
        elif isinstance(value, ModuleType | type) and id(value) not in seen_owners:
            seen_owners.add(id(value))
            members = vars(value)
            values.extend(members.values() if isinstance(value, type) else map(members.get, names))
    return callees
