"""The instructions of 3510 that fill two tensors: interleaving, and the whole of a product."""

from collections.abc import Mapping

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import REPEAT_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.lanewise import wide_product
from ascendkit.isa.vector.masks import count_span
from ascendkit.isa.vector.rules import INT8S, INT32S, INT64S, MOVABLE, only_3510
from ascendkit.isa.vector.spans import overlaps
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array

EVEN_COUNT = Rule(
    "The count must be even",
    consequence="The results are undefined",
    fix="round the count up",
    architectures=(ARCH_3510,),
)


def _declare(name: str, page: str, file: str, migration: str, *supported: DataType) -> Api:
    own = (EVEN_COUNT, rules.APART) if page == "interleave" else ()
    return Api(
        name,
        f"vector/{page}",
        pipes=(Pipe.V,),
        dtypes=only_3510(*supported),
        constraints=(SAME_TYPE, *own, rules.COUNT, rules.SOME_ELEMENTS, *rules.TENSOR_RULES),
        architectures=(ARCH_3510,),
        migration=migration,
        decided_by=rules.library_file(file, ARCH_3510),
    )


_MOVED = (*MOVABLE, *INT8S, *INT64S)
_INTERLEAVE = _declare("interleave", "interleave", "vec_duplicate", "use @gather", *_MOVED)
_SEPARATE = _declare(
    "de_interleave",
    "interleave",
    "vec_duplicate",
    "use @gather_mask with patterns 1 and 2",
    *_MOVED,
)
_MULL = _declare(
    "mull",
    "further_arithmetic",
    "vec_binary_continuous",
    "multiply 16-bit halves with @mul",
    *INT32S,
)


def _interleave(dst0: Array, dst1: Array, src0: Array, src1: Array) -> None:
    dst0[...], dst1[...] = np.stack((src0, src1), axis=1).reshape(2, -1)


def _separate(dst0: Array, dst1: Array, *sources: Array) -> None:
    dst0[...], dst1[...] = np.concatenate(sources).reshape(-1, 2).T


def _product_flow(low: Array, high: Array, left: Array, right: Array) -> None:
    low[...] = high[...] = np.maximum(left, right)


_OPS = {
    api: Operation(api.name, Kind.VECTOR, compute, flow, price=FULL_RATE)
    for api, compute, flow in (
        (_INTERLEAVE, _interleave, _interleave),
        (_SEPARATE, _separate, _separate),
        (_MULL, wide_product, _product_flow),
    )
}


def _issue(core: Core, operands: Mapping[str, Tensor], count: int) -> None:
    """`count` is the length of each source. The destinations come first."""
    tensors = tuple(operands.values())
    if not rules.admitted(core, tuple(operands), tensors, alike=len(tensors)):
        return
    dtype, moves = tensors[0].dtype, core.api is not _MULL
    span = count_span(core, count, REPEAT_BYTES // dtype.itemsize)
    if span is None or (moves and count % 2 and not EVEN_COUNT.broken(core, f"it is {count}")):
        return
    results = count * (len(tensors) - 2) // 2
    regions = tuple(
        region(core, tensor, role, results if role.startswith("dst") else count)
        for role, tensor in operands.items()
    )
    writes, reads = regions[:2], regions[2:]
    if moves and any(overlaps(written, read) for written in writes for read in reads):
        rules.APART.broken(core, "a destination and a source share a block")
    work = VectorWork(span.repeats, dtype.numpy)
    core.issue(Instruction(_OPS[core.api], Pipe.V, writes, reads, (), work))


@_INTERLEAVE
def interleave(dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """Take elements from `src0` and `src1` in turn, to fill `dst0` and then `dst1`."""
    _issue(_INTERLEAVE.enter(), {"dst0": dst0, "dst1": dst1, "src0": src0, "src1": src1}, count)


@_SEPARATE
def de_interleave(
    dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor | None, count: int
) -> None:
    """Put the even elements of `src0`, and then of any `src1`, in `dst0`, and the odd in `dst1`."""
    sources = {"src": src0} if src1 is None else {"src0": src0, "src1": src1}
    _issue(_SEPARATE.enter(), {"dst0": dst0, "dst1": dst1, **sources}, count)


@_MULL
def mull(dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """Multiply into 64 bits: the low 32 go to `dst0`, and the high 32 to `dst1`."""
    _issue(_MULL.enter(), {"dst0": dst0, "dst1": dst1, "src0": src0, "src1": src1}, count)


_OPERANDS = "Local<T> dst0, Local<T> dst1, Local<T> src0, Local<T> src1"
cpp(_INTERLEAVE, f"<T> void Interleave({_OPERANDS}, int32_t count);")
cpp(
    _SEPARATE,
    f"""
    <T> void DeInterleave({_OPERANDS}, int32_t count);
    <T> void DeInterleave(Local<T> dst0, Local<T> dst1, Local<T> src, int32_t srcCount)
        => (dst0, dst1, src, None, srcCount);
""",
)
cpp(_MULL, f"<T> void Mull({_OPERANDS}, uint32_t count);")
