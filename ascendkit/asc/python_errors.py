"""Explains a Python error in a kernel in the language's own terms.

The APIs do not test the type of each argument, which would slow every call. A wrong one fails
somewhere inside, and its traceback tells which call and which argument it was.
"""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from dis import opmap
from enum import EnumType
from types import FrameType, TracebackType
from typing import Any

from ascendkit.asc.near_names import closest
from ascendkit.isa.declarations import APIS, Api
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.library import calls
from ascendkit.machine.core import Core
from ascendkit.machine.tracebacks import entries, is_internal

_NO_INTEGER = re.compile(r"'([\w.]+)' object cannot be interpreted as an integer")
_WRONG_CALL = re.compile(r"([\w.]+?)(?:\.__init__)?\(\) (?:missing|takes|got) ")
_FROM_ARGUMENTS = (AttributeError, LookupError, OverflowError, TypeError, ValueError)
_ANY_NUMBER = frozenset({"scalar", "value", "padding_value"})
_TENSOR = r"'?(?:Local|Global)Tensor\b"
_HINTS = {
    rf"(?:operand type|not supported between|ufunc|argument must be).*{_TENSOR}": (
        "A tensor has no operators, and x[i] is the tensor from element i on. Compute with an "
        "instruction such as asc.add(dst, a, b, count), or read one element with x.get_value(i)."
    ),
    rf"{_TENSOR}.* item assignment": (
        "Write one element with x.set_value(i, value), and many with asc.duplicate or "
        "asc.data_copy."
    ),
    rf"{_TENSOR}.* no len|(?:Tensor|GlobalAddress)' object has no attribute '(?:shape|ndim)'": (
        "A kernel sees no shapes: pass the lengths that it needs as arguments."
    ),
    r"GlobalAddress'? ?(?:object is not subscriptable|$)|GlobalTensor\(\) takes no": (
        "An array arrives as an address. Make a tensor of it: x_gm = asc.GlobalTensor(), then "
        "x_gm.set_global_buffer(x + offset)."
    ),
    r"must be a tensor, not (?:TQue|TBuf)": (
        "A queue gives its tensors with alloc_tensor and deque, and a TBuf with get."
    ),
    r"must be a tensor, not (?:Scalar|int|float)$": (
        "Check the order of the arguments. With a number, use the instruction whose name ends in "
        "s, such as asc.adds; on two numbers, use Python's operators."
    ),
    r"'Scalar' does not support ufuncs": (
        "The Scalar unit has no mathematical functions: put the value in a tensor, and use an "
        "instruction such as asc.sqrt."
    ),
    r"'DataType' object is not callable|'Scalar' object has no attribute": (
        "Convert a run-time value with x.cast(dtype), and a constant with asc.number(x, dtype)."
    ),
}
_DESCRIBED = {"function": "a function that was not called", "type": "a class"}


def explained(error: Exception, core: Core) -> Exception:
    """`error` with notes, or in its place one that says what was wrong with the call."""
    call, last = _failed_call(error)
    result = error
    if isinstance(error, AttributeError) and _lacks_memory(error):
        result = ValueError(
            f"this {type(error.obj).__name__} has no memory yet: a global tensor needs "
            "set_global_buffer, and a local one comes from a queue, a TBuf or an address"
        )
    elif isinstance(error, AttributeError) and call is None:
        _suggest_attribute(error)
    elif call is not None and isinstance(error, _FROM_ARGUMENTS) and not _on_purpose(last):
        result = TypeError(_blame(error, call))
    for pattern, hint in _HINTS.items():
        if re.search(pattern, str(result)):
            result.add_note(hint)
    if isinstance(result, TypeError) and (api := _api_of(result, call)):
        result.add_note(f"See {api.doc} for {_prototype(api)}.")
    if len(core.launch.cores) > 1:
        result.add_note(f"This happened on {core.id.name}.")
    return result.with_traceback(error.__traceback__)


def _failed_call(error: Exception) -> tuple[FrameType | None, TracebackType]:
    """The model's frame that the user's last line called, and the traceback's last entry."""
    call = None
    for entry, is_ours in entries(error):
        frame = entry.tb_frame
        passes_on = frame.f_globals.get("__name__") == "enum" or _is_wrapper(frame)
        call = (call or (None if passes_on else frame)) if is_ours else None
    return call, entry


def _is_wrapper(frame: FrameType) -> bool:
    """Whether it only hands a high-level API's arguments to the function that takes them."""
    return frame.f_globals is vars(calls) and frame.f_code.co_name == "entered"


def _on_purpose(last: TracebackType) -> bool:
    code = last.tb_frame.f_code
    return is_internal(code.co_filename) and code.co_code[last.tb_lasti] == opmap["RAISE_VARARGS"]


def _lacks_memory(error: AttributeError) -> bool:
    return isinstance(error.obj, Tensor) and error.name in Tensor.__slots__


def _suggest_attribute(error: AttributeError) -> None:
    owner, name = error.obj, error.name
    kind = owner if isinstance(owner, EnumType) else type(owner)
    if name is None or not kind.__module__.startswith("ascendkit."):
        return
    if isinstance(owner, EnumType):
        known = list(owner.__members__)
        message = f"asc.{kind.__name__} has no member {name}"
        guess = closest(name, known) or next((m for m in known if name in m.split("_")), None)
    else:
        known = [member for member in dir(owner) if not member.startswith("_")]
        message, guess = str(error), closest(name, known)
    # Without a name, Python adds no guess of its own.
    error.args, error.name = (f"{message}; did you mean {guess}?" if guess else message,), None


def _blame(error: Exception, call: FrameType) -> str:
    """What to say of an error that the model did not raise on purpose."""
    name, arguments = _name_of(call), dict(_arguments(call))
    if match := _NO_INTEGER.match(str(error)):
        wrong = {
            parameter: value
            for parameter, value in arguments.items()
            if _type_name(value) == match[1].rpartition(".")[2] and parameter not in _ANY_NUMBER
        }
        if wrong:
            values = " or ".join(dict.fromkeys(map(_describe, wrong.values())))
            return f"{name}: {' or '.join(wrong)} must be an integer, not {values}"
    if isinstance(error, AttributeError):
        for parameter, value in arguments.items():
            if value is error.obj and value is not None:
                return f"{name}: {parameter} cannot be {_describe(value)}"
    given = ", ".join(f"{key} is {_describe(v)}" for key, v in arguments.items() if v is not None)
    return (
        f"{name} cannot use its arguments: {given}. It failed with {error!r}; "
        "ASCENDKIT_FULL_TRACEBACK=1 shows where"
    )


def _name_of(call: FrameType) -> str:
    if api := _api_running(call):
        return api.name
    owner, method = call.f_locals.get("self"), call.f_code.co_name
    if owner is None:
        return method
    return type(owner).__name__ + ("" if method.startswith("__") else f".{method}")


def _arguments(call: FrameType) -> Iterator[tuple[str, Any]]:
    """The call's arguments, and the fields of those that are parameter structs."""
    names, rest, _, values = inspect.getargvalues(call)
    given = {name: values.get(name) for name in names}
    if not isinstance(given.get("self"), Scalar):
        given.pop("self", None)
    if isinstance(key := given.pop("key", None), slice):
        key = key.start
    given.update({} if key is None else {"the offset": key})
    for place, value in enumerate(values.get(rest or "", ()), len(given) + 1):
        given[f"argument {place}"] = value
    for name, value in given.items():
        yield ("the value" if name == "self" else name), value
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            yield from ((f.name, getattr(value, f.name)) for f in dataclasses.fields(value))


def _type_name(value: Any) -> str:
    return type(value.value if isinstance(value, Scalar) else value).__name__


def _describe(value: Any) -> str:
    if isinstance(value, Scalar):
        return f"the run-time {value.dtype} {value}"
    if isinstance(value, int | float | str | tuple | type | None):
        return repr(value)
    return _DESCRIBED.get(type(value).__name__, f"a {type(value).__name__}")


def _api_running(call: FrameType) -> Api | None:
    """The functions of one family share their code, and differ in the `kind` that they enclose."""
    if isinstance(api := getattr(call.f_locals.get("kind"), "api", None), Api):
        return api
    if call.f_back and _is_wrapper(call.f_back):
        return APIS[call.f_back.f_locals["api"].name]
    found = [api for api in APIS.values() if _code_of(api.target) is call.f_code]
    return found[0] if len(found) == 1 else None


def _code_of(target: Any) -> Any:
    function = vars(target).get("__init__") if isinstance(target, type) else target
    return getattr(function, "__code__", None)


def _api_of(error: TypeError, call: FrameType | None) -> Api | None:
    if call is not None:
        return _api_running(call)
    match = _WRONG_CALL.match(str(error))
    if match is None:
        return None
    return next(
        (a for a in APIS.values() if getattr(a.target, "__qualname__", "") == match[1]), None
    )


def _prototype(api: Api) -> str:
    parameters = inspect.signature(api.target).parameters.values()
    names = [
        parameter.name if parameter.default is parameter.empty else f"[{parameter.name}]"
        for parameter in parameters
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.name != "self"
    ]
    has_more = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
    return f"{api.name}({', '.join(names + ['...'] * has_more)})"
