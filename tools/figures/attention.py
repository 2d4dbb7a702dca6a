"""Draws the attention sample on one AI Core, with its cores in turn and overlapped."""

import numpy as np

import ascendkit
from examples.attention.attention import attention
from tools.figures.timeline import save_timeline


def main() -> None:
    q, k, v = np.ones((3, 1, 512, 128), np.float16)
    with ascendkit.Device("910B3", check="off", profile=True) as device:
        for look_ahead in (0, 2):
            attention(q, k, v, look_ahead=look_ahead, cores=1)
    launches = dict(zip(["In turn", "Two tiles ahead"], device.launches, strict=True))
    save_timeline("attention.svg", launches, ["AIC0", "AIV0"])
