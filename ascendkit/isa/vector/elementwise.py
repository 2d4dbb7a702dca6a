"""Instructions in which each lane's result depends only on the same lane of the sources."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial, reduce
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCHITECTURES, Architecture
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.throughput import VectorRate
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, Constraint, InRange, not_modelled
from ascendkit.isa.dtypes import NARROW, DataType, float16, float32, float64, int32
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.scalar.bits import bits_of, element_with
from ascendkit.isa.scalar.control import FLOATS_OVERFLOW, INTEGERS_SATURATE, ControlRegister
from ascendkit.isa.scalar.values import convert
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.lanewise import Compute, flushing, saturating
from ascendkit.isa.vector.masks import MaskRegister, count_span, mask_span
from ascendkit.isa.vector.overlap import (
    CHAINED_TYPE,
    INDEPENDENT_REPEATS,
    OVERLAP_RULES,
    WHOLE_OVERLAP,
    in_turn,
    overlap_of,
    revisits,
)
from ascendkit.isa.vector.params import Stride
from ascendkit.isa.vector.spans import UNSTRIDED, Layout, Span, layout, overlaps, regions_of
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

Conversions = Mapping[Architecture, Collection[tuple[DataType, DataType]]]
"""The (source, destination) types that an instruction takes."""

_ROLES = (("dst",), ("dst", "src"), ("dst", "src0", "src1"))
_V = Pipe.V


def lane_flow(dst: Array, *rest: Any) -> None:
    """The `flow` of an instruction whose lanes are independent."""
    sources = [source for source in rest if isinstance(source, np.ndarray)]
    dst[...] = reduce(np.maximum, sources) if sources else 0


def element(value: Any, dtype: DataType) -> Any:
    """A scalar operand, converted as the device converts it to the tensors' type."""
    if dtype in NARROW:
        return element_with(bits_of(value, dtype), dtype.numpy)
    try:
        return dtype.numpy.type(convert(value, dtype))
    except (TypeError, ValueError):
        raise TypeError(f"the scalar must be a number, not {type(value).__name__}") from None


@lru_cache(maxsize=4096)
def _dense_work(size: int, dtype: DataType) -> VectorWork:
    return VectorWork(ceil_div(size, REPEAT_BYTES), dtype.numpy)


def _of_one_type(tensors: Sequence[Tensor]) -> bool:
    return all(tensor.dtype is tensors[0].dtype for tensor in tensors)


@cache
def _saturating(op: Operation) -> Operation:
    assert op.compute is not None
    return replace(op, compute=partial(saturating, op.compute))


class Elementwise:
    """One such instruction: its declaration, and the route from a call to the machine."""

    def __init__(
        self,
        name: str,
        page: str,
        compute: Compute,
        sources: int,
        types: rules.Types | None = None,
        conversions: Conversions | None = None,
        *,
        price: VectorRate | None = None,
        accumulates: bool = False,
        chains: bool = False,
        flushes: bool = False,
        overflows: bool = False,
        repeat_stride: InRange = rules.REPEAT_STRIDE,
        constraints: Sequence[Constraint] = (),
        extension: bool = False,
        extension_parameters: tuple[str, ...] = (),
        migration: str = "",
        decided_by: str = "",
    ) -> None:
        """`types` are kept from source to destination, and `conversions` are not.

        If it `accumulates`, `compute` gets the destination's old values after the sources. If it
        `chains`, `src1` may read earlier repeats. If it `flushes`, subnormals may count as zero.
        If it `overflows`, the control register says whether its results saturate. It exists on
        the architectures for which it has types, and `migration` says what to do on another.
        """
        self.roles = _ROLES[sources]
        self.accumulates = accumulates
        self.chains = chains
        self.overflows = overflows
        self.converts = conversions is not None
        self.block_stride = rules.BLOCK_STRIDE if sources == 2 else rules.LONG_BLOCK_STRIDE
        self.repeat_stride = repeat_stride
        self.pairs = {
            each: (
                *((dtype, dtype) for dtype in (types or {}).get(each, ())),
                *(conversions or {}).get(each, ()),
            )
            for each in ARCHITECTURES
        }
        self.op = op = Operation(name, Kind.VECTOR, compute, lane_flow, price=price)
        flushed = replace(op, compute=partial(flushing, compute))
        self.ops = {
            each: flushed if flushes and each.flushes_subnormals else op for each in ARCHITECTURES
        }
        self._accepted = {each: frozenset(pairs) for each, pairs in self.pairs.items()}
        unmasked = any(max(a.itemsize, b.itemsize) in (1, 8) for a, b in self._all_pairs())
        self.api = Api(
            name,
            f"vector/{page}",
            pipes=(Pipe.V,),
            dtypes={
                each: tuple(dict.fromkeys(source for source, _ in pairs))
                for each, pairs in self.pairs.items()
                if pairs
            },
            constraints=[
                *constraints,
                *([SAME_TYPE] if sources == 2 or (sources and not conversions) else []),
                *([rules.COUNT_ONLY] if unmasked and types else []),
                *([rules.WIDE_BY_COUNT] if unmasked and sources == 2 and not types else []),
                *(*rules.SPAN_RULES, self.block_stride, self.repeat_stride, rules.DISTINCT_BLOCKS),
                *(OVERLAP_RULES if sources else ()),
                *([CHAINED_TYPE] if chains else []),
                *([rules.APART] if accumulates and conversions else []),
                *rules.TENSOR_RULES,
            ],
            architectures=tuple(each for each, pairs in self.pairs.items() if pairs),
            migration=migration,
            decided_by=decided_by,
            extension=extension,
            extension_parameters=extension_parameters,
        )

    def _all_pairs(self) -> list[tuple[DataType, DataType]]:
        return [pair for pairs in self.pairs.values() for pair in pairs]

    def admits(self, core: Core, tensors: tuple[Tensor, ...]) -> bool:
        """Whether this core is to run the instruction on these operands."""
        if not rules.on_vector_core(core, self.roles, tensors):
            return False
        dst, src = tensors[0].dtype, tensors[-1].dtype
        if len(tensors) == 3 and tensors[1].dtype is not src:
            return SAME_TYPE.broken(core, f"src0 is {tensors[1].dtype} and src1 is {src}")
        if (src, dst) in self._accepted[core.architecture]:
            return True
        pairs = self.pairs[core.architecture]
        if all(source is result for source, result in pairs):
            rules.of_one_type(core, self.roles, tensors)
        else:
            results = ", ".join(str(result) for source, result in pairs if source is src)
            SUPPORTED_TYPE.broken(
                core,
                f"got {src} to {dst}; on {core.architecture.name}, {src} gives "
                f"{results or 'nothing'}",
            )
        # What another architecture can do has a meaning, so a run with warnings goes on.
        return (src, dst) in self._all_pairs()

    def operation(self, core: Core, result: DataType, keeps_subnormals: bool = False) -> Operation:
        """What this core does for a result of this type, as its control register stands."""
        op = self.op if keeps_subnormals else self.ops[core.architecture]
        if result is float16 and self.overflows:
            return op if core.state(ControlRegister).bit(FLOATS_OVERFLOW) else _saturating(op)
        if (
            result.integral
            and self.overflows
            and core.state(ControlRegister).bit(INTEGERS_SATURATE)
        ):
            if result.itemsize > 4:
                not_modelled(core, f"saturating arithmetic on {result}")
            return _saturating(op)
        return op

    def run(
        self,
        core: Core,
        tensors: tuple[Tensor, ...],
        args: tuple[Any, ...],
        extent: Any,
        repeats: SupportsIndex | None = None,
        strides: tuple[Stride, ...] = (),
        is_set_mask: bool = True,
        op: Operation | None = None,
    ) -> None:
        """Issue the instruction. `extent` is a count, or with `strides` a mask."""
        if op is None:
            result = tensors[0].dtype
            op = self.ops[core.architecture] if result is float32 else self.operation(core, result)
        plain = repeats is None and extent is not None and not strides
        if plain and self._issue_plain(core, op, tensors, args, index(extent)):
            return
        if span := self.span(core, tensors, extent, repeats, strides, is_set_mask):
            self.issue(core, op, span, tensors, args, strides)

    def _issue_plain(
        self, core: Core, op: Operation, tensors: tuple[Tensor, ...], args: Any, count: int
    ) -> bool:
        """The short route for most calls: a count, one type, and sources in place or apart."""
        dst = tensors[0]
        dtype, size = dst.dtype, count * dst.dtype.itemsize
        if not 0 < size <= dst.size:
            return False
        for src in tensors:
            if src.dtype is not dtype or 0 < abs(src.offset - dst.offset) < size:
                return False
        core.state(MaskRegister).after_count()
        writes = (region(core, dst, "dst", count),)
        reads: tuple[Region, ...] = ()
        for place in range(1, len(self.roles)):
            reads += (region(core, tensors[place], self.roles[place], count),)
        if self.accumulates:
            reads += writes
        core.issue(Instruction(op, _V, writes, reads, args, _dense_work(size, dtype)))
        return True

    def span(
        self,
        core: Core,
        tensors: tuple[Tensor, ...],
        extent: Any,
        repeats: SupportsIndex | None,
        strides: tuple[Stride, ...],
        is_set_mask: bool,
    ) -> Span | None:
        dst, src = tensors[0].dtype, tensors[-1].dtype
        width = REPEAT_BYTES // (dst.itemsize if dst is src else max(dst.itemsize, src.itemsize))
        if not strides:
            if repeats is not None and type(repeats) is not bool:
                raise TypeError(f"{self.api.name} needs repeat_params with a mask and repeats")
            return count_span(core, extent, width)
        # A conversion has masks for 8-bit and 64-bit types too, but none for float64.
        for dtype in (dst, src):
            if (dst is src or dtype is float64) and not rules.takes_masks(core, dtype):
                return None
        if src.itemsize == 8 and len(tensors) == 3:
            rules.WIDE_BY_COUNT.broken(core, f"got {src} with a mask")
        if not rules.strides_fit(core, strides, self.block_stride, self.repeat_stride):
            return None
        span = mask_span(core, extent, repeats, width, is_set_mask)
        if span and not strides[0][0] and span.bits >> BLOCK_BYTES // dst.itemsize:
            rules.DISTINCT_BLOCKS.broken(core, "it is 0")
        return span

    def issue(
        self,
        core: Core,
        op: Operation,
        span: Span,
        tensors: tuple[Tensor, ...],
        args: tuple[Any, ...],
        strides: tuple[Stride, ...],
        *controls: Region,
    ) -> None:
        """Issue `op` on the lanes of `span`. `controls` are further reads, not laid out by lane."""
        roles = self.roles[: len(tensors)]
        if self.accumulates:
            tensors, roles, strides = (*tensors, tensors[0]), (*roles, "dst"), strides + strides[:1]
        plan = layout(span, tuple([tensor.dtype for tensor in tensors]), strides)
        if strides:
            written, *reads = regions_of(core, plan, roles, tensors)
            chained = revisits(span, (written.dtype.itemsize, strides[0]))
        else:
            written = region(core, tensors[0], "dst", span.size)
            reads = [region(core, tensors[n], roles[n], span.size) for n in range(1, len(roles))]
            chained = False
        revisited, start, end = chained, written.start, written.end
        for place, read in enumerate(reads, 1):
            if read.start < end and start < read.end:
                # In place is by far the most common overlap, and it is always allowed.
                alike = read.start == start and read.end == end
                if self.accumulates and read.dtype.itemsize < written.dtype.itemsize:
                    if overlaps(written, read):
                        rules.APART.broken(core, f"dst and {roles[place]} share a block")
                elif revisited or not alike or plan.strides[place] != plan.strides[0]:
                    chained |= self._reads_own_output(
                        core, span, plan, tensors, place, roles[place]
                    )
        if chained and op.flow is lane_flow and not controls and _of_one_type(tensors):
            places = tuple(zip([each.offset for each in tensors], plan.strides, strict=True))
            op, args = in_turn(op, args, span, written.dtype.itemsize, places)
        work = plan.work
        if controls:
            reads += controls
            work = work._replace(strides=(*plan.strides, *[UNSTRIDED] * len(controls)))
        core.issue(Instruction(op, _V, (written,), tuple(reads), args, work))

    def _reads_own_output(
        self, core: Core, span: Span, plan: Layout, tensors: Sequence[Tensor], place: int, role: str
    ) -> bool:
        """Check a source against the rules on overlap, and tell whether it chains the repeats."""
        dst, src, stride = tensors[0], tensors[place], plan.strides[place]
        distance = src.offset - dst.offset
        placed = (dst.dtype.itemsize, plan.strides[0]), (src.dtype.itemsize, stride)
        found = overlap_of(span, *placed, distance)
        where = "dst's repeats overlap" if role == "dst" else f"{role} is {distance} bytes from dst"
        if found.partial:
            WHOLE_OVERLAP.broken(core, where)
        allowed = self.chains and role == "src1" and 0 in (stride[1], plan.strides[0][1])
        if found.chained and not allowed:
            INDEPENDENT_REPEATS.broken(core, where)
        elif found.chained and dst.dtype not in (float16, float32, int32):
            CHAINED_TYPE.broken(core, f"got {dst.dtype}")
        return found.chained
