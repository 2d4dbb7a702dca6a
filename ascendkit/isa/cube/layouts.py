"""Rearrangements between fractal layouts. Each serves for values and for tags alike.

An Nz operand arrives as one run for each 32-byte column, holding that column's rows in order.
`c0` is the number of elements in 32 bytes. Zn is the Nz layout of the transposed matrix.
"""

from functools import cache
from typing import Any

import numpy as np

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.machine.memory import Array


@cache
def _opaque(size: int) -> np.dtype[Any]:
    return np.dtype((np.void, size))


def copy_runs(dst: Array, src: Array) -> None:
    """`dst[...] = src`. NumPy is far faster when each short run is a single item to it."""
    if dst.strides[-1] == src.strides[-1] == src.itemsize:
        run = _opaque(src.shape[-1] * src.itemsize)
        dst, src = dst.view(run), src.view(run)
    dst[...] = src


def rows_to_nz(dst: Array, src: Array, c0: int) -> None:
    """(matrices, rows, columns) into columns of rows, with the last one filled up by zeros."""
    src = src if src.ndim == 3 else src[None]
    matrices, rows, columns = src.shape
    whole, rest = divmod(columns, c0)
    dst = dst.reshape(matrices, -1, rows, c0)
    if whole:
        blocks = src[..., : whole * c0].reshape(matrices, rows, whole, c0)
        copy_runs(dst[:, :whole], blocks.swapaxes(1, 2))
    if rest:
        dst[:, whole, :, :rest] = src[..., whole * c0 :]
        dst[:, whole, :, rest:] = 0


def columns_to_nz(dst: Array, src: Array, c0: int) -> None:
    rows_to_nz(dst, np.ascontiguousarray(src.swapaxes(-1, -2)), c0)


def nz_to_rows(src: Array, c0: int) -> Array:
    """A new row-major copy of each Nz matrix in `src`."""
    if src.strides[-1] != src.itemsize:
        src = np.ascontiguousarray(src)
    return src.view(_opaque(c0 * src.itemsize)).swapaxes(-1, -2).copy().view(src.dtype)


def zz_to_rows(src: Array, rows: int, c0: int) -> Array:
    """A new row-major copy of a Zz matrix, whose rows fill whole fractals."""
    strips = src.reshape(rows // FRACTAL_ROWS, -1, FRACTAL_ROWS * c0)
    return nz_to_rows(strips, c0).reshape(rows, -1)


def nz_to_zz(dst: Array, src: Array, c0: int) -> None:
    source = src.reshape(len(src), -1, FRACTAL_ROWS * c0).swapaxes(0, 1)
    dst.reshape(source.shape)[...] = source


def nz_to_transposed_nz(dst: Array, src: Array, c0: int) -> None:
    squares = src.reshape(len(src), -1, c0, c0).transpose(1, 0, 3, 2)
    dst.reshape(squares.shape)[...] = squares


def nz_to_transposed_zz(dst: Array, src: Array, c0: int) -> None:
    per_strip = FRACTAL_ROWS // c0
    squares = src.reshape(len(src) // per_strip, per_strip, -1, c0, c0).transpose(0, 2, 1, 4, 3)
    dst.reshape(squares.shape)[...] = squares


def transpose_squares(dst: Array, src: Array, c0: int) -> None:
    """Transpose each square. Its fractals are stacked, except that 32-bit ones lie side by side."""
    count = len(src)
    if c0 >= FRACTAL_ROWS:
        dst[...] = src.reshape(count, c0, c0).swapaxes(1, 2).reshape(dst.shape)
    else:
        quarters = src.reshape(count, 2, 2, c0, c0).transpose(0, 2, 1, 4, 3)
        dst[...] = quarters.reshape(dst.shape)
