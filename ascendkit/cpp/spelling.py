"""Spells the model's messages in C++, from the declarations."""

import ast
import inspect
import re
from contextlib import suppress
from functools import cache

from ascendkit.cpp import notation, registry
from ascendkit.cpp.notation import Signature
from ascendkit.isa.declarations import APIS
from ascendkit.isa.signatures import FUNCTIONS, STRUCTS, Declared

registry.import_all("ascendkit.isa")  # A message may name an API that the kernel has not called.

_MARK = re.compile(r"(?<![^\s(`])@([A-Za-z][\w.]*\w)(\((?:[^()]|\([^()]*\))*\))?")
_BARE = re.compile(
    r"(?P<users>\b(?:argument|tensor|queue|TBuf|pool|array) \S+|\S+\.\w+:\d+)"
    r"|(?<![\w.:])(?:[A-Z]\w*\.)?(?:[a-z][a-z0-9]*(?:_[a-z0-9]+)+|enque|deque)\b"
)
_IRREGULAR = {
    "enque": "EnQue",
    "deque": "DeQue",
    "get_tpipe_ptr": "GetTPipePtr",
    "asc_vf_call": "asc_vf_call",
}
_PHRASES = {
    "pass the kernel_type that has such a core to @jit": "mark the kernel __vector__, __cube__ or "
    "__mix__(1, 2) to match",
    "pass kernel_type=@runtime.config.KernelType.MIX_AIV_1_0 to @jit, or MIX_AIC_1_0": "mark the "
    "kernel __mix__(0, 1), or __mix__(1, 0)",
}
_CONSTANTS = {"True": "true", "False": "false", "None": "nullptr"}


def _camel_case(name: str) -> str:
    return _IRREGULAR.get(name) or "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _overloads(api: str) -> list[tuple[Declared, Signature]]:
    target = APIS[api].target if api in APIS else None
    return [
        (declared, signature)
        for declared in FUNCTIONS
        if target is not None and registry.target_of(declared) is target
        for signature in notation.signatures(declared)
        if declared.namespace != "ascendkit"
    ]


@cache
def name(api: str) -> str:
    """`data_copy` as `DataCopy`, and `TQue.enque` as `TQue::EnQue`."""
    if not re.fullmatch(r"[\w.]+", api):
        return api
    *owners, member = api.removeprefix("adv.").split(".")
    declared = [signature.name for _, signature in _overloads(api)]
    alike = [each for each in declared if each.lower() == member.replace("_", "").lower()]
    spelt = min(alike) if alike else declared[0] if declared else _camel_case(member)
    return "::".join([*(owner for owner in owners if owner != "Tensor"), spelt])


def spell(text: str) -> str:
    for python, cpp in _PHRASES.items():
        text = text.replace(python, cpp)
    return _BARE.sub(_bare, _MARK.sub(_marked, text))


def _bare(match: re.Match[str]) -> str:
    word = match[0]
    if match["users"]:
        return word
    if word in APIS or f"adv.{word}" in APIS:
        return name(word if word in APIS else f"adv.{word}")
    if any(api.endswith(f".{word}") for api in APIS):
        return _camel_case(word)
    return _parameter_names(len(FUNCTIONS)).get(word, word)


@cache
def _parameter_names(_declarations: int) -> dict[str, str]:
    texts = " ".join(declared.text for declared in (*FUNCTIONS, *STRUCTS))
    names = {notation.snake_case(each): each for each in re.findall(r"\b[a-z]+[A-Z0-9]\w*", texts)}
    return {**names, "repeat_times": "repeatTime", "set_global_buffer": "SetGlobalBuffer"}


def _marked(match: re.Match[str]) -> str:
    api, arguments = match[1], match[2]
    owner, _, member = api.partition(".")
    for _, declared in registry.all_enums():
        if declared.target.__name__ == owner:
            scopes = [declared.namespace, registry.enum_name(declared)]
            if member and not declared.text.startswith("enum class"):
                scopes.pop()
            spelt = declared.names.get(member, member).partition("|")[0]
            return "::".join(filter(None, [*scopes, spelt])) + (arguments or "")
    function = f"AscendC::{name(api)}"
    if arguments is None:
        return function
    given = list(filter(None, notation.split(_MARK.sub(_marked, arguments[1:-1]), ",")))
    for declared, signature in _overloads(api):
        with suppress(TypeError, LookupError):
            return function + _arranged(declared, signature, given)
    values = [_CONSTANTS.get(each, each) for each in given]
    if values[:1] == ["dtype"]:
        return f"{function}<T>({', '.join(values[1:])})"
    return f"{function}({', '.join(values)})"


def _arranged(declared: Declared, signature: Signature, given: list[str]) -> str:
    """Arguments in Python's order, shared out between the template's list and the function's."""
    python = inspect.signature(registry.target_of(declared))
    keywords = dict(each.split("=", 1) for each in given if "=" in each)
    values = python.bind_partial(*(each for each in given if "=" not in each), **keywords).arguments
    call = ast.parse(signature.expression, mode="eval").body
    if not isinstance(call, ast.Call) or ast.unparse(call.func) != "target":
        raise LookupError
    sources = python.bind_partial(*call.args, **{k.arg or "": k.value for k in call.keywords})
    by_name = {
        ast.unparse(sources.arguments[parameter]).removesuffix("_"): _CONSTANTS.get(value, value)
        for parameter, value in values.items()
    }
    template, ordinary = (
        [by_name.pop(parameter.name) for parameter in group if parameter.name in by_name]
        for group in (signature.template, signature.parameters)
    )
    if by_name:
        raise LookupError
    settings = f"<{', '.join(template)}>" if template else ""
    return f"{settings}({', '.join(ordinary)})"
