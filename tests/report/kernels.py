"""Small kernels whose cost has one known cause."""

import functools

import numpy as np

import ascendkit
from ascendkit import asc
from examples.add.add import add
from examples.gemm.gemm import gemm
from tests.support import gm, ub, zeros


def profile(launch, *args, part="910B3", check="warn", **options):
    """Call something that launches one kernel, and return the profiled report."""
    with ascendkit.Device(part, check=check, profile=True) as device:
        launch(*args, **options)
    (report,) = device.launches
    report.findings = [found for found in report.findings if found.code != "portability"]
    return report


@functools.cache
def profiled_add(length=1 << 21, **options):
    return profile(add, zeros(length), zeros(length), **options)


@asc.jit
def stream(x, tiles: int, tile: int):
    source = gm(x)
    for number in range(tiles):
        start = (asc.get_block_idx() * tiles + number) * tile
        asc.data_copy(ub(asc.float32, number % 4 * 32768, tile), source[start:], tile)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)


def profiled_stream(tile, tiles):
    return profile(stream[40], zeros(40 * tiles * tile), tiles, tile)


@asc.jit
def columns(x, first: int):
    """Load 128 B of each 512 B row."""
    for number in range(16):
        rows = asc.DataCopyParams(128, 4, 12, 0)
        asc.data_copy(ub(asc.float32, 0, 4096), gm(x)[first + number * 16384 :], rows)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)


def profiled_columns(first):
    return profile(columns[1], zeros(16 * 16384), first)


def single_core_add(buffers):
    return profiled_add(1 << 16, cores=1, tile_length=4096, buffers=buffers)


@asc.jit
def strided(stride: int, rounds: int):
    source = ub(asc.float32, 0, 8192)
    target = ub(asc.float32, 65536 + 256, 8192)
    asc.duplicate(source, 1.0, 8192)
    for _ in range(rounds):
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adds(target, source, 1.0, 64, 32, asc.UnaryRepeatParams(1, stride, 8, 1))


@asc.jit
def lopsided(rounds: int):
    tile = ub(asc.float32, 0, 8192)
    for _ in range(rounds if asc.get_block_idx() == 3 else 1):
        asc.duplicate(tile, 1.0, 8192)
        asc.pipe_barrier(asc.PipeID.PIPE_V)


@asc.jit
def one_by_one(x, count: int):
    tile = ub(asc.float32, 0, count)
    for index in range(count):
        tile.set_value(index, gm(x).get_value(index))


@asc.jit
def racy(x, y):
    tile = ub(asc.float32, 0, 64)
    asc.data_copy(tile, gm(x), 64)
    asc.data_copy(gm(y), tile, 64)


@asc.jit
def stuck(x):
    asc.data_copy(ub(asc.float32, 0, 64), gm(x), 64)
    asc.wait_flag(asc.HardEvent.MTE2_S, 0)


@asc.jit
def empty():
    pass


@asc.jit
def raising():
    raise ZeroDivisionError


def profiled_race():
    return profile(racy[1], zeros(64), zeros(64), auto_sync=False)


def profiled_gemm():
    return profile(gemm, *np.ones((2, 512, 512), np.float16))
