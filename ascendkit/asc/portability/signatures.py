"""The arguments that the model takes in any form, and pyasc in only one."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ascendkit.asc.portability import traps
from ascendkit.asc.portability.traps import Trap
from ascendkit.asc.portability.values import Constant, Items, RunTime, Value
from ascendkit.isa.enums import SelMode

_TEMPLATE_PARAMETERS = frozenset(
    {"cal_index", "count_value", "depth", "is_set_mask", "mode_id", "src1_pattern"}
)
_FLOAT_ONLY = {("select", "src1"), ("set_deq_scale", "scale")}
_TYPED_MODES = frozenset({"set_atomic_add", "set_atomic_max", "set_atomic_min", "set_atomic_type"})
# The parameters of the forms that a function's signature does not show.
_SELECT = ("dst", "sel_mask", "src0", "src1", "sel_mode", "mask", "", "", "is_set_mask")
_COUNTED_EXTREME = ("dst", "src", "shared_tmp_buffer", "count", "cal_index")


def refused_arguments(
    callee: Callable[..., Any], args: list[Value], keywords: dict[str, Value]
) -> Iterator[tuple[Trap, str]]:
    """Each trap in a call to one of the language's functions, with the parameter at fault."""
    name = getattr(callee, "__name__", "")
    given = {**dict(zip(_positional(callee, args, keywords), args, strict=False)), **keywords}
    if name in _TYPED_MODES and not given:
        yield traps.MISSING_TYPE, "dtype"
    for parameter, value in given.items():
        is_mask = parameter in ("mask", "count")
        match value:
            case RunTime() if parameter in _TEMPLATE_PARAMETERS:
                yield traps.RUN_TIME_ARGUMENT, parameter
            case RunTime() if name == "copy" and is_mask:
                yield traps.RUN_TIME_MASK, parameter
            case Constant(False) if (name, parameter) == ("sync_all", "is_aiv_only"):
                yield traps.MIXED_SYNC_ALL, parameter
            case Constant(int()) if (name, parameter) in _FLOAT_ONLY:
                yield traps.INTEGER_SCALAR, parameter
            case Constant(tuple()) | Items(is_tuple=True) if is_mask:
                yield traps.TUPLE_MASK, parameter
            case Items(words) if name == "select" and is_mask:
                if any(isinstance(word, RunTime) for word in words):
                    yield traps.RUN_TIME_ARGUMENT, parameter
            case Constant(np.generic() as number) if not isinstance(number, float):
                yield traps.NUMPY_SCALAR, parameter


def _positional(
    callee: Callable[..., Any], args: list[Value], keywords: dict[str, Value]
) -> tuple[str, ...]:
    name = getattr(callee, "__name__", "")
    if name == "select":
        # The forms that read the compare register have their repeats in the place of `src1`.
        mode = args[4] if len(args) > 4 else keywords.get("sel_mode")
        is_mode = isinstance(mode, Constant) and mode.value is SelMode.VSEL_TENSOR_SCALAR_MODE
        return _SELECT if is_mode else ()
    if name in ("reduce_max", "reduce_min") and len(args) == len(_COUNTED_EXTREME):
        return _COUNTED_EXTREME
    try:
        return tuple(inspect.signature(callee).parameters)
    except (TypeError, ValueError):
        return ()
