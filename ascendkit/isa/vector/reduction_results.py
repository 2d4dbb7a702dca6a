"""The registers in which the last reduction leaves its result, for the Scalar unit to read."""

from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import Api, Rule, everywhere
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.scalar.values import Scalar, Unknown
from ascendkit.isa.signatures import Out, cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.folds import Fold
from ascendkit.isa.vector.rules import FLOATS
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array

RESULT_IS_THERE = Rule(
    "The matching reduction must have run on this core, on elements of the type that is read",
    consequence="The register holds something else",
    fix="call the reduction first, with the same type",
)
CONTIGUOUS = Rule(
    "The reduction should have had a block stride of 1 and a repeat stride of 8, in normal mode",
    consequence="The register's value is undefined",
    fix="read the result from the reduction's dst",
    architectures=(ARCH_2201,),
    severity="warning",
)

_PAGE, _DECIDED_BY = "vector/reduction_results", rules.library_file("vec_reduce")
_SUM = Api(
    "get_reduce_repeat_sum_spr",
    _PAGE,
    dtypes=everywhere(*FLOATS),
    constraints=(RESULT_IS_THERE,),
    decided_by=_DECIDED_BY,
)
_EXTREME = Api(
    "get_reduce_repeat_max_min_spr",
    _PAGE,
    dtypes={ARCH_2201: FLOATS},
    constraints=(RESULT_IS_THERE, CONTIGUOUS),
    architectures=(ARCH_2201,),
    migration="read the result from the reduction's dst",
    decided_by=_DECIDED_BY,
)


class Results:
    """Instructions fill these as they retire."""

    total: Any = None
    extremes: tuple[Fold, Array] | None = None
    """The lanes that the last search for an extreme went through."""
    contiguous = True
    """Whether those lanes followed one another, in normal mode."""


def _settled(core: Core, dtype: DataType) -> Results | None:
    if not rules.on_vector_core(core, (), ()) or not core.api.accepts(core, dtype):
        return None
    core.settle(Pipe.V)
    return None if core.launch.spec.timing_only else core.state(Results)


def _is_there(core: Core, held: Any, dtype: DataType) -> bool:
    found = "nothing" if held is None else held.dtype
    there = held is not None and held.dtype == dtype.numpy
    return there or RESULT_IS_THERE.broken(core, f"it reads {dtype}, and the register has {found}")


@_SUM
def get_reduce_repeat_sum_spr(dtype: DataType) -> Scalar:
    """The result of the last `reduce_sum` with a count."""
    core = _SUM.enter()
    results = _settled(core, dtype)
    if results and _is_there(core, results.total, dtype):
        return Scalar(float(results.total), dtype)
    return Unknown(0, dtype)


@_EXTREME
def get_reduce_repeat_max_min_spr(dtype: DataType) -> tuple[float, int]:
    """The extreme over all repeats of the last `whole_reduce_max` or its kin, and its index.

    After `reduce_max` or `reduce_min` only the value is meaningful.
    """
    core = _EXTREME.enter()
    results = _settled(core, dtype)
    if results is None:
        return 0.0, 0
    if not results.contiguous:
        CONTIGUOUS.broken(core, "it had other strides, or counter mode")
    fold, lanes = results.extremes or (None, None)
    if not _is_there(core, lanes, dtype) or lanes is None or fold is None or fold.locate is None:
        return 0.0, 0
    position = int(fold.locate(lanes))
    return float(lanes.flat[position]), position


def _bits(value: float, dtype: DataType) -> int:
    return int(np.array(value, dtype.numpy).view(f"u{dtype.itemsize}"))


def _as_elements(dtype: DataType, value: Out[float], position: Out[float]) -> None:
    value.value, found = get_reduce_repeat_max_min_spr(dtype)
    position.value = float(np.array(found).astype(f"u{dtype.itemsize}").view(dtype.numpy))


def _as_words(dtype: DataType, value: Out[int], position: Out[int]) -> None:
    extreme, position.value = get_reduce_repeat_max_min_spr(dtype)
    value.value = _bits(extreme, dtype)


for _name in ("GetReduceRepeatSumSpr", "GetAccVal"):
    cpp(_SUM, f"<T> T {_name}() => (T);")
for _name in ("GetReduceRepeatMaxMinSpr", "GetReduceMaxMinCount"):
    cpp(
        _EXTREME,
        f"""
        <T> void {_name}(Out<T> maxMinValue, Out<T> maxMinIndex)
            => as_elements(T, maxMinValue, maxMinIndex);
        <T> void {_name}(Out<uint32_t> maxMinValue, Out<uint32_t> maxMinIndex)
            => as_words(T, maxMinValue, maxMinIndex);
    """,
        as_elements=_as_elements,
        as_words=_as_words,
    )
