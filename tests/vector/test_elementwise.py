import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ascendkit import Device, asc
from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.isa.declarations import APIS
from tests.support import BOTH_ARCHITECTURES, ub
from tests.vector.harness import (
    BINARY,
    F16,
    F32,
    UNARY,
    Blank,
    codes_of,
    in_ub,
    lane_index,
    random,
    result,
    words,
)

# Each takes the old destination and then the operands.
OF_ONE = {
    "abs": lambda _, x: abs(x),
    "exp": lambda _, x: np.exp(x),
    "ln": lambda _, x: np.log(x),
    "sqrt": lambda _, x: x**0.5,
    "rsqrt": lambda _, x: x**-0.5,
    "reciprocal": lambda _, x: 1 / x,
    "relu": lambda _, x: x.clip(0),
}
OF_TWO = {
    "add": lambda _, x, y: x + y,
    "sub": lambda _, x, y: x - y,
    "mul": lambda _, x, y: x * y,
    "div": lambda _, x, y: x / y,
    "max": lambda _, x, y: np.where(x > y, x, y),
    "min": lambda _, x, y: np.where(x < y, x, y),
    "bitwise_and": lambda _, x, y: x.astype(int) & y.astype(int),
    "bitwise_or": lambda _, x, y: x.astype(int) | y.astype(int),
    "add_relu": lambda _, x, y: (x + y).clip(0),
    "sub_relu": lambda _, x, y: (x - y).clip(0),
    "mul_add_dst": lambda z, x, y: x * y + z,
    "fused_mul_add": lambda z, x, y: x * z + y,
    "fused_mul_add_relu": lambda z, x, y: (x * z + y).clip(0),
}
WITH_THREE = {
    "adds": lambda _, x: x + 3,
    "muls": lambda _, x: x * 3,
    "maxs": lambda _, x: x.clip(3),
    "mins": lambda _, x: x.clip(None, 3),
    "leaky_relu": lambda _, x: np.where(x < 0, 3 * x, x),
    "axpy": lambda z, x: 3 * x + z,
    "shift_left": lambda _, x: x * 8,
    "shift_right": lambda _, x: x // 8,
}
FORMULAS = OF_ONE | OF_TWO | WITH_THREE


@pytest.mark.parametrize("name", FORMULAS)
def test_every_declared_type_follows_the_formula(name):
    for part, architecture in zip(BOTH_ARCHITECTURES, (ARCH_2201, ARCH_3510), strict=True):
        for dtype in APIS[name].dtypes[architecture]:
            positive = dtype.is_unsigned() or name in ("ln", "sqrt", "rsqrt")
            arrays = [random(96, F32, seed, 1 if positive else -8) for seed in range(3)]
            arrays = [np.where(abs(a) < 1, 2, a).astype(dtype.numpy) for a in arrays]
            if dtype.is_unsigned():
                arrays[1] += 8
            arrays = arrays[: 3 if name in OF_TWO else 2]
            extra = (3, 77) if name in WITH_THREE else (77,)
            got = result(lambda *t, extra=extra: getattr(asc, name)(*t, *extra), *arrays, part=part)
            expected = FORMULAS[name](*(array.astype(float) for array in arrays))
            expected = np.trunc(expected) if dtype.integral else expected
            tolerance = {asc.float16: 1e-3, asc.bfloat16: 8e-3}.get(dtype, 3e-7)
            assert_allclose(got[:77].astype(float), expected[:77], rtol=tolerance, err_msg=dtype)
            assert_array_equal(got[77:], arrays[0][77:])


@pytest.mark.parametrize("seed", range(40))
def test_masks_and_strides_address_the_lanes_that_the_reference_defines(seed):
    rng = np.random.default_rng(seed)
    dtype = np.dtype([F16, F32][seed % 2])
    width, repeats = 256 // dtype.itemsize, int(rng.integers(1, 5))
    blocks = [int(rng.integers(low, 4)) for low in (1, 0, 0)]
    steps = [int(rng.integers(low, 30)) for low in (0, 0, 0)]
    length = int(rng.choice([width, width // 2, rng.integers(1, width)]))
    bits = (1 << length) - 1 if seed % 4 < 2 else int.from_bytes(rng.bytes(width // 8), "little")
    mask = length if seed % 4 < 2 else words(bits)
    z, x, y = (random(2048, dtype, seed + each) for each in range(3))
    got = result(lambda *t: asc.sub(*t, mask, repeats, BINARY(*blocks, *steps)), z, x, y)
    for repeat in range(repeats):
        for lane in range(width):
            if bits >> lane & 1:
                k, i, j = (
                    lane_index(repeat, lane, dtype.itemsize, *stride)
                    for stride in zip(blocks, steps, strict=True)
                )
                z[k] = x[i] - y[j]
    assert_array_equal(got, z)


def test_keywords_are_pyascs():
    def body(z, x):
        asc.adds(dst=z, src=x, scalar=1, count=128)
        asc.muls(z, z, 2, mask=64, repeat_times=2, repeat_params=UNARY(), is_set_mask=True)
        asc.add(dst=z, src0=z, src1=x, count=128, is_set_mask=True)

    x = np.arange(128, dtype=F32)
    assert_array_equal(result(body, Blank(128, result=True), x), 3 * x + 2)


def test_counter_mode_takes_a_total_and_ignores_the_repeats():
    def body(z, x):
        asc.set_mask_count()
        asc.adds(z, x, 1, [130, 0], 1, UNARY(2, 2, 16, 16))
        asc.set_mask_norm()

    expected = np.zeros(512, F16)
    expected[[lane_index(*divmod(i, 128), 2, 2, 16) for i in range(130)]] = 1
    assert_array_equal(result(body, np.zeros(512, F16), np.zeros(512, F16)), expected)


def test_the_mask_register_lasts_until_a_call_sets_its_own():
    def body(z):
        asc.set_vector_mask(0, 0b101, dtype=asc.float32, mode=asc.MaskMode.NORMAL)
        asc.duplicate(z, 1, 0, 1, 1, 8, is_set_mask=False)
        asc.duplicate(z[64:], 2, 5, 1, 1, 8)
        asc.duplicate(z[128:], 3, 0, 1, 1, 8, is_set_mask=False)
        asc.reset_mask()
        asc.duplicate(z[192:], 4, 0, 1, 1, 8, is_set_mask=False)

    sums = result(body, np.zeros(256, F32)).reshape(4, 64).sum(axis=1)
    assert sums.tolist() == [2, 10, 15, 256]


@pytest.mark.parametrize(("part", "changed"), [("910B3", 100), ("950PR", 1)])
def test_only_2201_lets_a_count_form_keep_the_mask(part, changed):
    def body(z):
        asc.set_mask_count()
        asc.set_vector_mask(100, dtype=asc.float32, mode=asc.MaskMode.COUNTER)
        asc.adds(z, z, 1, 1, is_set_mask=False)
        asc.set_mask_norm()

    assert result(body, np.zeros(256, F32), part=part).sum() == changed


def test_add_accumulates_rows_through_src1():
    rows = np.arange(5 * 64, dtype=F32).reshape(5, 64)
    got = result(lambda z, x: asc.add(z, x, z, 64, 5, BINARY(1, 1, 1, 0, 8, 0)), rows[0], rows)
    assert_array_equal(got, rows[0] + rows.sum(axis=0))


def test_a_block_stride_of_zero_broadcasts_what_brcb_made():
    def body(z, scales, blocks):
        asc.brcb(blocks, scales, 1, asc.BrcbRepeatParams())
        asc.mul(z, z, blocks, 64, 8, BINARY(1, 1, 0, 8, 8, 1))

    z, scales = random(512), random(8, seed=1)
    expected = z.reshape(8, 64) * scales[:, None]
    assert_array_equal(result(body, z, scales, Blank(64)), expected.ravel())


def test_half_products_accumulate_in_float():
    z, x = random(128), random(128, F16, 1)
    got = result(lambda z, x: asc.axpy(z, x, 0.5, 64, 2, UNARY(1, 1, 8, 4)), z, x)
    assert_array_equal(got, z + x.astype(F32) / 2)


@pytest.mark.parametrize(
    ("shift", "dtype", "distance", "expected"),
    [
        (asc.shift_left, np.uint16, 1, 0b0101010101010100),
        (asc.shift_left, np.int16, 1, 0b1101010101010100),
        (asc.shift_left, np.int16, 3, 0b1101010101010000),
        (asc.shift_right, np.uint16, 1, 0b0101010101010101),
        (asc.shift_right, np.int16, 1, 0b1101010101010101),
        (asc.shift_right, np.int16, 3, 0b1111010101010101),
    ],
)
def test_shifts_give_the_api_references_figures(shift, dtype, distance, expected):
    x = np.full(16, 0b1010101010101010, np.uint16).view(dtype)
    assert result(lambda x: shift(x, x, distance, 16), x).view(np.uint16)[0] == expected


def test_not_inverts_bits():
    x = np.arange(16, dtype=np.int16)
    assert_array_equal(result(lambda x: asc.bitwise_not(x, x, 16), x), -x - 1)


@pytest.mark.parametrize(("part", "kept"), [("910B3", True), ("950PR", False)])
def test_3510_flushes_subnormals(part, kept):
    tiny = np.full(8, 1e-40, F32)
    assert (result(lambda x: asc.sqrt(x, x, 8), tiny, part=part)[0] > 0) == kept
    small, large = np.full(8, 1e-30, F32), np.full(8, 1e10, F32)
    assert (result(lambda x, y: asc.div(x, x, y, 8), small, large, part=part)[0] > 0) == kept


def test_create_vec_index_counts_up():
    got = result(lambda z: asc.create_vec_index(z, -3, 100), np.zeros(104, np.int32))
    assert got.tolist() == [*range(-3, 97), 0, 0, 0, 0]


def test_copy_in_counter_mode_takes_long_repeats():
    def body(z, x):
        asc.set_mask_count()
        asc.copy(z, x, [100, 0], 3, asc.CopyRepeatParams(1, 1, 13, 16))
        asc.set_mask_norm()

    x = random(3 * 128)
    got = result(body, np.zeros(3 * 104, F32), x).reshape(3, 104)
    assert_array_equal(got[:, :100], x.reshape(3, 128)[:, :100])
    assert not got[:, 100:].any()


@pytest.mark.parametrize(("stored", "codes"), [(32, []), (40, ["uninitialized-read"])])
def test_unwritten_lanes_matter_only_where_they_are_kept(stored, codes):
    def body(z, x):
        asc.duplicate(x, 1, 32)
        asc.exp(x, x, 64)
        asc.adds(z, x, 0, stored)

    assert codes_of(body, np.zeros(64, F32), Blank(64)) == codes


def test_an_accumulator_must_be_initialised():
    report, _ = in_ub(lambda z, x: asc.axpy(z, x, 2, 8), Blank(8, result=True), random(8))
    assert [finding.code for finding in report.findings] == ["uninitialized-read"]


def test_dependent_instructions_race_without_auto_sync():
    def body(z, x):
        asc.abs(z, x, 64)
        asc.sqrt(z, z, 64)

    assert codes_of(body, auto_sync=False) == ["race"]


def test_strides_reach_the_cycle_model():
    def time_of(block_stride):
        def kernel():
            x = ub(asc.float32, 0, 40000)
            asc.duplicate(x, 0, 64, 200, block_stride, 8)

        with Device("910B3", timing_only=True) as device:
            asc.jit(kernel)[1]()
        return device.launches[0].time_us

    assert time_of(16) > time_of(17) + 0.5


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: asc.add(x, x, x), "add needs a count"),
        (lambda x: asc.add(x, x, 1.0, 8), "src1 must be a tensor"),
        (lambda x: asc.add(x, x, x, 64, 2), "needs repeat_params"),
        (lambda x: asc.add(x, x, x, 64, 2, UNARY()), "must be an asc.BinaryRepeatParams"),
        (lambda x: asc.adds(x, x, x, 8), "the scalar must be a number"),
        (lambda x: asc.duplicate(x, 0, 64, 1, 1), "both strides"),
        (lambda x: asc.cast(x, x, 8), "round_mode must be an asc.RoundMode"),
        (lambda x: asc.select(x, x), "select missing"),
    ],
)
def test_a_wrong_call_says_what_is_missing(body, message):
    with pytest.raises(TypeError, match=message):
        in_ub(body, random(128))
