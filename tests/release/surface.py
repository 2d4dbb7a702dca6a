"""Lists what users' programs can rely on. `python surface.py` prints it for the installed kit."""

import argparse
import inspect
from enum import EnumType
from importlib import import_module
from types import ModuleType

from ascendkit.cli import build_parser

_INNER = (
    "array constexpr dtype enums memory_allocator ops properties range struct tensor types utils"
)
LANGUAGE = ["", ".adv", ".lib", ".lib.host", ".lib.runtime", ".runtime", ".runtime.config"]
ALIASES = [".language", ".language.basic", ".language.fwk", ".language.fwk.tpipe", ".language.core"]
ALIASES += [f".language.core.{name}" for name in _INNER.split()]
SAMPLES = "add gemm getrf matmul_ibshare matmul_leakyrelu solve spmm trsm"
_VARIABLE = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def parameters(target):
    """Such as `/a b= *c=`, for by position only, with a default, and by keyword only."""
    try:
        found = inspect.signature(target).parameters.values()
    except (TypeError, ValueError):
        return None
    marks = {inspect.Parameter.KEYWORD_ONLY: "*", inspect.Parameter.POSITIONAL_ONLY: "/"}
    return [
        marks.get(each.kind, "") + each.name + "=" * (each.default is not each.empty)
        for each in found
        if each.kind not in _VARIABLE and not each.name.startswith("_")
    ]


def members(name, target):
    if isinstance(target, EnumType):
        yield f"{name} = {' '.join(target.__members__)}"
        return
    signature = parameters(target) if callable(target) else None
    yield name if signature is None else f"{name}({' '.join(signature)})"
    if inspect.isclass(target):
        for member in dir(target):
            homes = [home for home in target.__mro__ if member in vars(home)]
            if not member.startswith("_") and homes[0].__module__.startswith("ascendkit"):
                value = getattr(target, member)
                yield from members(f"{name}.{member}", value if inspect.isroutine(value) else None)


def options():
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for command, parser in commands.choices.items():
        for action in parser._actions:
            for option in action.option_strings:
                yield from (
                    f"$ {command} {option} {choice}".strip() for choice in action.choices or [""]
                )


def surface():
    packages = ["", ".blocks", ".sparse", ".tiling", *(f".asc{path}" for path in LANGUAGE)]
    for path in (f"ascendkit{package}" for package in packages):
        module = import_module(path)
        for name in module.__all__:
            if not isinstance(target := getattr(module, name), ModuleType):
                yield from members(f"{path}:{name}", target)
    for name in SAMPLES.split():
        path = f"ascendkit.examples.{name}.{name}"
        yield from members(f"{path}:{name}", getattr(import_module(path), name))
    yield from options()


if __name__ == "__main__":
    print("\n".join(sorted(surface())))
