"""Moves a 2:4 sparse B. Its panel holds the kept values, and behind them their indices."""

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.copies.data_copy import data_copy
from ascendkit.isa.copies.runs import DataCopyParams
from ascendkit.isa.cube.params import LoadData2DParams
from ascendkit.isa.cube.sparse import load_data_with_sparse
from ascendkit.isa.dtypes import uint8
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul import loads
from ascendkit.library.matmul.loads import Panel, Span
from ascendkit.library.matmul.products import Operand

_STRIP = 2 * BLOCK_BYTES
"""The dense depth that one column of fractals stands for."""
_INDEX_ROW_BYTES = BLOCK_BYTES // 4


def _indices(panel: Panel) -> LocalTensor:
    values = ceil_div(panel.depth, _STRIP) * panel.rows * BLOCK_BYTES
    return panel.tensor[values:].reinterpret_cast(uint8)


def fill_panel(panel: Panel, values: Operand, index: Operand, across: int, along_k: int) -> None:
    assert index.tensor is not None
    loads.fill_panel(panel._replace(depth=ceil_div(panel.depth, 2)), values, across, along_k // 2)
    corner = (along_k // _STRIP * index.pitch + across) * _INDEX_ROW_BYTES
    length, pitch = (rows * _INDEX_ROW_BYTES // BLOCK_BYTES for rows in (panel.rows, index.pitch))
    how = DataCopyParams(ceil_div(panel.depth, _STRIP), length, pitch - length, 0)
    data_copy(_indices(panel), index.tensor[corner:], how)


def load_block(dst: LocalTensor, panel: Panel, k: Span) -> None:
    first, count = (
        strips * panel.rows // FRACTAL_ROWS
        for strips in (k.start // _STRIP, ceil_div(k.length, _STRIP))
    )
    load_data_with_sparse(dst, panel.tensor, _indices(panel), LoadData2DParams(first, count))
