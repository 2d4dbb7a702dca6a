"""A few shapes for the docs' diagrams. They are dark on white, and a dark page inverts them."""

from html import escape
from pathlib import Path

ASSETS = Path(__file__).parents[2] / "docs" / "assets"
INK = "#414a5a"
COLOURS = BLUE, GREEN, ORANGE, PURPLE = "#7dbcf5", "#74cf9d", "#f4b06c", "#c5adf4"
_ON_COLOUR = "#14181f"


def text(x: float, y: float, words: object, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-size="13" font-weight="600"' if bold else ""
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{weight}>{escape(str(words))}</text>'


def box(x: float, y: float, width: float, height: float, fill: str = "", *lines: object) -> str:
    """A rectangle with centred lines of text. Without `fill` it is only faintly there."""
    paint = f'fill="{fill}"' if fill else 'fill-opacity=".14"'
    shape = f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" rx="2" {paint}/>'
    top = y + height / 2 + 4 - 7 * (len(lines) - 1)
    words = "".join(
        text(x + width / 2, top + 14 * n, line, "middle") for n, line in enumerate(lines)
    )
    return shape + (f'<g fill="{_ON_COLOUR}">{words}</g>' if fill and words else words)


def arrow(x1: float, y1: float, x2: float, y2: float, colour: str = INK) -> str:
    path = f"M{x1:g} {y1:g}L{x2:g} {y2:g}"
    return f'<path d="{path}" stroke="{colour}" stroke-width="1.5" marker-end="url(#tip)"/>'


def span(x1: float, x2: float, y: float, words: object) -> str:
    """A bracket under a stretch of a row, with its label."""
    bracket = f'<path d="M{x1:g} {y:g}v4H{x2:g}v-4" fill="none" stroke="{INK}"/>'
    return bracket + text((x1 + x2) / 2, y + 16, words, "middle")


def document(title: str, width: float, height: float, shapes: list[str]) -> str:
    tip = (
        '<marker id="tip" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" '
        f'orient="auto"><path d="M0 0L6 3L0 6z" fill="{INK}"/></marker>'
    ) * any("url(#tip)" in shape for shape in shapes)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" '
        f'width="{width:g}" font-family="system-ui, sans-serif" font-size="11" fill="{INK}">',
        f"<title>{escape(title)}</title>{tip}",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *shapes,
        "</svg>\n",
    ]
    return "\n".join(lines)


def save(name: str, title: str, width: float, height: float, shapes: list[str]) -> None:
    (ASSETS / name).write_text(document(title, width, height, shapes), encoding="utf-8")
