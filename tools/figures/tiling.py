"""Draws the four tiling scenarios from the plans that the helper makes."""

from ascendkit.tiling import plan_elementwise
from tools.figures import svg

_CELL, _ROW = 20, 76
_UNIT, _CORES = 8, 3
_COLOURS = (svg.BLUE, svg.GREEN, svg.PURPLE)


def main() -> None:
    shapes = []
    for row, (units, tile_units) in enumerate([(24, 4), (30, 4), (14, 5), (32, 4)]):
        plan = plan_elementwise(
            units * _UNIT, "float32", cores=_CORES, tile_length=tile_units * _UNIT
        )
        y = row * _ROW
        shapes.append(svg.text(0, y + 16, f"{plan.scenario.value}: {units} units", bold=True))
        for tile in plan.tiles():
            share = plan.share(tile.core)
            is_tail = tile.length < plan.tile_length and tile.start > share.start
            x, length = tile.start // _UNIT * _CELL + 14 * tile.core, tile.length // _UNIT
            colour = svg.ORANGE if is_tail else _COLOURS[tile.core]
            shapes.append(svg.box(x, y + 24, length * _CELL - 2, 20, colour, length))
            if tile.start == share.start:
                right = x + len(share) // _UNIT * _CELL - 2
                shapes.append(svg.span(x, right, y + 47, f"core {tile.core}"))
    svg.save("tiling_scenarios.svg", "The four tiling scenarios", 680, 4 * _ROW, shapes)
