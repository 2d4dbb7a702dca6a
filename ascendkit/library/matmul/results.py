"""How a result reaches the tensor that asked for it."""

from collections.abc import Sequence

from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.declarations import not_modelled
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.enums import Format
from ascendkit.library.matmul.links import Link
from ascendkit.library.matmul.products import AnyTensor, Target, Window
from ascendkit.library.matmul.workspace import copy_window
from ascendkit.machine.core import Core

_Pieces = Sequence[tuple[Target, Tile]]


def _skip(target: Target, first: Target) -> int:
    return (target.tensor.offset - first.tensor.offset) // first.tensor.dtype.itemsize


def _windows(pieces: _Pieces) -> list[Window]:
    """Where each piece lies, from the start of the first one's tensor."""
    return [
        (window := target.window(tile))._replace(start=window.start + _skip(target, pieces[0][0]))
        for target, tile in pieces
    ]


def copy_pieces(core: Core, dst: AnyTensor, pieces: _Pieces) -> None:
    """Bring pieces of C from GM to the same places in `dst`."""
    for window in _windows(pieces):
        copy_window(core, dst, pieces[0][0].tensor, window)


class Delivery:
    """Pieces of C on their way to one tensor.

    Fixpipe writes to GM and L1 itself, and to UB if the link is direct and the rows lie on its
    grid. Otherwise it writes to the workspace, and the Vector core fetches the pieces.
    """

    def __init__(self, link: Link, pieces: _Pieces) -> None:
        self._core = core = link.core
        self.targets = [target for target, _ in pieces]
        """Where the Cube core is to write each piece."""
        self._tiles = [tile for _, tile in pieces]
        first = self.targets[0]
        self._tensor = tensor = first.tensor
        self.is_fetched = False
        """Whether the pieces go by way of the workspace."""
        if tensor.buffer.memory.space is not Space.UB:
            return
        workspace, windows = link.workspace, _windows(pieces)
        unit = BLOCK_BYTES // tensor.dtype.itemsize
        on_grid = not any(window.start % unit or window.stride % unit for window in windows)
        if on_grid and first.format is not Format.NZ and link.direct:
            core.order(Pipe.V, Pipe.MTE3, "Matmul")
            self.targets = [t._replace(sub_block=core.id.sub_block_idx) for t in self.targets]
            return
        if first.halving:
            not_modelled(core, "dividing rows that are not whole 32-byte blocks", "use ND_ALIGN")
        if link.direct and first.format is Format.ND:
            rules.DOCUMENTED_USE.broken(
                core, "an ND result in UB needs rows of whole 32-byte blocks"
            )
        self.is_fetched = True
        area = workspace.area("C", tensor.dtype, windows[-1].end)
        self.targets = [t._replace(tensor=area[_skip(t, first) :]) for t in self.targets]
        # The request must not leave while the last result is still being fetched from there.
        core.order(Pipe.MTE2, Pipe.MTE3, "Matmul")

    def collect(self) -> None:
        """After the reply: fetch what went to the workspace, and hold the Vector unit for it."""
        if self.is_fetched:
            copy_pieces(self._core, self._tensor, list(zip(self.targets, self._tiles, strict=True)))
            self._core.order(Pipe.MTE2, Pipe.V, "Matmul")
