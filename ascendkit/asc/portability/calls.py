"""The walk over calls: into helpers, and past the language's own functions."""

import ast
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ascendkit.asc.exports import HOMES
from ascendkit.asc.kernel_code import KernelCode
from ascendkit.asc.portability import traps
from ascendkit.asc.portability.expressions import ExpressionWalk, Verdict, fold
from ascendkit.asc.portability.extensions import extension_values, extensions_called
from ascendkit.asc.portability.signatures import refused_arguments
from ascendkit.asc.portability.values import (
    Constant,
    Elements,
    Items,
    RunTime,
    Value,
    is_number,
    passed,
)
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.machine.tracebacks import is_internal

_INDEX_QUERIES = frozenset({"get_block_idx", "get_block_num", "get_sub_block_idx"})
_TENSOR_SOURCES = frozenset({"alloc_tensor", "deque", "get", "get_with_offset", "reinterpret_cast"})
_MMAD_FIELDS = (
    *("m", "n", "k", "is_bias", "fm_offset", "en_ssparse", "en_winograd_a", "en_winograd_b"),
    *("unit_flag", "cmatrix_source", "cmatrix_init_val"),
)
_OLD_MMAD_FIELDS, _NEW_MMAD_FIELDS = set(_MMAD_FIELDS[3:8]), set(_MMAD_FIELDS[8:])


class Helper(NamedTuple):
    """A helper as it was translated at its first call, which serves all later ones."""

    code: KernelCode
    constants: dict[str, Value]
    result: Value
    kinds: dict[str, str]


class CallWalk(ExpressionWalk):
    def __init__(
        self,
        code: KernelCode,
        arguments: dict[str, Value],
        log: Verdict,
        helpers: dict[str, Helper],
    ) -> None:
        super().__init__(code, {k: v for k, v in arguments.items() if k in code.constants}, log)
        self.names = {k: v for k, v in arguments.items() if k not in code.constants}
        self.helpers = helpers
        self.remembered: set[str] = set()
        """The helpers whose result types pyasc has at hand here."""

    def walk(self) -> Value:
        """Walk the function's body, and return what it returns."""
        raise NotImplementedError

    def call(self, node: ast.Call) -> Value:
        owner, method = Value(), ""
        if isinstance(node.func, ast.Attribute):
            owner, method = self.evaluate(node.func.value), node.func.attr
            callee = self.attribute(owner, method)
        else:
            callee = self.evaluate(node.func)
        args = [self.evaluate(argument) for argument in node.args]
        keywords = {keyword.arg or "": self.evaluate(keyword.value) for keyword in node.keywords}
        used = extensions_called(callee, method, keywords)
        self.log.extensions |= dict.fromkeys(
            [*used, *extension_values([*args, *keywords.values()])]
        )
        if method in ("cast", "ceildiv") and is_number(owner):
            self.report(node, traps.CONSTANT_METHOD, name=method)
        if isinstance(owner, RunTime):
            return _of_type(args) if method == "cast" else RunTime(owner.integral)
        if not isinstance(callee, Constant):
            return _call_method(owner, method, [*args, *keywords.values()])
        if isinstance(callee.value, KernelCode):
            return self._call_helper(node, callee.value, args, keywords)
        if isinstance(owner, Constant) and isinstance(owner.value, DataType):
            return fold(callee.value, *args)
        return self._call_other(node, callee.value, args, keywords)

    def _call_other(
        self, node: ast.Call, callee: Any, args: list[Value], keywords: dict[str, Value]
    ) -> Value:
        name = getattr(callee, "__name__", "")
        if callee is int or callee is float or callee is len:
            if args and isinstance(args[0], RunTime) and callee is not len:
                self.report(node, traps.CONVERSION, name=name)
            return fold(callee, *args)
        if not str(getattr(callee, "__module__", "")).startswith(HOMES):
            is_ours = isinstance(callee, FunctionType) and is_internal(callee.__code__.co_filename)
            if not is_ours and not isinstance(callee, type) and _is_free(node, callee):
                self.report(node, traps.UNDECORATED, name=name)
            # NumPy's scalar types are followed, because no API takes their values.
            is_scalar_type = isinstance(callee, type) and issubclass(callee, np.generic)
            return fold(callee, *args) if is_scalar_type else Value()
        for trap, parameter in refused_arguments(callee, args, keywords):
            self.report(node, trap, name=name, parameter=parameter)
        if name in ("GlobalTensor", "LocalTensor"):
            return Elements(next(map(_element_type, [*args, *keywords.values()]), None))
        if name == "ceildiv" and len(args) == 2:
            result = self.arithmetic(node, ast.FloorDiv(), *args)
            return result if isinstance(result, RunTime) else fold(callee, *args)
        if name == "number":
            return _of_type([*args, *keywords.values()][1:])
        if name in _INDEX_QUERIES:
            return RunTime(True)
        if name == "MmadParams":
            self._check_mmad(node, {**dict(zip(_MMAD_FIELDS, args, strict=False)), **keywords})
        return Value()

    def _check_mmad(self, node: ast.Call, fields: dict[str, Value]) -> None:
        optional = fields.keys() - {"m", "n", "k"}
        if fields and optional not in (_OLD_MMAD_FIELDS, _NEW_MMAD_FIELDS):
            self.report(node, traps.DROPPED_FIELDS)
        match fields.get("unit_flag"):
            case Constant(int(value)) if value > 1:
                self.report(node, traps.NARROWED_FLAG, value=value)

    def _call_helper(
        self, node: ast.Call, code: KernelCode, args: list[Value], keywords: dict[str, Value]
    ) -> Value:
        name = code.fn.__name__
        try:
            given = code.signature.bind(*args, **keywords).arguments
        except TypeError:
            return Value()
        arguments = {}
        for parameter, declared in code.signature.parameters.items():
            value = given.get(parameter, Constant(declared.default))
            if not isinstance(value, Value):
                value = Value()
            elif parameter not in code.constants:
                if kind := _constant_kind(value):
                    self.report(node, traps.NOT_RUN_TIME, kind=kind, parameter=parameter, name=name)
                value = passed(value)
            arguments[parameter] = value
        kinds = {k: _kind(value) for k, value in arguments.items() if k not in code.constants}
        if name not in self.helpers:
            walk = type(self)(code, arguments, self.log, self.helpers)
            self.helpers[name] = Helper(code, walk.constants, Value(), kinds)
            # pyasc shares its record with a helper only once the record has an entry.
            walk.remembered = self.remembered or set()
            self.helpers[name] = Helper(code, walk.constants, walk.walk(), kinds)
            self.remembered.add(name)
        elif name not in self.remembered:
            self.report(node, traps.FORGOTTEN_HELPER, name=name)
        first = self.helpers[name]
        if first.code.fn.__code__ is not code.fn.__code__:
            self.report(node, traps.SAME_NAME, name=name)
            return Value()
        for parameter, was in first.constants.items():
            match was, arguments[parameter]:
                case Constant(old), Constant(new) if old is not new and repr(old) != repr(new):
                    texts = {"first": repr(old), "second": repr(new), "parameter": parameter}
                    self.report(node, traps.SECOND_CONSTANT, name=name, **texts)
        for parameter, kind in first.kinds.items():
            if kind and kinds[parameter] not in ("", kind):
                texts = {"first": kind, "second": kinds[parameter], "parameter": parameter}
                self.report(node, traps.SECOND_TYPE, name=name, **texts)
                return Value()
        return passed(first.result)


def _is_free(node: ast.Call, callee: Any) -> bool:
    """Whether the callee is a plain function. pyasc lets the methods of a constant through."""
    owner = getattr(callee, "__self__", None)
    return isinstance(node.func, ast.Name) or owner is None or isinstance(owner, ModuleType)


def _call_method(owner: Value, method: str, args: list[Value]) -> Value:
    """A method of an object that exists only at run time. Tensors keep track of their type."""
    if method == "get_value":
        return RunTime(owner.integral if isinstance(owner, Elements) else None)
    for argument in args:
        match argument:
            case Constant(DataType() as dtype) if method in _TENSOR_SOURCES:
                return Elements(dtype)
    if method == "set_global_buffer" and isinstance(owner, Elements):
        owner.dtype = next(map(_element_type, args), None)
    return Value()


def _element_type(value: Value) -> DataType | None:
    match value:
        case Constant(GlobalAddress(dtype=dtype) | (DataType() as dtype)):
            return dtype
    return value.dtype if isinstance(value, Elements) else None


def _kind(value: Value) -> str:
    """As much of a run-time argument's type as is known for certain."""
    if isinstance(value, RunTime) and value.integral is not None:
        return "an integer" if value.integral else "a float"
    dtype = _element_type(value)
    return f"{dtype} elements" if dtype else ""


def _of_type(args: list[Value]) -> RunTime:
    match args:
        case [Constant(DataType() as dtype)]:
            return RunTime(dtype.integral)
    return RunTime()


def _constant_kind(value: Value) -> str:
    """The name of the value's type, if pyasc cannot pass such a value at run time."""
    match value:
        case Items():
            return "tuple"
        case Constant(int()):
            return ""
        case Constant(None | str() | tuple() | list() | Enum() | DataType() as constant):
            return type(constant).__name__
    return ""
