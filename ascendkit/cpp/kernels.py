"""Finds the device's functions in a source, and what each kernel runs on."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ascendkit.cpp.tokens import Tokens
from ascendkit.isa.kernel_types import CORES_PER_BLOCK, KernelType
from ascendkit.machine.findings import Site

SPACES = {"__ubuf__": 1, "__cbuf__": 2, "__ca__": 3, "__cb__": 4, "__cc__": 5, "__fbuf__": 7}
"""The number of the `Space` behind each qualifier."""
VECTOR_FUNCTION = "__simd_vf__"
ON_REGISTERS = (VECTOR_FUNCTION, "__simd_callee__")
_ON_DEVICE = ("__global__", "__aicore__", "__vector__", "__cube__", "__mix__", *ON_REGISTERS)
FUNCTION_QUALIFIERS = (*_ON_DEVICE, "__host__")
WORKSPACE = "__kfc_workspace__"
CUBE_ONLY = "ascendkit_cube_only"

_NOT_NAMES = ("__attribute__", "__mix__", "decltype", "alignas", "requires", "noexcept", "operator")
_DECORATION = {"const", "volatile", "struct", "class", "enum", "typename", WORKSPACE, *SPACES}
_DECORATION |= {"__restrict", "__restrict__"}
_TYPE_WORDS = {"int", "long", "short", "char", "unsigned", "signed", "float", "double", "bool"}
_MIXES = {
    (0, 1): KernelType.MIX_AIV_1_0,
    (1, 0): KernelType.MIX_AIC_1_0,
    (1, 1): KernelType.MIX_AIC_1_1,
    (1, 2): KernelType.MIX_AIC_1_2,
}
_MATMUL_NAMES = {"Matmul", "MatmulImpl"}
_CUBE_NAMES = {"Mmad", "MmadWithSparse", "MmadMx", "LoadData", "Fixpipe"}
_VECTOR_NAMES = {"VECIN", "VECOUT", "VECCALC", "LCM", "AIV", "UB"}


class Parameter(NamedTuple):
    name: str
    """Empty if it has none."""
    end: int
    """The token before which a name would go."""
    is_pack: bool
    is_workspace: bool


class Function(NamedTuple):
    """A function of the device, by the positions of its tokens."""

    start: int
    name: int
    body: int
    """Its opening brace, or 0 if this only declares it."""
    specifiers: frozenset[str]

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.specifiers


class Kernel(NamedTuple):
    name: str
    """With its namespaces."""
    site: Site
    kernel_type: KernelType
    parameters: tuple[str, ...]
    is_template: bool


def device_functions(tokens: Tokens) -> Iterator[Function]:
    end = 0
    for at, text in enumerate(tokens.texts):
        if at >= end and text in _ON_DEVICE:
            start = at
            while tokens[start - 1] not in ("", ";", "{", "}", ":"):
                start = min(start - 1, tokens.partner(start - 1))
            function, end = _function(tokens, start, at)
            if function is not None:
                yield function


def _function(tokens: Tokens, start: int, qualifier: int) -> tuple[Function | None, int]:
    name, initialises = 0, False
    for at in tokens.level(qualifier):
        text = tokens[at]
        if text == "(" and not name and tokens[at - 1] not in _NOT_NAMES:
            name = at - 1
        initialises |= bool(name) and text == ":"
        is_body = text == "{" and not (initialises and tokens[at - 1] not in (")", "}", "..."))
        if is_body or text in (";", "}", ")"):
            specifiers = frozenset(tokens.texts[start:name])
            found = Function(start, name, at if is_body else 0, specifiers) if name else None
            return found, tokens.partner(at) if is_body else at
    return None, len(tokens)


def name_of(tokens: Tokens, function: Function) -> str:
    """Without the arguments that a specialisation has."""
    at = function.name
    if tokens[at] == ">":
        depth = 1
        while depth and at > function.start:
            at -= 1
            depth += (tokens[at] == ">") - (tokens[at] == "<")
        at -= 1
    return tokens[at]


def parameters_of(tokens: Tokens, function: Function) -> list[Parameter]:
    opening = function.name + 1
    closing = tokens.partner(opening)
    if tokens.texts[opening + 1 : closing] in ([], ["void"]):
        return []
    commas, depth = [opening], 0
    for at in tokens.level(opening + 1, closing):
        depth += (tokens[at] == "<") - (tokens[at] == ">")
        if tokens[at] == "," and depth <= 0:
            commas.append(at)
    return [_parameter(tokens, start + 1, end) for start, end in pairwise([*commas, closing])]


def _parameter(tokens: Tokens, start: int, end: int) -> Parameter:
    words = []
    for at in tokens.level(start, end):
        if tokens[at] == "=" or (tokens[at] == "[" and tokens[at + 1] != "["):
            end = at
            break
        is_attribute = "__attribute__" in (tokens[at], tokens[at - 1]) or tokens[at] == "["
        if tokens[at] not in _DECORATION and not is_attribute:
            words.append(tokens[at])
    *before, last = words or [""]
    named = bool(before) and before[-1] != "::" and last.isidentifier() and last not in _TYPE_WORDS
    is_workspace = WORKSPACE in tokens.texts[start:end]
    return Parameter(last if named else "", end, "..." in words, is_workspace)


def find_kernels(tokens: Tokens, tiling_key: int | None = None) -> list[Kernel]:
    """The kernels that the source defines."""
    kernels = []
    for function in device_functions(tokens):
        if function.is_kernel and function.body:
            name = "::".join([*_namespaces(tokens, function.start), name_of(tokens, function)])
            names = tuple(each.name for each in parameters_of(tokens, function))
            kind = _stated_type(tokens, function, tiling_key) or _inferred_type(tokens, function)
            is_template = "template" in function.specifiers
            kernels.append(Kernel(name, tokens.all[function.name].site, kind, names, is_template))
    return kernels


def _namespaces(tokens: Tokens, inner: int) -> list[str]:
    return [
        name
        for at in range(inner)
        if tokens[at] == "namespace" and tokens[at - 1] != "using"
        if tokens[brace := _next_of(tokens, at, "{", ";")] == "{" and tokens.partner(brace) > inner
        for name in tokens.texts[at + 1 : brace]
        if name != "::"
    ]


def _next_of(tokens: Tokens, start: int, *texts: str) -> int:
    return next((at for at in tokens.level(start) if tokens[at] in texts), len(tokens))


def _stated_type(tokens: Tokens, function: Function, tiling_key: int | None) -> KernelType | None:
    body = " ".join(tokens.texts[function.body : tokens.partner(function.body)])
    by_key = dict(re.findall(r"TaskType \( (true|\d+)[uUlL]* , KERNEL_TYPE_(\w+) \)", body))
    if name := by_key.get(str(tiling_key)) or by_key.get("true"):
        return KernelType.__members__.get(name)
    head = " ".join(tokens.texts[function.start : function.name])
    if ratio := re.search(r"__mix__ \( (\d) , (\d) \)", head):
        return _MIXES.get((int(ratio[1]), int(ratio[2])))
    if "__cube__" in function.specifiers:
        return KernelType.AIC_ONLY
    return KernelType.AIV_ONLY if "__vector__" in function.specifiers else None


def _inferred_type(tokens: Tokens, function: Function) -> KernelType:
    names = _reached(tokens, function)
    if names & _MATMUL_NAMES:
        return KernelType.AIC_ONLY if CUBE_ONLY in tokens.source else KernelType.MIX_AIC_1_2
    if names & _CUBE_NAMES:
        return KernelType.MIX_AIC_1_2 if names & _VECTOR_NAMES else KernelType.AIC_ONLY
    return KernelType.MIX_AIV_1_0 if "SyncAll" in names else KernelType.AIV_ONLY


def _reached(tokens: Tokens, function: Function) -> set[str]:
    """The names in a function, and in the declarations of those names, and so on."""
    mentions: defaultdict[str, set[str]] = defaultdict(set)
    for start, end in _declarations(tokens, 0, len(tokens)):
        mentions[_declared_name(tokens, start, end)].update(tokens.texts[start:end])
    reached: set[str] = set()
    waiting = set(tokens.texts[function.name + 1 : tokens.partner(function.body)])
    while waiting:
        reached |= waiting
        waiting = set().union(*(mentions[name] for name in waiting)) - reached
    return reached


def _declarations(tokens: Tokens, start: int, end: int) -> Iterator[tuple[int, int]]:
    at = start
    while at < end:
        if tokens[at] == "{" and ("namespace" in tokens.texts[start:at] or tokens[at - 1] == '"C"'):
            start = at + 1
        else:
            at = max(at, tokens.partner(at))
            if tokens[at] in (";", "}"):
                yield start, at
                start = at + 1
        at += 1


def _declared_name(tokens: Tokens, start: int, end: int) -> str:
    """The class, function or alias that a declaration is about. For a method, its class."""
    depth, words = 0, [""]
    for at in tokens.level(start, end):
        text = tokens[at]
        depth += (text == "<") - (text == ">")
        if depth <= 0 and text in ("(", "{", "=", ":") and tokens[at - 1] not in _NOT_NAMES:
            break
        if depth <= 0 and (text.isidentifier() or text == "::"):
            words.append(text)
    return words[-3] if words[-2:-1] == ["::"] and len(words) > 2 else words[-1]


def kinds_of(kernel_type: KernelType) -> list[str]:
    """The names of the kinds of core that a kernel needs to be built for."""
    counts = CORES_PER_BLOCK[kernel_type]
    return [kind for kind, count in zip(("AIC", "AIV"), counts, strict=True) if count]
