"""Draws the Add sample with one buffer and with two."""

import numpy as np

import ascendkit
from examples.add.add import add
from tools.figures.timeline import save_timeline


def main() -> None:
    x, y = np.ones((2, 1 << 15), np.float32)
    with ascendkit.Device("910B3", profile=True) as device:
        for buffers in (1, 2):
            add(x, y, buffers=buffers, cores=1, tile_length=4096)
    one, two = device.launches
    save_timeline("double_buffering.svg", {"One buffer": one, "Two buffers": two})
