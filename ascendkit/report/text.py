"""Numbers, paths and the user's own text, as every report writes them."""

import os
import re
from collections.abc import Sequence

from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.machine.site import Site
from ascendkit.machine.tracebacks import BLOCKS_FOLDER

# Controls that a terminal would obey, marks that reorder a line, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` as one line, with each control character spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def short_path(file: str) -> str:
    """`file` relative to the working folder if it lies below it."""
    return file.removeprefix(os.getcwd() + os.sep)


def line_label(file: str, line: int) -> str:
    return f"{os.path.basename(file)}:{line}"


def calling_line(site: Site) -> Site | None:
    """The nearest caller that the user wrote."""
    own = (caller for caller in site.callers if not caller.file.startswith(BLOCKS_FOLDER))
    return next(own, site.callers[0] if site.callers else None)


def microseconds(value: float) -> str:
    return f"{value:,.2f} us"


def size(nbytes: float) -> str:
    for unit, power in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if nbytes >= 1 << power:
            return f"{nbytes / (1 << power):.4g} {unit}"
    return f"{nbytes:.0f} B"


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Rows as indented lines, with each column aligned by its `<` or `>`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return ["  " + "  ".join(map(format, row, formats)).rstrip() for row in rows]


def pipe_name(kind: CoreKind, pipe: Pipe) -> str:
    return f"{kind.name}.{pipe.name}"


def route_name(route: tuple[Space, Space]) -> str:
    return f"{route[0].name}->{route[1].name}"
