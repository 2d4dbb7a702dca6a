"""Draws the two Matmul samples on one AI Core, each before and after its messages are cut down."""

import numpy as np

import ascendkit
from examples.matmul_ibshare.matmul_ibshare import matmul_ibshare
from examples.matmul_leakyrelu.matmul_leakyrelu import matmul_leakyrelu
from tools.figures.timeline import save_timeline


def main() -> None:
    a, b = np.ones((128, 384), np.float16), np.ones((384, 256), np.float16)
    with ascendkit.Device("910B3", profile=True) as device:
        for share in (False, True):
            matmul_ibshare(a, b, share=share)
    split, shared = device.launches
    save_timeline("ibshare.svg", {"K split in two": split, "A and B shared": shared})

    a, bias = np.ones((512, 512), np.float16), np.ones(512, np.float32)
    with ascendkit.Device("910B3", profile=True) as device:
        for run_ahead in (False, True):
            matmul_leakyrelu(a, a, bias, run_ahead=run_ahead, cores=2)
    in_turn, ahead = device.launches
    save_timeline("fused_matmul.svg", {"A tile at a time": in_turn, "The Cube runs ahead": ahead})
