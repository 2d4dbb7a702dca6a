"""Draws the 2:4 index format from `compress`, and the UB layouts from `place_block`."""

from collections import Counter

import numpy as np

from ascendkit.blocks import place_block
from ascendkit.hardware.banks import BANKS_2201
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.report.text import plural
from ascendkit.sparse import compress
from ascendkit.sparse.indices import GROUP, KEPT, unpack
from ascendkit.tiling import plan_spmm
from tools.figures.svg import BLUE, COLOURS, GREEN, ORANGE, PURPLE, arrow, box, save, span, text

_COLUMN = (0, 5, 0, 6, 7, 0, 8, 0, 0, 0, 3, 4, 0, 9, 0, 0)
_LEFT, _CELL = 130, 36
_STRIPS = 8


def _draw_index_format() -> None:
    compressed = compress(np.array(_COLUMN, np.int8)[:, None])
    places = unpack(compressed.indices, len(_COLUMN) // GROUP, 1).ravel()
    labels = {40: "A column of B", 110: "Values", 145: "Indices", 215: "Index bytes"}
    shapes = [text(0, y, label, bold=True) for y, label in labels.items()]
    kept = {slot // KEPT * GROUP + int(place): slot for slot, place in enumerate(places)}
    for row, value in enumerate(_COLUMN):
        x, colour = _LEFT + row * _CELL, COLOURS[row // GROUP]
        shapes.append(text(x + 17, 14, f"k={row}", "middle"))
        shapes.append(box(x, 22, _CELL - 2, 26, colour if row in kept else "", value))
        if (slot := kept.get(row)) is None:
            continue
        byte, pair = divmod(slot, 4)
        code = int(compressed.indices[0, 0, byte]) >> 2 * pair & 3
        below = _LEFT + (slot // KEPT * GROUP + 1 + slot % KEPT) * _CELL
        in_byte = _LEFT + (byte * 8 + 5 - pair) * _CELL
        shapes += [
            arrow(x + 17, 50, below + 17, 90),
            box(below, 92, _CELL - 2, 26, colour, compressed.values[slot, 0]),
            box(below, 127, _CELL - 2, 26, colour, code),
            arrow(below + 17, 155, in_byte + 17, 195),
            box(in_byte, 197, _CELL - 2, 26, colour, f"{code:02b}"),
        ]
    for byte in range(len(places) // 4):
        left = _LEFT + (byte * 8 + 2) * _CELL
        words = f"byte {byte} = 0x{compressed.indices[0, 0, byte]:02X}, high bits on the left"
        shapes.append(span(left, left + 4 * _CELL - 2, 227, words))
    save("sparse_indices.svg", "The 2:4 index format", _LEFT + len(_COLUMN) * _CELL, 250, shapes)


def _layout(name: str, top: int) -> list[str]:
    """Each line is 512 bytes in which a strip starts, with a cell for each bank group."""
    plan, groups = plan_spmm(1, 1, 1, "float16", layout=name), BANKS_2201.groups
    height = plan.chunk_k // 2
    held = {
        place_block.fn(row, strip, plan.pitch, _STRIPS): (row, strip)
        for row in range(height)
        for strip in range(_STRIPS)
    }
    starts = sorted(block for block, (row, _) in held.items() if row == 0)
    cycles = max(Counter(block % groups for block in starts).values())
    title = (
        f"{name.capitalize()}: {plan.piece_bytes:,} B, and row 0 takes {plural(cycles, 'cycle')}"
    )
    shapes = [text(0, top, title, bold=True), text(0, top + 18, "bank group")]
    shapes += [text(90 + group * 42, top + 18, group, "middle") for group in range(groups)]
    lines = sorted({block // groups for block in (*starts, max(held))})
    for position, line in enumerate(lines):
        y = top + 24 + position * 19
        shapes.append(text(0, y + 13, f"{line * groups * BLOCK_BYTES:,} B"))
        for group in range(groups):
            block, x = line * groups + group, 70 + group * 42
            if block in held:
                row, strip = held[block]
                colour = {0: BLUE if cycles == 1 else ORANGE, plan.pitch: PURPLE}.get(row, "")
                shapes.append(box(x, y, 40, 17, colour, f"{strip}:{row}"))
            elif block * BLOCK_BYTES < plan.piece_bytes:
                shapes.append(box(x, y, 40, 17, GREEN, "pad"))
    return shapes


def main() -> None:
    _draw_index_format()
    layouts = enumerate(("plain", "padded", "swizzled"))
    shapes = [shape for position, name in layouts for shape in _layout(name, 16 + position * 222)]
    save("sparse_layouts.svg", "Three layouts of an expanded piece in UB", 742, 660, shapes)
