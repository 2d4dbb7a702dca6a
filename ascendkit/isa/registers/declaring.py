"""How a register instruction is declared, and the rules that many of them share."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.registers import Cost
from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, Constraint, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.registers.enums import MaskMergeMode
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import RUNNING_CORE

MIGRATION = (
    "on 2201, use the instructions on tensors, and keep the vector function under "
    "`#if __NPU_ARCH__ == 3510`"
)
ZEROING_ONLY = Rule(
    "The mode must be `ZEROING`, except that `Add`, `Max`, `Min`, `Duplicate` and `Cast` also take "
    "`MERGING` and `Move` takes nothing else",
    consequence="The kernel does not compile",
    fix="compute into another register, and Move it under the mask",
)
SCALAR_TYPE = Rule(
    "A scalar must have one of the instruction's own types, and a shift's must be `int16_t`",
    consequence="The kernel does not compile",
    fix="write 0.5f for 0.5, or cast the scalar",
)

ANY = "T = DefaultType"
ZEROING = "MaskMergeMode mode = MaskMergeMode::ZEROING"

_SHORTHANDS = (
    (re.compile(r"#(\w+)"), r"`\1.id`"),
    (re.compile(r"\$(\w+)"), r"`::ascendkit::VariableOf(\1)`"),
    (re.compile(r"@(\w+)"), r"`Type<typename \1::ActualT>{}`, `\1::REG_NUM`"),
)
_TO_PAIRS = 12
"""The instructions that split single 64-bit registers into halves, and join the result."""


def instruction(
    name: str,
    page: str,
    source: str,
    types: Collection[DataType] = (),
    constraints: Sequence[Constraint] = (),
) -> Api:
    """An API of namespace `Reg`. `source` is the middle of the vendor's file name for it."""
    return Api(
        f"Reg.{name}",
        f"registers/{page}",
        pipes=(Pipe.V,),
        dtypes={ARCH_2201: (), ARCH_3510: tuple(types)} if types else {},
        constraints=constraints,
        architectures=(ARCH_3510,),
        migration=MIGRATION.replace("`", ""),
        decided_by=f"impl/basic_api/reg_compute/dav_3510/kernel_reg_compute_{source}_impl.h",
    )


def declare(
    api: Api, text: str, *, also: str = "", namespace: str = "AscendC::Reg", **names: Any
) -> None:
    """Declare C++ overloads, and again under the older name that is `also` accepted.

    In a call, `#x` is the number of register `x`, `$x` is which variable it is, and `@U` is the
    element type and the width of the register type `U`.
    """
    for pattern, meaning in _SHORTHANDS:
        text = pattern.sub(meaning, text)
    if also:
        text += re.sub(r"\bvoid \w+\(", f"void {also}(", text)
    cpp(api, text, namespace=namespace, header="registers", **names)


def refuse(constraint: Constraint, detail: str) -> NoReturn:
    """End the launch at a call that the device's compiler would refuse."""
    core = RUNNING_CORE.get()
    assert core is not None
    constraint.stop(core, detail)


def require(dtype: DataType, types: Collection[DataType], width: int = 1) -> None:
    if dtype not in types:
        refuse(SUPPORTED_TYPE, f"got {dtype}; it takes {', '.join(map(str, types))}")
    if width > 1 and dtype.itemsize != 8:
        refuse(SUPPORTED_TYPE, f"got a pair of {dtype} registers; only 64-bit types come in pairs")


def require_pair(pair: tuple[DataType, DataType], pairs: Collection[tuple[Any, Any]]) -> None:
    if pair not in pairs:
        results = ", ".join(str(result) for source, result in pairs if source is pair[0])
        detail = f"got {pair[0]} to {pair[1]}; {pair[0]} gives {results or 'nothing'}"
        refuse(SUPPORTED_TYPE, detail)


def require_single(width: int) -> None:
    if width > 1:
        refuse(SUPPORTED_TYPE, "this form takes no pair of registers")


def require_scalar(dtype: DataType, types: Collection[DataType]) -> None:
    if dtype not in types:
        refuse(SCALAR_TYPE, f"the scalar is {dtype}; it takes {', '.join(map(str, types))}")


def merges(mode: MaskMergeMode, allowed: bool = False) -> bool:
    merging = mode is MaskMergeMode.MERGING
    if mode is not MaskMergeMode.ZEROING and not (merging and allowed):
        refuse(ZEROING_ONLY, f"it is {mode.name}")
    return merging


def emulated(cost: Cost, dtype: DataType, width: int, instructions: int = 2) -> Cost:
    """The library composes 64-bit arithmetic of this many instructions on 32-bit halves."""
    return cost.times(instructions + _TO_PAIRS * (width == 1)) if dtype.itemsize == 8 else cost
