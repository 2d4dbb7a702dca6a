"""Draws which bank groups one repeat reads, for rows with and without padding."""

from collections import Counter

from ascendkit.hardware.banks import BANKS_2201
from ascendkit.hardware.units import BLOCKS_PER_REPEAT, Pipe
from ascendkit.report.lanes import PIPE_COLOURS
from ascendkit.report.text import plural
from tools.figures.svg import save, text

_CELL, _TOP, _PANEL = 20, 46, 380


def _panel(pitch: int, left: int) -> list[str]:
    groups = [row * pitch % BANKS_2201.groups for row in range(BLOCKS_PER_REPEAT)]
    cycles = max(Counter(groups).values())
    colour = PIPE_COLOURS[Pipe.V if cycles == 1 else Pipe.M]
    title = f"Rows {pitch} blocks apart: {plural(cycles, 'cycle')} a repeat"
    shapes = [text(left, 16, title, bold=True)]
    for row in range(BLOCKS_PER_REPEAT):
        shapes.append(text(left, _TOP + row * _CELL + 13, f"row {row}"))
    shapes.append(text(left, _TOP - 6, "group"))
    for group in range(BANKS_2201.groups):
        x = left + 40 + group * _CELL
        shapes.append(text(x + 9, _TOP - 6, group, "middle"))
        for row, read in enumerate(groups):
            paint = f'fill="{colour}"' if read == group else 'opacity=".12"'
            shapes.append(f'<path d="M{x} {_TOP + row * _CELL}h18v18h-18z" {paint}/>')
    return shapes


def main() -> None:
    shapes = _panel(BANKS_2201.groups, 0) + _panel(BANKS_2201.groups + 1, _PANEL)
    height = _TOP + BLOCKS_PER_REPEAT * _CELL
    save("bank_conflicts.svg", "The bank groups that one repeat reads", 2 * _PANEL, height, shapes)
