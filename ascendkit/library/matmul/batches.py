"""Where the matrices of a batch lie, in each layout."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.enums import LayoutMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.planning import Declaration
from ascendkit.library.matmul.products import Operand, Product, Target
from ascendkit.machine.core import Core

_INTERLEAVED = (LayoutMode.BSNGD, LayoutMode.SBNGD)


class Batch(NamedTuple):
    """How many matrices A and B have, and the elements between them if the caller gave that."""

    counts: tuple[int, int]
    strides: tuple[int, int]


def check_batch(core: Core, declared: Declaration, fields: Mapping[str, int], batch: Batch) -> None:
    layouts = declared.a.layout, declared.b.layout
    if not declared.config.do_norm:
        rules.BATCHES.stop(core, "the template is not Norm")
    if layouts[0] is not layouts[1] or LayoutMode.NONE in layouts:
        rules.BATCHES.stop(core, f"the layouts are {layouts[0].name} and {layouts[1].name}")
    if min(batch.counts) < 1 or max(batch.counts) % min(batch.counts):
        rules.BATCHES.stop(core, f"the counts are {batch.counts[0]} and {batch.counts[1]}")
    if any(declared.shared):
        not_modelled(core, "iterate_batch with ib_share")
    groups = max(fields["a_layout_info_g"], fields["b_layout_info_g"])
    if layouts[0] is not LayoutMode.NORMAL and fields["c_layout_info_g"] == 1 < groups:
        not_modelled(core, "summing a batch over its G axis", "keep G in C's layout")


def _interleaving(fields: Mapping[str, int], matrix: str, layout: LayoutMode) -> tuple[int, int]:
    """The elements between matrices and between rows, where the matrices' rows take turns."""
    b, n, g, d = (
        fields[f"{matrix}_layout_info_{axis}"]
        for axis in ("b", "n", "g", "s2" if matrix == "c" else "d")
    )
    return d, n * g * d * (b if layout is LayoutMode.SBNGD else 1)


def _operands(
    operand: Operand,
    across: int,
    depth: int,
    count: int,
    stride: int,
    given: tuple[int, int] | None,
) -> list[Operand]:
    if operand.tensor is None:
        return [operand] * count
    rows, columns = (depth, across) if operand.k_major else (across, depth)
    step, pitch = given or (rows * columns, columns)
    if operand.nz:
        pitch = round_up(rows, FRACTAL_ROWS)
        step = pitch * round_up(columns, BLOCK_BYTES // operand.tensor.dtype.itemsize)
    starts = [number * (stride or step) for number in range(count)]
    return [operand._replace(tensor=operand.tensor[start:], pitch=pitch) for start in starts]


def split_batch(
    declared: Declaration, fields: Mapping[str, int], batch: Batch, first: Product, target: Target
) -> list[tuple[Product, Target]]:
    """Each product of the batch with its target. The operand with fewer matrices is repeated."""
    m, n, k = first.shape
    layout, total = declared.a.layout, max(batch.counts)
    a, b = (
        _operands(
            operand,
            across,
            k,
            count,
            stride,
            _interleaving(fields, matrix, layout) if layout in _INTERLEAVED else None,
        )
        for matrix, operand, across, count, stride in zip(
            "ab", (first.a, first.b), (m, n), *batch, strict=True
        )
    )
    step, pitch = (m * round_up(n, FRACTAL_ROWS), m) if target.nz else (m * n, n)
    if declared.c.layout in _INTERLEAVED and not isinstance(target.tensor, LocalTensor):
        step, pitch = _interleaving(fields, "c", declared.c.layout)
    bias_step = n if declared.config.is_bias_batch else 0
    return [
        (
            replace(
                first,
                a=a[number * len(a) // total],
                b=b[number * len(b) // total],
                bias=first.bias and first.bias[number * bias_step :],
            ),
            target._replace(tensor=target.tensor[number * step :], pitch=pitch),
        )
        for number in range(total)
    ]
