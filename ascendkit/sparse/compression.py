"""Prunes, compresses and expands matrices that are 2:4 sparse down their columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ascendkit.hardware.sizes import ceil_div
from ascendkit.isa.host_arrays import to_numpy
from ascendkit.sparse.indices import GROUP, KEPT, index_shape, pack, unpack

_Matrix = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Compressed:
    """A K by N matrix of which two values are kept from every four rows of each column.

    `values` has the matrix's type. Its rows 2g and 2g + 1 hold what is kept of rows 4g to 4g + 3.
    `indices` is uint8 of shape (K / 64, N, 8), with K rounded up to 64 and N to 16: the Zn
    fractals that `load_data_with_sparse` reads. Each value has two bits, the first value of a
    byte in the lowest. A group's first value stood at its index, and the second at its index
    plus one. `shape` is (K, N).

    Parts that do not fit together raise ValueError.
    """

    values: _Matrix
    indices: NDArray[np.uint8]
    shape: tuple[int, int]

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", _matrix(self.values, "values"))
        object.__setattr__(self, "indices", np.asarray(self.indices))
        if len(self.shape) != 2 or min(self.shape) < 0:
            raise ValueError(f"shape must be (K, N), not {self.shape}")
        k, n = map(int, self.shape)
        object.__setattr__(self, "shape", (k, n))
        needed = {"values": (ceil_div(k, GROUP) * KEPT, n), "indices": index_shape(k, n)}
        for name, shape in needed.items():
            if (given := getattr(self, name).shape) != shape:
                raise ValueError(f"a {k} x {n} matrix needs {name} of shape {shape}, not {given}")
        if self.indices.dtype != np.uint8:
            raise TypeError(f"indices must be uint8, not {self.indices.dtype}")
        values, places = _by_group(self)
        first, second = places[:, 0], places[:, 1]
        _refuse((first == 3) | (second == 4), k, "has an index of 3")
        _refuse((first == second) & (values[:, 1] != 0), k, "has two values in one place")
        rows = np.arange(0, k, GROUP)[-1:, None, None] + places[-1:]
        beyond = ((rows >= k) & (values[-1:] != 0)).any(axis=1)
        _refuse(beyond, k, "has a value below the last row", skip=len(values) - 1)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the matrix's elements."""
        return self.values.dtype

    @property
    def nbytes(self) -> int:
        """The size of the values and the indices together."""
        return int(self.values.nbytes + self.indices.nbytes)


def prune(matrix: ArrayLike) -> _Matrix:
    """Return a copy that keeps the two largest magnitudes in every four rows of each column.

    Of equal magnitudes the upper ones stay, and NaN counts as the largest. If K is not a
    multiple of four, the last group is short.
    """
    dense = _matrix(matrix, "matrix")
    groups = _groups(dense)
    if dense.dtype.kind in "iu":
        # The most negative integer is its own absolute value, which is right when unsigned.
        sizes = np.abs(groups).astype(f"u{dense.itemsize}")
    else:
        sizes = np.abs(groups)
        sizes = sizes.astype(np.float32) if sizes.itemsize < 4 else sizes
    # A stable sort from the bottom row up puts the lower of two equals first. NaN sorts last.
    rising = np.argsort(sizes[:, ::-1], axis=1, kind="stable")
    np.put_along_axis(groups[:, ::-1], rising[:, :-KEPT], 0, axis=1)
    return _rows(groups, len(dense))


def compress(matrix: ArrayLike) -> Compressed:
    """Return the values and indices of a K by N matrix that is 2:4 sparse along K.

    Raises ValueError that names the first group, row by row, with more than two non-zeros.
    """
    dense = _matrix(matrix, "matrix")
    groups = _groups(dense)
    used = groups != 0
    problem = "has more than two non-zeros, so the matrix is not 2:4 sparse along its first axis"
    _refuse(used.sum(axis=1, dtype=np.uint8) > KEPT, len(dense), f"{problem}; prune() makes it so")
    # A group with fewer than two non-zeros keeps zeros from other places, so the two never meet.
    first = np.where(used[:, 0], 0, np.where(used[:, 1], 1, 2 * (used[:, 2] & used[:, 3])))
    second = np.where(used[:, 3], 3, np.where(used[:, 2], 2, first + 1))
    places = np.stack([first, second], axis=1).astype(np.uint8)
    values = np.take_along_axis(groups, places, axis=1)
    k, n = dense.shape
    return Compressed(values.reshape(len(groups) * KEPT, n), pack(places), (k, n))


def expand(compressed: Compressed) -> _Matrix:
    """Return the dense matrix that `compressed` stands for."""
    if not isinstance(compressed, Compressed):
        raise TypeError(f"expand takes what compress returns, not {type(compressed).__name__}")
    values, places = _by_group(compressed)
    k, n = compressed.shape
    groups = np.zeros((len(values), GROUP, n), values.dtype)
    # The vendor's packer points a spare zero at the place of the first value, which must win.
    for kept in (slice(1, 2), slice(0, 1)):
        np.put_along_axis(groups, places[:, kept], values[:, kept], axis=1)
    return _rows(groups, k)


def _matrix(given: ArrayLike, name: str) -> _Matrix:
    array = to_numpy(given)
    if array.dtype.kind not in "iuf" and array.dtype.name != "bfloat16":
        raise TypeError(f"{name} must hold integers or real numbers, not {array.dtype}")
    if array.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, not shape {array.shape}")
    return array


def _groups(dense: _Matrix) -> _Matrix:
    """A copy by group, place and column, with a short last group filled up with zeros."""
    k, n = dense.shape
    count = ceil_div(k, GROUP)
    padded = np.zeros((count * GROUP, n), dense.dtype)
    padded[:k] = dense
    return padded.reshape(count, GROUP, n)


def _rows(groups: _Matrix, k: int) -> _Matrix:
    return groups.reshape(len(groups) * GROUP, groups.shape[2])[:k]


def _by_group(compressed: Compressed) -> tuple[_Matrix, NDArray[np.uint8]]:
    groups, n = len(compressed.values) // KEPT, compressed.shape[1]
    return compressed.values.reshape(groups, KEPT, n), unpack(compressed.indices, groups, n)


def _refuse(bad: NDArray[np.bool_], k: int, problem: str, skip: int = 0) -> None:
    if bad.any():
        group, column = divmod(int(bad.argmax()), bad.shape[1])
        top = (skip + group) * GROUP
        rows = f"rows {top} to {min(top + GROUP, k) - 1}"
        raise ValueError(f"group {skip + group} of column {column} ({rows}) {problem}")
