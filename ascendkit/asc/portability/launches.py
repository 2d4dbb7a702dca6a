"""The portability findings of one launch."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ascendkit.asc.kernel_code import KernelCode
from ascendkit.asc.portability import traps
from ascendkit.asc.portability.expressions import Verdict, report
from ascendkit.asc.portability.extensions import extension_values
from ascendkit.asc.portability.statements import FunctionWalk
from ascendkit.asc.portability.values import Items, Record, RunTime, is_number, of_object
from ascendkit.isa.kernel_types import KernelType
from ascendkit.isa.scalar.structs import Struct
from ascendkit.machine.findings import Finding

_MOST_REMEMBERED = 256
_remembered: dict[tuple[object, ...], Verdict] = {}


class Portability(NamedTuple):
    findings: list[Finding]
    extensions: list[str]


def portability_of(
    kernel: KernelCode, arguments: Mapping[str, Any], misread_type: KernelType | None
) -> Portability:
    """`arguments` are as the kernel sees them. `misread_type` is one that pyasc would not infer."""
    kinds = [
        repr(value) if name in kernel.constants else (type(value), getattr(value, "dtype", None))
        for name, value in arguments.items()
    ]
    key = (kernel, misread_type, *kinds)
    verdict = _remembered.get(key)
    if verdict is None:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        verdict = _remembered[key] = _walk(kernel, arguments, misread_type)
    findings = [replace(finding, count=1, cores=[]) for finding in verdict.collected()]
    return Portability(findings, list(verdict.extensions))


def _walk(
    kernel: KernelCode, arguments: Mapping[str, Any], misread_type: KernelType | None
) -> Verdict:
    log = Verdict()
    if misread_type is not None:
        report(log, kernel.site, traps.WRONG_TYPE, name=misread_type.name)
    values = {
        name: Record(type(value))
        if isinstance(value, Struct) and name not in kernel.constants
        else of_object(value)
        for name, value in arguments.items()
    }
    log.extensions |= dict.fromkeys(extension_values(values.values()))
    walk = FunctionWalk(kernel, values, log, {})
    if isinstance(result := walk.walk(), RunTime | Items) or is_number(result):
        report(log, kernel.site, traps.KERNEL_RESULT)
    return log
