"""Printing from a C++ kernel, and its assertions."""

import io
from contextlib import redirect_stdout
from typing import Any, NoReturn

from ascendkit.isa import dtypes
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.scalar import debugging
from ascendkit.isa.scalar.values import Scalar
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.machine.core import RUNNING_CORE

_DEBUGGING: dict[str, Any] = {"header": "debugging"}


def _typed(dtype: DataType, value: int | float) -> Scalar:
    if dtype in dtypes.NARROW:
        dtype = dtypes.int8 if dtype.integral else dtypes.float32
    return Scalar(value, dtype)


def _fail_assertion(condition: str, form: str, *values: Any) -> NoReturn:
    core = RUNNING_CORE.get()
    if core is None:
        raise ValueError(f"the assertion `{condition}` failed")
    with redirect_stdout(io.StringIO()) as text:
        debugging.printf(form, *values)
    detail = text.getvalue().strip()
    core.stop("crash", f"the assertion `{condition}` failed{f': {detail}' if detail else ''}")


cpp_struct(
    _typed, "<T> struct Typed { Type<T> dtype; T value; }", namespace="ascendkit", **_DEBUGGING
)
cpp(
    debugging.printf,
    """
    <typename... Values> void PrintTyped(const char* format, Values... values);
    <typename... Values> bool FailAssertion(const char* condition, const char* format,
        Values... values) => fail(condition, format, *values);
    """,
    namespace="ascendkit",
    **_DEBUGGING,
    fail=_fail_assertion,
)
for _tensor in ("Local", "Global"):
    cpp(
        debugging.dump_tensor,
        f"""
        <T> void DumpTensor({_tensor}<T> tensor, uint32_t desc, uint32_t dumpSize);
        <T> void DumpTensor({_tensor}<T> tensor, uint32_t desc, uint32_t dumpSize,
            const ShapeInfo& shapeInfo);
        """,
        **_DEBUGGING,
    )
    cpp(
        debugging.dump_acc_chk_point,
        f"""<T> void DumpAccChkPoint({_tensor}<T> tensor, uint32_t index, uint32_t countOff,
            uint32_t dumpSize);""",
        **_DEBUGGING,
    )
cpp(debugging.trap, "bool Trap();", **_DEBUGGING)
