"""How a result reaches the tensor that asked for it."""

from collections.abc import Sequence

from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.links import Link
from ascendkit.library.matmul.products import Target, Window
from ascendkit.library.matmul.workspace import copy_window


class Delivery:
    """Pieces of C on their way to one tensor.

    Fixpipe writes to GM itself, and to UB where the architecture has that path and the rows lie
    on its grid. Otherwise it writes to the workspace, and the Vector core fetches the pieces.
    """

    def __init__(self, link: Link, pieces: Sequence[tuple[Target, Tile]]) -> None:
        self._core = core = link.core
        self.targets = [target for target, _ in pieces]
        """Where the Cube core is to write each piece."""
        self._tensor = tensor = self.targets[0].tensor
        self._windows: list[Window] = []
        if not isinstance(tensor, LocalTensor):
            return
        workspace, itemsize = link.workspace, tensor.dtype.itemsize
        skips = [(target.tensor.offset - tensor.offset) // itemsize for target in self.targets]
        windows = [
            (window := target.window(tile))._replace(start=window.start + skip)
            for (target, tile), skip in zip(pieces, skips, strict=True)
        ]
        unit = BLOCK_BYTES // itemsize
        on_grid = not any(window.start % unit or window.stride % unit for window in windows)
        if on_grid and not self.targets[0].nz and (Space.L0C, Space.UB) in core.architecture.paths:
            core.order(Pipe.V, Pipe.MTE3, "Matmul")
            self.targets = [t._replace(sub_block=core.id.sub_block_idx) for t in self.targets]
            return
        self._windows = windows
        self._area = workspace.area("C", tensor.dtype, windows[-1].end)
        self.targets = [
            target._replace(tensor=self._area[skip:])
            for target, skip in zip(self.targets, skips, strict=True)
        ]
        # The request must not leave while the last result is still being fetched from there.
        core.order(Pipe.MTE2, Pipe.MTE3, "Matmul")

    def collect(self, for_vector: bool = True) -> None:
        """After the reply: fetch what went to the workspace, and hold the Vector unit for it."""
        for window in self._windows:
            copy_window(self._core, self._tensor, self._area, window)
        if self._windows and for_vector:
            self._core.order(Pipe.MTE2, Pipe.V, "Matmul")
