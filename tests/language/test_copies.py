import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendkit import asc
from ascendkit.asc.runtime.config import KernelType
from ascendkit.isa import declarations
from ascendkit.isa.copies import atomics, transfers
from ascendkit.isa.copies import padded as padded_copies
from ascendkit.isa.copies import runs as copies
from ascendkit.isa.memory import allocation, operands
from tests.support import breaks, codes, gm, line_of, run, ub, zeros

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def fence():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def load(how, *more, dtype=asc.float32, api=asc.data_copy):
    """The report of one copy from 256 floats in GM to 1,024 bytes of UB."""

    def kernel(x):
        api(ub(dtype, 0, 1024 // dtype.sizeof()), gm(x), how, *more)

    return run(kernel, zeros(256))


def load_padded(*fields, padding=(), params=asc.DataCopyExtParams):
    padding = asc.DataCopyPadExtParams(asc.float32, True, *padding)
    return load(params(*fields), padding, api=asc.data_copy_pad)


@seeded
@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 2), st.integers(0, 2))
def test_strided_copy_follows_the_block_formula(runs, blocks, src_gap, dst_gap):
    def kernel(x, y):
        tile = ub(asc.int32, 0, 256)
        asc.duplicate(tile, -1, 256)
        fence()
        asc.data_copy(tile, gm(x), asc.DataCopyParams(runs, blocks, src_gap, dst_gap))
        fence()
        asc.data_copy(gm(y), tile, 256)

    x, y, expected = np.arange(256, dtype=np.int32), zeros(256, np.int32), np.full(256, -1)
    for row in range(runs):
        for i in range(blocks * 8):
            expected[row * (blocks + dst_gap) * 8 + i] = x[row * (blocks + src_gap) * 8 + i]
    assert run(kernel, x, y).findings == []
    np.testing.assert_array_equal(y, expected)


@seeded
@given(st.integers(1, 4), st.integers(1, 20), st.integers(0, 5), st.integers(0, 5))
def test_padded_rows_round_trip_and_touch_nothing_else(rows, length, src_gap, dst_gap):
    def kernel(x, y):
        tile = ub(asc.int16, 0, 256)
        shape = asc.DataCopyExtParams(rows, 2 * length, 2 * src_gap, 0)
        asc.data_copy_pad(tile, gm(x), shape, asc.DataCopyPadExtParams(asc.int16))
        fence()
        asc.data_copy_pad(gm(y), tile, asc.DataCopyExtParams(rows, 2 * length, 0, 2 * dst_gap))

    x = np.arange(1, 1 + rows * (length + src_gap), dtype=np.int16).reshape(rows, -1)
    y = np.zeros((rows, length + dst_gap), np.int16)
    assert run(kernel, x, y).findings == []
    np.testing.assert_array_equal(y, np.pad(x[:, :length], ((0, 0), (0, dst_gap))))


@pytest.mark.parametrize(
    ("part", "padding", "expected", "findings"),
    [
        ("910B3", (True, 2, 1, 9), [9, 9, 1, 2, 3, 9, 9, 9], []),
        ("910B3", (False, 0, 0, 0), [1, 2, 3, 1, 1, 1, 1, 1], ["uninitialized-read"]),
        ("910B3", (False, 2, 0, 9), None, ["uninitialized-read"]),
        ("910B3", (True, 0, 0, 9), [1, 2, 3, 1, 1, 1, 1, 1], ["uninitialized-read"]),
        ("950PR", (True, 0, 0, 9), [1, 2, 3, 9, 9, 9, 9, 9], []),
        ("950PR", (False, 0, 0, 9), [1, 2, 3, 1, 1, 1, 1, 1], ["uninitialized-read"]),
    ],
)
def test_what_fills_the_last_block(part, padding, expected, findings):
    def kernel(x, y):
        tile = ub(asc.int32, 0, 8)
        pad = asc.DataCopyPadExtParams(asc.int32, *padding)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 12), pad)
        fence()
        asc.data_copy(gm(y), tile, 8)

    y = zeros(8, np.int32)
    assert codes(run(kernel, np.int32([1, 2, 3]), y, part=part)) == findings
    assert expected is None or y.tolist() == expected


@pytest.mark.parametrize(
    ("mode", "expected"),
    [(asc.set_atomic_add, 8), (asc.set_atomic_max, 3), (asc.set_atomic_min, 0)],
)
def test_atomic_stores_combine_across_cores(mode, expected):
    def kernel(y):
        tile = ub(asc.int32, 0, 8)
        asc.duplicate(tile, asc.get_block_idx(), 8)
        fence()
        mode(asc.int32)
        asc.data_copy(gm(y), tile, 8)
        asc.set_atomic_none()

    y = np.full(8, 2, np.int32)
    assert run(kernel, y, cores=4).findings == []
    assert y.tolist() == [expected] * 8


def test_an_overrun_names_the_line_buffer_and_bytes_and_spares_the_host():
    def kernel(y):
        tile = ub(asc.float32, 0, 32)
        asc.duplicate(tile, 1.0, 32)
        fence()
        asc.data_copy(gm(y)[8:], tile, 16)

    host = zeros(32)
    (finding,) = run(kernel, host[:16]).findings
    assert finding.line == line_of(kernel, "data_copy")
    assert "needs 64 bytes from byte 32 of argument y (GM, 64 bytes), where 32" in finding.message
    assert host.tolist() == [0] * 8 + [1] * 8 + [0] * 16


def test_a_read_out_of_bounds_gives_poison():
    def kernel(x, y):
        tile = ub(asc.float32, 0, 16)
        asc.data_copy(tile, gm(x), 16)
        fence()
        asc.data_copy(gm(y), tile, 16)

    y = zeros(16)
    run(kernel, np.ones(32, np.float32)[:8], y, check="off")
    assert np.isnan(y).tolist() == [False] * 8 + [True] * 8


@breaks(copies.COUNT)
def test_negative_count():
    return load(-8)


@breaks(copies.WHOLE_BLOCKS)
def test_count_rounded_down():
    return load(9)


@breaks(copies.BLOCK_COUNT)
def test_block_count():
    return load(asc.DataCopyParams(4096, 1))


@breaks(copies.BLOCK_LEN)
def test_block_len():
    return load(asc.DataCopyParams(1, 65536))


@breaks(copies.SRC_STRIDE)
def test_src_stride():
    return load(asc.DataCopyParams(1, 1, 65536))


@breaks(copies.DST_STRIDE)
def test_dst_stride():
    return load(asc.DataCopyParams(1, 1, 0, -1))


@breaks(padded_copies.ROW_BYTES)
def test_row_bytes():
    return load_padded(1, 2**21)


@breaks(padded_copies.SRC_GAP)
def test_src_gap():
    return load_padded(1, 4, -4)


@breaks(padded_copies.DST_GAP)
def test_dst_gap():
    return load_padded(1, 4, 0, -1)


@breaks(padded_copies.SHORT_FIELDS)
def test_short_fields():
    return load_padded(1, 4, 65536, params=asc.DataCopyParams)


@breaks(padded_copies.WHOLE_ELEMENTS)
def test_split_element():
    return load_padded(1, 6)


@breaks(padded_copies.PADDING)
def test_wide_padding():
    return load_padded(1, 4, padding=(9,))


@breaks(transfers.SAME_TYPE)
def test_mixed_types():
    return load(16, dtype=asc.float16)


@breaks(transfers.PATH_EXISTS)
def test_gm_to_gm():
    return run(lambda x: asc.data_copy(gm(x)[8:], gm(x), 8), zeros(16))


@breaks(atomics.ATOMIC_TYPE)
def test_atomic_type():
    def kernel(y):
        asc.set_atomic_add(asc.int32)
        asc.data_copy(gm(y), ub(asc.float32, 0, 8), 8)

    return run(kernel, zeros(8))


@breaks(atomics.ATOMIC_CLEARED)
def test_atomic_mode_left_on():
    return run(lambda: asc.set_atomic_max())


@breaks(declarations.SUPPORTED_TYPE)
def test_atomic_on_a_type_without_one():
    return run(lambda: asc.set_atomic_add(asc.uint64))


@breaks(declarations.RIGHT_CORE)
def test_ub_copy_in_a_cube_kernel():
    def kernel(x):
        asc.data_copy(ub(asc.float32, 0, 8), gm(x), 8)

    return run(kernel, zeros(8), kernel_type=KernelType.AIC_ONLY)


@breaks(operands.IN_BOUNDS)
def test_overrun():
    return load(264)


@breaks(operands.ALIGNED)
def test_misaligned_slice():
    return run(lambda x: asc.data_copy(ub(asc.float32, 0, 16)[1:], gm(x), 8), zeros(8))


@breaks(operands.WRITABLE)
def test_read_only_output():
    y = zeros(8)
    y.flags.writeable = False
    return run(lambda y: gm(y).set_value(0, 1.0), y)


@breaks(allocation.FITS)
def test_too_large_for_ub():
    report = run(lambda: ub(asc.uint8, 32, 192 * 1024))
    assert "196640 bytes are needed and 196608 are available" in report.findings[0].message
    return report


@breaks(allocation.LEAVES_RESERVE)
def test_reserve_of_ub():
    return run(lambda: ub(asc.uint8, 0, 192 * 1024))
