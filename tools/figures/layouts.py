"""Draws Nz, Zz and Zn from where the model's own instructions put each element, and tile order."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import ascendkit
from ascendkit import asc
from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.tiling import plan_matmul
from tools.figures.svg import COLOURS, arrow, box, save, text

_ROWS, _COLUMNS = 48, 64
_CELL, _PANEL, _TOP = 50, 250, 44
_Addresses = NDArray[np.intp]


def _addresses() -> list[_Addresses]:
    """For L1, L0A and L0B, the address of each element of a 16-bit matrix."""
    size = _ROWS * _COLUMNS
    found: list[NDArray[np.uint8]] = []

    @asc.jit(kernel_type=asc.runtime.config.KernelType.AIC_ONLY)
    def kernel(x: asc.GlobalAddress) -> None:
        source = asc.GlobalTensor()
        source.set_global_buffer(x)
        positions = asc.TPosition.A1, asc.TPosition.A2, asc.TPosition.B2
        l1, l0a, l0b = (asc.LocalTensor(x.dtype, position, 0, size) for position in positions)
        asc.data_copy(l1, source, asc.Nd2NzParams(1, _ROWS, _COLUMNS, 0, _COLUMNS, _ROWS, 1, 0))
        whole = asc.LoadData3DParamsV2((0, 0, 0, 0), 1, _ROWS, _COLUMNS, _COLUMNS, _ROWS)
        asc.load_data(l0a, l1, whole)
        asc.load_data(l0b, l1, whole)
        found.extend(tensor.buffer.memory.data for tensor in (l1, l0a, l0b))

    with ascendkit.Device("910B3", check="off"):
        kernel[1](np.arange(size, dtype=np.uint16).view(np.float16))
    return [np.argsort(held.view(np.uint16)[:size]).reshape(_ROWS, _COLUMNS) for held in found]


def _layout(left: int, name: str, use: str, addresses: _Addresses, colour: str) -> list[str]:
    order = addresses[::FRACTAL_ROWS, ::FRACTAL_ROWS] // FRACTAL_ROWS**2
    shapes = [text(left, 14, name, bold=True), text(left, 31, use)]
    for (row, column), number in np.ndenumerate(order):
        x, y = left + column * _CELL, _TOP + row * _CELL
        shapes.append(box(x, y, _CELL - 3, _CELL - 3, colour if number == 0 else "", number))
    top = _TOP + len(order) * _CELL + 22
    shapes.append(text(left, top - 7, "The corner of fractal 0, by element"))
    for (row, column), address in np.ndenumerate(addresses[:3, :5]):
        shapes.append(box(left + column * 30, top + row * 22, 28, 20, colour, address))
    return shapes


def _draw_layouts() -> None:
    labels = (
        ("Nz", "L1 and L0C, and A in L0A on 3510"),
        ("Zz", "A in L0A on 2201"),
        ("Zn", "B in L0B"),
    )
    shapes = []
    for number, (label, addresses) in enumerate(zip(labels, _addresses(), strict=True)):
        shapes += _layout(number * _PANEL, *label, addresses, COLOURS[number])
    save("fractal_layouts.svg", "A 48 by 64 float16 matrix in each layout", 3 * _PANEL, 286, shapes)


def _draw_tile_order() -> None:
    plan = plan_matmul(1024, 2560, 1024, "float16", cores=12, panel_m=768)
    scale, shapes = 0.25, []
    for number, (core, top, left, rows, columns) in enumerate(plan.tiles()):
        wave = number // plan.cores
        colour = COLOURS[wave] if wave < len(COLOURS) else ""
        x, y = 70 + left * scale, 26 + top * scale + 10 * (top // plan.panel_m)
        shapes.append(box(x, y, columns * scale - 2, rows * scale - 2, colour, core))
    edges = [*range(0, plan.m, plan.panel_m), plan.m]
    for number, (top, bottom) in enumerate(pairwise(edges)):
        shapes.append(text(0, 28 + (top + bottom) / 2 * scale + 10 * number, f"panel {number}"))
    shapes += [text(70, 14, "B streams past each panel of A"), arrow(250, 10, 706, 10)]
    save("gemm_tile_order.svg", "Which core computes each tile of C", 712, 294, shapes)


def main() -> None:
    _draw_layouts()
    _draw_tile_order()
