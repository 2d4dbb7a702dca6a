"""Finds the C++ declarations, and gives each a key by which the child process can name it."""

import pkgutil
import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from importlib import import_module
from typing import Any

from ascendkit.cpp.notation import Signature
from ascendkit.isa import enums
from ascendkit.isa.declarations import Api
from ascendkit.isa.signatures import ENUMS, Declared

PACKAGES = ("ascendkit.isa", "ascendkit.library", "ascendkit.cpp.bindings")
"""Where declarations may stand."""


@cache
def import_all(package: str) -> None:
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)


def keyed(declarations: list[Declared]) -> Iterator[tuple[str, Declared]]:
    """Each with its key, in an order that does not depend on the order of imports."""
    counts: Counter[str] = Counter()
    for declared in sorted(declarations, key=lambda each: each.module):
        yield f"{declared.module}:{counts[declared.module]}", declared
        counts[declared.module] += 1


def find(declarations: list[Declared], key: str) -> Declared:
    module, _, number = key.partition(":")
    if not module.startswith(PACKAGES):
        raise LookupError(key)
    import_module(module)
    return [each for each in declarations if each.module == module][int(number)]


def enum_name(declared: Declared) -> str:
    return re.sub(r"^enum( class)?|:.*", "", declared.text).strip()


def all_enums() -> Iterator[tuple[str, Declared]]:
    """The declared enumerations, and the instruction set's others under their own names."""
    yield from keyed(ENUMS)
    taken = {each.target for each in ENUMS} | set(map(enum_name, ENUMS))
    for name, members in vars(enums).items():
        if IntEnum in getattr(members, "__bases__", ()) and taken.isdisjoint((name, members)):
            yield name, Declared(f"enum class {name}", "AscendC", "basic", "", 0, members)


def find_enum(key: str) -> Any:
    return find(ENUMS, key).target if ":" in key else vars(enums)[key]


def target_of(declared: Declared) -> Any:
    return declared.target.target if isinstance(declared.target, Api) else declared.target


def compile_call(declared: Declared, signature: Signature) -> Callable[..., Any]:
    """What a call runs, given the values that C++ sends."""
    names = [f"{'*' * sent.endswith('...')}{name}" for name, sent in signature.sent]
    parameters, target = ", ".join(names), target_of(declared)
    call: Callable[..., Any] = target
    if signature.expression != f"target({parameters})":
        scope = {"target": target, **declared.names}
        call = eval(f"lambda {parameters}: ({signature.expression})", scope)
    return call
