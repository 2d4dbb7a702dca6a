"""Draws which bank groups one repeat reads, for rows with and without padding."""

from collections import Counter

from ascendkit.hardware.banks import BANKS_2201
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.report.lanes import PIPE_COLOURS
from tools.figures.timeline import ASSETS, INK

_CELL, _TOP, _PANEL = 20, 46, 380
_ROWS = REPEAT_BYTES // BLOCK_BYTES


def _panel(pitch: int, left: int) -> list[str]:
    groups = [row * pitch % BANKS_2201.groups for row in range(_ROWS)]
    cycles = max(Counter(groups).values())
    colour = PIPE_COLOURS[Pipe.V if cycles == 1 else Pipe.M]
    title = f"Rows {pitch} blocks apart: {cycles} cycle{'s' * (cycles > 1)} a repeat"
    shapes = [f'<text x="{left}" y="16" font-size="13" font-weight="600">{title}</text>']
    for row in range(_ROWS):
        shapes.append(f'<text x="{left}" y="{_TOP + row * _CELL + 13}">row {row}</text>')
    shapes.append(f'<text x="{left}" y="{_TOP - 6}">group</text>')
    for group in range(BANKS_2201.groups):
        x = left + 40 + group * _CELL
        shapes.append(f'<text x="{x + 9}" y="{_TOP - 6}" text-anchor="middle">{group}</text>')
        for row, read in enumerate(groups):
            paint = f'fill="{colour}"' if read == group else 'opacity=".12"'
            shapes.append(f'<path d="M{x} {_TOP + row * _CELL}h18v18h-18z" {paint}/>')
    return shapes


def main() -> None:
    width, height = 2 * _PANEL, _TOP + _ROWS * _CELL
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="system-ui, sans-serif" font-size="11" fill="{INK}">',
        "<title>The bank groups that one repeat reads</title>",
        *_panel(BANKS_2201.groups, 0),
        *_panel(BANKS_2201.groups + 1, _PANEL),
        "</svg>\n",
    ]
    (ASSETS / "bank_conflicts.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
