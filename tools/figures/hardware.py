"""Draws the memories and paths of one AI Core from the architectures' data."""

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510, KIB, Architecture
from ascendkit.hardware.units import Space
from tools.figures import svg

_WIDTH, _HEIGHT = 92, 40
_PLACES = {
    Space.L1: (190, 70),
    Space.L0A: (350, 40),
    Space.L0B: (350, 100),
    Space.L0C: (620, 70),
    Space.UB: (350, 232),
}
# Where each path starts and ends, and where its pipe is named.
_ROUTES = {
    (Space.GM, Space.L1): (70, 84, 190, 84, 126, 79),
    (Space.L1, Space.GM): (190, 100, 70, 100, 126, 114),
    (Space.GM, Space.L0A): (70, 46, 350, 46, 126, 41),
    (Space.GM, Space.L0B): (70, 134, 350, 134, 126, 147),
    (Space.L1, Space.L0A): (282, 82, 350, 66, 312, 66),
    (Space.L1, Space.L0B): (282, 98, 350, 114, 312, 122),
    (Space.L0C, Space.GM): (666, 166, 70, 166, 560, 161),
    (Space.L0C, Space.UB): (690, 110, 442, 236, 590, 204),
    (Space.UB, Space.L1): (368, 232, 250, 110, 356, 200),
    (Space.L1, Space.UB): (222, 110, 350, 236, 282, 200),
    (Space.GM, Space.UB): (70, 246, 350, 246, 200, 241),
    (Space.UB, Space.GM): (350, 262, 70, 262, 200, 276),
}


def _draw(architecture: Architecture) -> None:
    shapes = [
        svg.box(0, 6, 70, 284, svg.PURPLE, "GM", "(L2, HBM)"),
        svg.box(160, 6, 580, 172),
        svg.text(730, 24, "Cube core (AIC)", "end", bold=True),
        svg.box(160, 208, 580, 82),
        svg.text(730, 226, "Vector core (AIV), two of them", "end", bold=True),
        svg.box(490, 70, 82, _HEIGHT, svg.ORANGE, "Cube", "pipe M"),
        svg.box(490, 240, 82, 32, svg.GREEN, "Vector, pipe V"),
        svg.arrow(442, 64, 490, 82),
        svg.arrow(442, 116, 490, 98),
        svg.arrow(572, 90, 620, 90),
        svg.arrow(442, 250, 490, 250),
        svg.arrow(490, 262, 442, 262),
        f'<path d="M666 110V166" stroke="{svg.INK}" stroke-width="1.5"/>',
    ]
    for space, (x, y) in _PLACES.items():
        size = f"{architecture.memories[space].size // KIB} KiB"
        shapes.append(svg.box(x, y, _WIDTH, _HEIGHT, svg.BLUE, space.name, size))
    for route, (x1, y1, x2, y2, x, y) in _ROUTES.items():
        if path := architecture.paths.get(route):
            shapes += [svg.arrow(x1, y1, x2, y2), svg.text(x, y, path.pipe.name, "middle")]
    title = f"Memories and paths of architecture {architecture.name}"
    svg.save(f"core_{architecture.name}.svg", title, 742, 296, shapes)


def main() -> None:
    _draw(ARCH_2201)
    _draw(ARCH_3510)
