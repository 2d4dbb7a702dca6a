"""The device's index format: where in its group of four each kept value stood, in two bits."""

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div, round_up

GROUP = 4
KEPT = 2
FRACTAL_DEPTH = 64
"""The rows of the dense matrix that one fractal of indices covers."""

_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_FRACTAL_SLOTS = FRACTAL_DEPTH // GROUP * KEPT
# The second value cannot stand first, so its index counts from the group's second place.
_FIRST_PLACE = np.array([[0], [1]], np.uint8)


def index_shape(k: int, n: int) -> tuple[int, int, int]:
    """The shape of the indices of a k by n matrix, which are padded to whole fractals."""
    columns = round_up(n, FRACTAL_ROWS)
    return ceil_div(k, FRACTAL_DEPTH), columns, _FRACTAL_SLOTS // len(_SHIFTS)


def pack(places: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The index bytes for places from 0 to 3, given by group, kept value and column."""
    groups, _, n = places.shape
    fractals, columns, width = index_shape(groups * GROUP, n)
    codes = np.zeros((fractals * _FRACTAL_SLOTS, columns), np.uint8)
    codes[: groups * KEPT, :n] = (places - _FIRST_PLACE).reshape(groups * KEPT, n)
    shifted = codes.reshape(fractals, width, len(_SHIFTS), columns) << _SHIFTS[:, None]
    return np.ascontiguousarray(shifted.sum(axis=2, dtype=np.uint8).swapaxes(1, 2))


def unpack(indices: NDArray[np.uint8], groups: int, n: int) -> NDArray[np.uint8]:
    """The inverse of `pack`."""
    fractals, columns, _ = indices.shape
    codes = indices.swapaxes(1, 2)[:, :, None] >> _SHIFTS[:, None] & 3
    by_group = codes.reshape(fractals * FRACTAL_DEPTH // GROUP, KEPT, columns)
    places: NDArray[np.uint8] = by_group[:groups, :, :n] + _FIRST_PLACE
    return places
