"""Where the matrices of a batch lie, in each layout."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, Space
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.enums import BatchMode, IterateMode, LayoutMode, ScheduleType
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import Shape, Tile, block_width
from ascendkit.library.matmul.declaration import Declaration, reaches_ub
from ascendkit.library.matmul.enums import Format
from ascendkit.library.matmul.planning import Plan
from ascendkit.library.matmul.products import Operand, Product, Target
from ascendkit.machine.core import Core

INTERLEAVED = (LayoutMode.BSNGD, LayoutMode.SBNGD)
_LARGER_THAN_L1 = (BatchMode.BATCH_LARGE_THAN_L1, BatchMode.SINGLE_LARGE_THAN_L1)


class Job(NamedTuple):
    """A product, or just one tile of it, with where it goes."""

    product: Product
    target: Target
    tile: Tile | None = None

    def tiles(self) -> Iterable[Tile]:
        return self.product.tiles() if self.tile is None else (self.tile,)

    @property
    def piece(self) -> tuple[Target, Tile]:
        return self.target, self.tile or Tile(0, 0, *self.product.shape[:2])


class Batch(NamedTuple):
    """How many matrices A and B have, and the elements between them if the caller gave that."""

    counts: tuple[int, int]
    strides: tuple[int, int]
    packed: bool
    """Whether the caller asked for sequential writes."""


class _Axes(NamedTuple):
    """One matrix's entries in the tiling: batches, rows, heads, groups and columns."""

    layout: LayoutMode
    b: int
    s: int
    n: int
    g: int
    d: int

    @property
    def pitch(self) -> int:
        """The elements between rows, where the matrices' rows take turns."""
        return self.n * self.g * self.d * (self.b if self.layout is LayoutMode.SBNGD else 1)

    def start(self, matrices: int) -> int:
        """The element at which the matrix with this number begins."""
        if self.layout is LayoutMode.BSNGD and matrices:
            batch, within = divmod(matrices, self.n * self.g)
            return batch * self.s * self.pitch + within * self.d
        return matrices * self.d * (1 if self.layout is LayoutMode.SBNGD else self.s)


def _axes(fields: Mapping[str, int], matrix: str, layout: LayoutMode) -> _Axes:
    names = ("b", "s1", "n", "g", "s2") if matrix == "c" else "bsngd"
    return _Axes(layout, *(fields[f"{matrix}_layout_info_{name}"] for name in names))


def check_batch(
    core: Core,
    declared: Declaration,
    fields: Mapping[str, int],
    batch: Batch,
    share: Shape,
    mode: IterateMode,
) -> None:
    a, b, layout = declared.a, declared.b, declared.a.layout
    if not declared.config.do_norm:
        rules.BATCHES.stop(core, "the template is not Norm")
    is_n_batch = mode is IterateMode.ITERATE_MODE_N_BATCH
    if layout is not b.layout or layout in (LayoutMode.NONE, *[LayoutMode.NORMAL] * is_n_batch):
        rules.BATCHES.stop(core, f"the layouts are {layout.name} and {b.layout.name}")
    if min(batch.counts) < 1 or max(batch.counts) % min(batch.counts):
        rules.BATCHES.stop(core, f"the counts are {batch.counts[0]} and {batch.counts[1]}")
    if a.dtype.packing > 1:
        rules.BATCHES.stop(core, f"A is {a.dtype}")
    if any(m.layout in INTERLEAVED and m.format == Format.NZ for m in (a, b, declared.c)):
        rules.BATCHES.stop(core, "a matrix whose rows take turns with others' is NZ")
    if any(declared.shared) or declared.scales:
        not_modelled(core, "a batch with ib_share or MX scales")
    groups = max(fields["a_layout_info_g"], fields["b_layout_info_g"])
    if layout is not LayoutMode.NORMAL and fields["c_layout_info_g"] == 1 < groups:
        not_modelled(core, "summing a batch over its G axis", "keep G in C's layout")
    one_at_a_time = declared.config.batch_mode == BatchMode.SINGLE_LARGE_THAN_L1
    if one_at_a_time and fields["is_bias"] and not declared.config.is_bias_batch:
        rules.DOCUMENTED_USE.broken(core, "SINGLE_LARGE_THAN_L1 needs a bias for each product")
    heads = fields["a_layout_info_n"] * fields["a_layout_info_g"]
    if layout is LayoutMode.BSNGD and heads % batch.counts[0]:
        rules.DOCUMENTED_USE.broken(core, f"BSNGD needs a count that divides A's {heads} heads")
    if declared.config.batch_mode not in _LARGER_THAN_L1:
        depth = round_up(share.k, block_width(a.dtype.bitwidth)) * a.dtype.itemsize
        needed = sum(
            count * round_up(across, FRACTAL_ROWS) * depth
            for matrix, count, across in zip((a, b), batch.counts, share, strict=False)
            if SPACE_OF[matrix.position] is not Space.L1
        )
        if needed > (size := core.architecture.memories[Space.L1].size):
            rules.BATCH_FITS.broken(core, f"{needed} bytes are needed and {size} are available")


def check_layout(
    core: Core, declared: Declaration, plan: Plan, batch: Batch, first: Job, direct: bool
) -> None:
    """What the library takes from the tiling, or does otherwise than the call says."""
    product, target, _ = first
    fields, (m, n, k), base = plan.fields, product.shape, plan.blocking.base
    (count_a, count_b), total = batch.counts, max(batch.counts)
    layout, interleaved = declared.a.layout, declared.c.layout in INTERLEAVED
    if declared.config.batch_mode not in _LARGER_THAN_L1 and total > fields["batch_num"]:
        rules.BATCH_AS_TILED.broken(core, f"it has {total} and batch_num is {fields['batch_num']}")
    groups = fields["a_layout_info_g"], fields["b_layout_info_g"]
    if layout is not LayoutMode.NORMAL and groups[0] * count_b != groups[1] * count_a:
        rules.BATCH_AS_TILED.broken(core, f"the counts are {batch.counts} and G is {groups}")
    if total > 1 and (m, n) != plan.share[:2]:
        rules.BATCH_AS_TILED.broken(core, f"a tail has changed the share to {m} x {n}")
    width = m if target.format is Format.NZ else n
    if not (interleaved or batch.packed) and target.pitch != width:
        rules.BATCH_AS_TILED.broken(core, f"C's pitch is {target.pitch} and the share has {width}")

    in_ub = target.tensor.buffer.memory.space is Space.UB
    places = {SPACE_OF[matrix.position] for matrix in (declared.a, declared.b)}
    for is_broken, condition in (
        (
            batch.packed and (interleaved or m > base.m or n > base.n),
            "en_sequential_write needs results of one tile each, in NORMAL or BNGS1S2",
        ),
        (
            (batch.strides[0] and product.a.nz) or (batch.strides[1] and product.b.nz),
            "a matrix stride needs an ND operand",
        ),
        (
            declared.config.batch_mode == BatchMode.SINGLE_LARGE_THAN_L1
            and (batch.strides[0] not in (0, m * k) or batch.strides[1] not in (0, k * n)),
            "SINGLE_LARGE_THAN_L1 ignores the matrix strides",
        ),
        (
            in_ub and target.format is Format.ND and n * target.tensor.dtype.itemsize % BLOCK_BYTES,
            "results in UB need ND_ALIGN unless their rows are whole 32-byte blocks",
        ),
        (
            declared.config.schedule_type == ScheduleType.OUTER_PRODUCT and k > base.k,
            "a batch with OUTER_PRODUCT needs one block along K",
        ),
        (
            direct and Space.UB in places,
            "with ENABLE_CV_COMM_VIA_SSBUF a batch cannot come from UB",
        ),
        (
            reaches_ub(core) and Space.L1 in places and layout is not LayoutMode.NORMAL,
            "on 3510 a batch in L1 needs the NORMAL layout",
        ),
    ):
        if is_broken:
            rules.DOCUMENTED_USE.broken(core, condition)


def _operands(
    operand: Operand, axes: _Axes, across: int, depth: int, count: int, stride: int, loop: int
) -> list[Operand]:
    if operand.tensor is None:
        return [operand] * count
    rows, columns = (depth, across) if operand.k_major else (across, depth)
    step, pitch = (axes.d, axes.pitch) if axes.layout in INTERLEAVED else (rows * columns, columns)
    if operand.nz:
        pitch = operand.pitch if isinstance(operand.tensor, LocalTensor) else rows
        pitch = round_up(pitch, FRACTAL_ROWS)
        step = pitch * round_up(columns, block_width(operand.dtype.bitwidth))
    starts = [axes.start(loop * count) + number * (stride or step) for number in range(count)]
    return [operand._replace(tensor=operand.tensor[start:], pitch=pitch) for start in starts]


def split_batch(
    declared: Declaration, fields: Mapping[str, int], batch: Batch, first: Job, loop: int
) -> list[Job]:
    """The products of batch number `loop`. The operand with fewer matrices is repeated."""
    product, target, _ = first
    (m, n, k), total = product.shape, max(batch.counts)
    a, b = (
        _operands(operand, _axes(fields, matrix, declared.a.layout), across, k, count, stride, loop)
        for matrix, operand, across, count, stride in zip(
            "ab", (product.a, product.b), (m, n), batch.counts, batch.strides, strict=True
        )
    )
    axes = _axes(fields, "c", declared.c.layout)
    axes = axes._replace(d=round_up(axes.d, target.unit))
    step, pitch = m * round_up(n, target.unit), m if target.format is Format.NZ else n
    if axes.layout in INTERLEAVED and not isinstance(target.tensor, LocalTensor):
        step, pitch = axes.d, axes.pitch
    bias_step = n if declared.config.is_bias_batch else 0
    # The server moves the bias on from batch to batch even where a batch has only one.
    bias = product.bias and product.bias[loop * total * n :]
    return [
        Job(
            replace(
                product,
                a=a[number * len(a) // total],
                b=b[number * len(b) // total],
                bias=bias and bias[number * bias_step :],
            ),
            target._replace(
                tensor=target.tensor[axes.start(loop * total) + number * step :], pitch=pitch
            ),
        )
        for number in range(total)
    ]
