"""Draws strides and masks by running the instructions and looking at where the data went."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import ascendkit
from ascendkit import asc
from tools.figures import svg

_LEFT, _BLOCK = 64, 8
_UNTOUCHED = -1


def _after(instruction: Callable[[Any, Any, Any], None], count: int) -> np.ndarray:
    """The UB tensor that `instruction(dst, src, gm)` writes, when the sources count from 0."""

    @asc.jit(insert_sync=True)
    def kernel(x: asc.GlobalAddress, y: asc.GlobalAddress) -> None:
        source, target = asc.GlobalTensor(), asc.GlobalTensor()
        source.set_global_buffer(x)
        target.set_global_buffer(y)
        dst = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, count)
        src = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 4 * count, count)
        asc.duplicate(dst, _UNTOUCHED, count)
        asc.data_copy(src, source, count)
        instruction(dst, src, source)
        asc.data_copy(target, dst, count)

    result = np.zeros(count, np.int32)
    with ascendkit.Device(check="off"):
        kernel[1](np.arange(count, dtype=np.int32), result)
    return result


def _rows(moved: Sequence[int], cell: int, group: int, y: int, names: Sequence[str]) -> list[str]:
    """The source above the destination, each moved cell coloured by its group of `group`."""
    order = [source for source in moved if source != _UNTOUCHED]
    shapes = []
    sources = [n if n in order else _UNTOUCHED for n in range(len(moved))]
    for top, name, cells in zip((y, y + 56), names, (sources, moved), strict=True):
        shapes.append(svg.text(0, top + 15, name))
        for n, source in enumerate(cells):
            look = (
                () if source == _UNTOUCHED else (svg.COLOURS[order.index(source) // group], source)
            )
            shapes.append(svg.box(_LEFT + n * cell, top, cell - 2, 22, *look))
    return shapes


def _span(cell: int, start: int, length: int, y: int, words: str) -> str:
    return svg.span(_LEFT + start * cell, _LEFT + (start + length) * cell - 2, y + 25, words)


def _copy() -> None:
    runs, length, src_gap, dst_gap, cell = 3, 2, 3, 2, 48
    params = asc.DataCopyParams(runs, length, src_gap, dst_gap)
    moved = (
        _after(lambda dst, _, gm: asc.data_copy(dst, gm, params), 13 * _BLOCK)[::_BLOCK] // _BLOCK
    )
    title = f"DataCopyParams({runs}, {length}, {src_gap}, {dst_gap}): each cell is a 32-byte block"
    shapes = [
        svg.text(0, 14, title, bold=True),
        *_rows(moved.tolist(), cell, length, 28, ("src", "dst")),
        _span(cell, 0, length, 28, f"block_len = {length}"),
        _span(cell, length, src_gap, 28, f"src_stride = {src_gap}"),
        _span(cell, length, dst_gap, 84, f"dst_stride = {dst_gap}"),
    ]
    svg.save("copy_strides.svg", "The gaps of a strided copy", _LEFT + 13 * cell, 132, shapes)


def _padded_copy() -> None:
    rows, length, gap, cell = 3, 5, 4, 26
    params = asc.DataCopyExtParams(rows, 4 * length, 4 * gap, 0)
    padding = asc.DataCopyPadExtParams(asc.int32, True, 0, _BLOCK - length, _UNTOUCHED)
    moved = _after(lambda dst, _, gm: asc.data_copy_pad(dst, gm, params, padding), 24)
    title = f"DataCopyExtParams({rows}, {4 * length}, {4 * gap}, 0): each cell is a 4-byte element"
    shapes = [
        svg.text(0, 14, title, bold=True),
        *_rows(moved.tolist(), cell, length, 28, ("src in GM", "dst in UB")),
        _span(cell, 0, length, 28, f"block_len = {4 * length} B"),
        _span(cell, length, gap, 28, f"src_stride = {4 * gap} B"),
        _span(cell, length, _BLOCK - length, 84, "padding"),
        _span(cell, _BLOCK, _BLOCK, 84, "each row starts on a 32-byte block"),
    ]
    svg.save("padded_copy.svg", "Rows of any length", _LEFT + 24 * cell, 132, shapes)


def _copied(mask: int | list[int], repeats: int, params: Any, count: int) -> np.ndarray:
    return _after(lambda dst, src, _: asc.adds(dst, src, 0, mask, repeats, params), count)


def _repeats() -> None:
    cell, blocks, shapes = 20, 32, []
    for panel, (block_stride, repeat_stride) in enumerate([(1, 8), (1, 12), (2, 16)]):
        params = asc.UnaryRepeatParams(1, block_stride, 8, repeat_stride)
        result = _copied(64, 2, params, blocks * _BLOCK)
        y = panel * 128
        title = f"src_blk_stride={block_stride}, src_rep_stride={repeat_stride}"
        shapes += [
            svg.text(0, y + 14, title, bold=True),
            *_rows((result[::_BLOCK] // _BLOCK).tolist(), cell, 8, y + 22, ("src", "dst")),
            _span(cell, 0, repeat_stride, y + 22, "from one repeat's start to the next"),
        ]
    svg.save("repeat_strides.svg", "Two repeats of 8 blocks", _LEFT + blocks * cell, 364, shapes)


def _masks() -> None:
    cell, shapes = 10, []
    dense = asc.UnaryRepeatParams(1, 1, 8, 8)
    masks: list[int | list[int]] = [20, [0x0F0F_0000_0000_5555, 0]]
    for row, mask in enumerate(masks):
        lanes = _copied(mask, 1, dense, 64)
        spelt = mask if isinstance(mask, int) else f"[{mask[0]:#018x}, 0]"
        y = row * 66
        shapes.append(svg.text(0, y + 14, f"mask={spelt}", bold=True))
        for lane, value in enumerate(lanes):
            colour = "" if value == _UNTOUCHED else svg.BLUE
            shapes.append(svg.box(lane * cell, y + 22, cell - 1, 18, colour))
            if lane % _BLOCK == 0:
                shapes.append(svg.text(lane * cell, y + 54, lane))
    svg.save("masks.svg", "The lanes that a mask lets through", 64 * cell, 128, shapes)


def main() -> None:
    _copy()
    _padded_copy()
    _repeats()
    _masks()
