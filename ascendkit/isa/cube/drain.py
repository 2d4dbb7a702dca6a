"""What a Fixpipe does to values and tags, and where each piece of its result goes."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.cube.layouts import copy_runs, nz_to_rows
from ascendkit.isa.cube.moves import Runs
from ascendkit.isa.cube.quantization import narrowed, quantize
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import CO2Layout, RoundMode
from ascendkit.machine.instruction import Kind, Operation
from ascendkit.machine.memory import Array

BY_ROWS, BY_COLUMNS = 1, 2
"""The values of `dual_dst_ctl` that halve a result."""


class Piece(NamedTuple):
    """A rectangle of the result that is written as one region."""

    rows: slice
    columns: slice
    runs: Runs
    layout: CO2Layout
    width: int
    """For Nz output, the elements in one row of a fractal."""
    half: int
    """Which of the two destinations of a halved result it goes to."""


class Conversion(NamedTuple):
    """What happens to each value on its way out."""

    target: DataType
    relu: bool = False
    scale: int | None = None
    """The quantisation parameter, if one serves for every column."""
    shifts: bool = False
    rounding: RoundMode = RoundMode.CAST_RINT
    saturate: bool = False
    keeps_nan: bool = False
    """Whether a NaN stays one in an 8-bit float that saturates."""


@lru_cache(maxsize=1024)
def cut(
    m: int,
    n: int,
    itemsize: int,
    layout: CO2Layout,
    stride: int,
    matrices: tuple[int, int],
    split_channels: bool,
    halving: int,
    row_step: int,
) -> tuple[tuple[Piece, ...], bool]:
    """The pieces of a result, and whether they overlap. Strides are in bytes."""
    m, n = (m // 2 if halving == BY_ROWS else m), (n // 2 if halving == BY_COLUMNS else n)
    outer = (matrices,) if matrices[0] > 1 else ()
    parts = []
    if layout is CO2Layout.NZ:
        # 8-bit columns merge in pairs, and an odd one at the end stays as it is.
        width = BLOCK_BYTES // itemsize if split_channels or itemsize == 1 else FRACTAL_ROWS
        whole, rest = divmod(n, width)
        if whole:
            parts.append((0, n - rest, Runs(m * width, ((whole, stride),)), width))
        if rest:
            parts.append((n - rest, n, Runs(m * rest, ((1, stride),), whole * stride), rest))
    else:
        lines, length = (m, n) if layout is CO2Layout.ROW_MAJOR else (n, m)
        parts.append((0, n, Runs(length, (*outer, (lines, stride))), 0))
    pieces = []
    for half in range(2 if halving else 1):
        top, left = half * m * (halving == BY_ROWS), half * n * (halving == BY_COLUMNS)
        for first, last, runs, width in parts:
            columns = slice(left + first, left + last)
            pieces.append(
                Piece(slice(top, top + m * row_step, row_step), columns, runs, layout, width, half)
            )
    return tuple(pieces), any(piece.runs.overlap(itemsize) for piece in pieces)


def _write(dst: Array, result: Array, piece: Piece) -> None:
    values = result[..., piece.rows, piece.columns]
    if piece.layout is CO2Layout.NZ:
        values = values.reshape(len(values), -1, piece.width).swapaxes(0, 1).reshape(dst.shape)
    dst[...] = values.swapaxes(-1, -2) if piece.layout is CO2Layout.COLUMN_MAJOR else values


def _values(*operands: Any) -> None:
    *arrays, pieces, (target, relu, scale, shifts, rounding, saturate, keeps_nan) = operands
    dst, (source, *scales) = arrays[0], arrays[len(pieces) :]
    untouched = (
        dst.dtype == source.dtype and not (relu or scales) and scale is None and len(pieces) == 1
    )
    if untouched and pieces[0].layout is CO2Layout.ROW_MAJOR and dst.size == source.size:
        columns = source.reshape(*source.shape[:-1], -1, FRACTAL_ROWS).swapaxes(-2, -3)
        copy_runs(dst.reshape(columns.shape), columns)
        return
    result = nz_to_rows(source, FRACTAL_ROWS)[..., : pieces[-1].columns.stop]
    if relu:
        result = np.maximum(result, 0)
    if scales or scale is not None:
        parameters = scales[0] if scales else np.array([scale], np.uint64)
        result = quantize(result, parameters, target, shifts)
    if not target.integral:
        result = narrowed(result, target, rounding, saturate, keeps_nan)
    for array, piece in zip(arrays, pieces, strict=False):
        _write(array, result, piece)


def _tags(*operands: Any) -> None:
    *arrays, pieces, _ = operands
    source, *scales = arrays[len(pieces) :]
    result = nz_to_rows(source, FRACTAL_ROWS)[..., : pieces[-1].columns.stop]
    if scales:
        result = np.maximum(result, scales[0])
    for array, piece in zip(arrays, pieces, strict=False):
        _write(array, result, piece)


FIXPIPE = Operation("fixpipe", Kind.COPY, _values, _tags)
