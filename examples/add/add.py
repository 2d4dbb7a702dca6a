"""Elementwise Add of any length: the smallest complete operator."""

import numpy as np

import ascendkit
from ascendkit import asc
from ascendkit.tiling import ElementwisePlan, plan_elementwise

DTYPES = ("float16", "bfloat16", "float32", "int32")


# --8<-- [start:kernel]
@asc.jit
def add_kernel(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    length: int,
    core_length: int,
    long_cores: int,
    tile_length: asc.ConstExpr[int],
    buffers: asc.ConstExpr[int],
    widen: asc.ConstExpr[bool],
) -> None:
    # The first `long_cores` cores take one 32-byte unit more, and the last stops at `length`.
    unit = 32 // x.dtype.sizeof()
    core = asc.get_block_idx()
    start = core * core_length + unit * smaller(core, long_cores)
    stop = smaller((core + 1) * core_length + unit * smaller(core + 1, long_cores), length)

    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    z_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    z_gm.set_global_buffer(z)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    # --8<-- [start:buffers]
    pipe.init_buffer(x_queue, buffers, tile_length * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffers, tile_length * x.dtype.sizeof())
    pipe.init_buffer(z_queue, buffers, tile_length * x.dtype.sizeof())
    scratch = asc.TBuf(asc.TPosition.VECCALC)
    if widen:
        pipe.init_buffer(scratch, 2 * tile_length * asc.float32.sizeof())
    # --8<-- [end:buffers]

    for offset in range(start, stop, tile_length):
        count = smaller(stop - offset, tile_length)
        copy_in(x_queue, x_gm[offset:], count)
        copy_in(y_queue, y_gm[offset:], count)

        x_tile = x_queue.deque(x.dtype)
        y_tile = y_queue.deque(x.dtype)
        z_tile = z_queue.alloc_tensor(x.dtype)
        if widen:
            wide = scratch.get(asc.float32)
            add_in_float32(z_tile, x_tile, y_tile, wide, wide[tile_length:], count)
        else:
            asc.add(z_tile, x_tile, y_tile, count)
        z_queue.enque(z_tile)
        x_queue.free_tensor(x_tile)
        y_queue.free_tensor(y_tile)

        copy_out(z_gm[offset:], z_queue, count)


# --8<-- [end:kernel]


# --8<-- [start:copies]
@asc.jit
def copy_in(queue: asc.TQue, source: asc.GlobalTensor, count: int) -> None:
    # data_copy_pad moves exactly `count` elements; data_copy would move whole units only.
    tile = queue.alloc_tensor(source.dtype)
    row = asc.DataCopyExtParams(1, count * source.dtype.sizeof(), 0, 0, 0)
    asc.data_copy_pad(tile, source, row, asc.DataCopyPadExtParams(source.dtype, False, 0, 0, 0))
    queue.enque(tile)


@asc.jit
def copy_out(destination: asc.GlobalTensor, queue: asc.TQue, count: int) -> None:
    tile = queue.deque(destination.dtype)
    row = asc.DataCopyExtParams(1, count * destination.dtype.sizeof(), 0, 0, 0)
    asc.data_copy_pad(destination, tile, row)
    queue.free_tensor(tile)


# --8<-- [end:copies]


@asc.jit
def add_in_float32(
    z: asc.LocalTensor,
    x: asc.LocalTensor,
    y: asc.LocalTensor,
    x_wide: asc.LocalTensor,
    y_wide: asc.LocalTensor,
    count: int,
) -> None:
    # Architecture 2201 cannot add bfloat16.
    asc.cast(x_wide, x, asc.RoundMode.CAST_NONE, count)
    asc.cast(y_wide, y, asc.RoundMode.CAST_NONE, count)
    asc.add(x_wide, x_wide, y_wide, count)
    asc.cast(z, x_wide, asc.RoundMode.CAST_RINT, count)


@asc.jit
def smaller(a: int, b: int) -> int:
    # The language has no min().
    return a if a < b else b


# --8<-- [start:host]
def plan_for(
    x: np.ndarray, *, buffers: int = 2, cores: int | None = None, tile_length: int | None = None
) -> ElementwisePlan:
    """The tiling that `add` uses for arrays like `x`, on the current device."""
    return plan_elementwise(
        x.size,
        x.dtype,
        ascendkit.current_device().part,
        buffers=buffers,
        scratch_bytes=2 * asc.float32.sizeof() if x.dtype.name == "bfloat16" else 0,
        cores=cores,
        tile_length=tile_length,
    )


def add(
    x: np.ndarray,
    y: np.ndarray,
    *,
    buffers: int = 2,
    cores: int | None = None,
    tile_length: int | None = None,
) -> np.ndarray:
    """Return x + y. With two buffers, copies overlap the arithmetic; with one they take turns."""
    x, y = ascendkit.to_numpy(x), ascendkit.to_numpy(y)
    if x.shape != y.shape:
        raise ValueError(f"x and y must have one shape, not {x.shape} and {y.shape}")
    if x.dtype != y.dtype or x.dtype.name not in DTYPES:
        raise TypeError(f"x and y must share a type from {DTYPES}, not {x.dtype} and {y.dtype}")
    if buffers not in (1, 2):
        raise ValueError(f"buffers must be 1 or 2, not {buffers}")
    plan = plan_for(x, buffers=buffers, cores=cores, tile_length=tile_length)
    z = ascendkit.empty(x.shape, x.dtype)
    widen = x.dtype.name == "bfloat16"
    add_kernel[plan.cores](
        x, y, z, plan.length, plan.core_length, plan.long_cores, plan.tile_length, buffers, widen
    )
    return z


# --8<-- [end:host]


def main() -> None:
    random = np.random.default_rng(0)
    x, y = random.standard_normal((2, 1_000_003), np.float32)
    print(plan_for(x))
    np.testing.assert_array_equal(add(x, y), x + y)
    print("The result equals NumPy's.")


if __name__ == "__main__":
    main()
