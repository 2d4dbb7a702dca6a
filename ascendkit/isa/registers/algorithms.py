"""Which routine the library runs for the algorithm that a `SpecificMode` asks for."""

from enum import IntEnum

from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType, float32
from ascendkit.isa.registers.declaring import require
from ascendkit.isa.registers.types import FLOATS
from ascendkit.isa.signatures import cpp_enum
from ascendkit.isa.vector.precision import ALGORITHMS, keeps_subnormals
from ascendkit.machine.core import Core

KEEPS_SUBNORMALS = Rule(
    "To keep subnormal numbers, `FAST_INVERSE` needs `precisionMode`, and a division's "
    "`PRECISION_1ULP_FTZ_FALSE` must go without it",
    consequence="The library flushes them to zero, although its page says otherwise",
    fix="ask for PRECISION_0ULP_FTZ_FALSE",
    severity="warning",
)

EXP_APART = Rule(
    "An `Exp` that keeps subnormal numbers must not write over its source",
    consequence="The library reads the source again after writing the result, so a result that "
    "should be subnormal or 0 comes out as 1",
    fix="give it a destination of its own",
    severity="warning",
)


def routine_for(core: Core, dtype: DataType, asked: IntEnum, precise: bool) -> IntEnum:
    """`precise` is the `precisionMode` that only `Div` and `Sqrt` have."""
    algorithms, chosen = type(asked), asked
    if precise:
        flushes = algorithms is ALGORITHMS["div"] and asked.name != "PRECISION_0ULP_FTZ_FALSE"
        chosen = algorithms["PRECISION_0ULP_FTZ_TRUE" if flushes else "PRECISION_0ULP_FTZ_FALSE"]
    elif asked.name in ("FAST_INVERSE", "DIFF_COMPENSATION"):
        chosen = algorithms["INTRINSIC"]
    if "0ULP" in chosen.name:
        require(dtype, (float32,))
    if keeps_subnormals(chosen):
        require(dtype, FLOATS)
    elif keeps_subnormals(asked):
        KEEPS_SUBNORMALS.broken(core, f"got {asked.name} with precisionMode {str(precise).lower()}")
    return chosen


for _stem in ("Log", "Log2", "Log10"):
    _members = "INTRINSIC PRECISION_1ULP_FTZ_TRUE PRECISION_1ULP_FTZ_FALSE"
    cpp_enum(IntEnum(f"{_stem}Algo", _members, start=0), f"enum class {_stem}Algo")  # type: ignore[arg-type]
