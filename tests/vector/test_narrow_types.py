"""Every code of the 8-bit and 4-bit types, and the casts that make and read them."""

import math

import ml_dtypes
import numpy as np
import pytest

from ascendkit import asc
from ascendkit.isa import dtypes, narrow
from ascendkit.isa.vector.narrow_casts import WHOLE_BYTES
from tests.support import BOTH_ARCHITECTURES, breaks, gm, run, ub

Mode = asc.RoundMode


def by_fields(code, exponent_bits, fraction_bits):
    """The API reference's formulas for normal and subnormal numbers."""
    fraction = (code & (1 << fraction_bits) - 1) / 2**fraction_bits
    exponent = code >> fraction_bits & (1 << exponent_bits) - 1
    bias = max(2 ** (exponent_bits - 1) - 1, 1)  # The range given for E1M2 needs a bias of 1.
    size = (1 + fraction) * 2.0 ** (exponent - bias) if exponent else fraction * 2.0 ** (1 - bias)
    return -size if code >> exponent_bits + fraction_bits else size


def hifloat8_table():
    """Built from exponents and fractions, by the rows of the reference's table."""
    table = {0x00: 0.0, 0x80: math.nan}
    for power in range(-22, 16):
        size = abs(power)
        dot, width, digits = (
            (0b0001, 0, 3) if size == 0
            else (0b001, 1, 3) if size == 1
            else (0b01, 2, 3) if size <= 3
            else (0b10, 3, 2) if size <= 7
            else (0b11, 4, 1)
        )  # fmt: skip
        field = (power < 0) << width - 1 | size - (1 << width - 1) if width else 0
        for fraction in range(1 << digits) if size <= 15 else [0]:
            code = (dot << width | field) << digits | fraction if size <= 15 else power + 23
            table[code] = 2.0**power * (1 + fraction / 2**digits)
            table[code | 0x80] = -table[code]
    table |= {0x6F: math.inf, 0xEF: -math.inf}
    return [table[code] for code in range(256)]


def special(values, codes):
    return [codes.get(code & 0x7F, abs(v)) * math.copysign(1, v) for code, v in enumerate(values)]


TABLES = {
    dtypes.float8_e4m3fn: special([by_fields(c, 4, 3) for c in range(256)], {0x7F: math.nan}),
    dtypes.float8_e5m2: special(
        [by_fields(c, 5, 2) for c in range(256)],
        {0x7C: math.inf, 0x7D: math.nan, 0x7E: math.nan, 0x7F: math.nan},
    ),
    dtypes.float8_e8m0fnu: [2.0 ** (code - 127) for code in range(255)] + [math.nan],
    dtypes.hifloat8: hifloat8_table(),
    dtypes.float4_e2m1: [by_fields(code, 2, 1) for code in range(16)],
    dtypes.float4_e1m2: [by_fields(code, 1, 2) for code in range(16)],
    dtypes.int4: [*range(8), *range(-8, 0)],
}
WIDE = {
    **dict.fromkeys(dtypes.FLOAT8, asc.float32),
    **dict.fromkeys(dtypes.FLOAT4, dtypes.bfloat16),
    dtypes.int4: asc.float16,
}


def cast(data, source, result, mode, part="950PR", **form):
    """`data` through the instruction. Both ends are seen as bytes in GM."""
    data = np.ascontiguousarray(data).view(np.uint8)
    count = source.count_in(data.size)
    out = np.zeros(result.bytes_of(count), np.uint8)

    def kernel(x, y):
        src, dst = ub(asc.uint8, 0, data.size), ub(asc.uint8, 32768, out.size)
        asc.data_copy(src, gm(x), data.size)
        asc.data_copy(dst, gm(y), out.size)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        operands = dst.reinterpret_cast(result), src.reinterpret_cast(source)
        asc.cast(*operands, mode, **(form or {"count": count}))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(y), dst, out.size)

    return out.view(result.numpy), run(kernel, data, out, part=part)


def values(*arguments, **keywords):
    out, report = cast(*arguments, **keywords)
    assert report.findings == []
    return narrow.widened(out).astype(np.float64)


@pytest.mark.parametrize("dtype", TABLES, ids=str)
def test_every_code_has_the_value_in_the_vendors_table(dtype):
    np.testing.assert_array_equal(narrow.values_of(dtype), TABLES[dtype])


@pytest.mark.parametrize("dtype", WIDE, ids=str)
def test_a_cast_reads_every_code_and_gives_every_number_its_code_back(dtype):
    codes = np.arange(256, dtype=np.uint8)
    table = np.array(TABLES[dtype], np.float64)
    each = np.stack([codes & 15, codes >> 4], 1).ravel() if dtype.packing == 2 else codes
    wide, report = cast(codes, dtype, WIDE[dtype], Mode.CAST_NONE)
    assert report.findings == []
    np.testing.assert_array_equal(wide.astype(np.float64), table[each])
    mode = Mode.CAST_ROUND if dtype is dtypes.hifloat8 else Mode.CAST_RINT
    back = cast(wide, WIDE[dtype], dtype, mode)[0].view(np.uint8)
    finite = np.isfinite(table[each]).reshape(256, -1).all(axis=1)
    np.testing.assert_array_equal(back[finite], codes[finite])


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_rounding_to_even_is_that_of_ml_dtypes(name):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
    with np.errstate(all="ignore"):
        ours = narrow.encode(halves, dtypes.DataType(name), Mode.CAST_RINT)
        theirs = halves.astype(getattr(ml_dtypes, name))
    np.testing.assert_array_equal(ours.astype(np.float32), theirs.astype(np.float32))


@pytest.mark.parametrize("dtype", [*dtypes.FLOAT4, dtypes.int4], ids=str)
@pytest.mark.parametrize("mode", ["FLOOR", "CEIL", "TRUNC", "ROUND"])
def test_each_directed_rounding_picks_the_neighbour_that_its_name_says(dtype, mode):
    numbers = np.arange(-320, 320) / 32
    numbers = numbers.astype(WIDE[dtype].numpy).astype(np.float64)
    table = sorted(TABLES[dtype])

    def expected(x):
        below = max([v for v in table if v <= x], default=table[0])
        above = min([v for v in table if v >= x], default=table[-1])
        inner, outer = (below, above) if x > 0 else (above, below)
        nearest = outer if abs(outer - x) <= abs(x - inner) else inner
        return {"FLOOR": below, "CEIL": above, "TRUNC": inner, "ROUND": nearest}[mode]

    got = values(numbers.astype(WIDE[dtype].numpy), WIDE[dtype], dtype, Mode[f"CAST_{mode}"])
    np.testing.assert_array_equal(got, [expected(x) for x in numbers])


@pytest.mark.parametrize(
    ("dtype", "largest"), [*zip(dtypes.FLOAT8, (448, 57344, 32768), strict=True)], ids=str
)
def test_by_default_a_cast_to_8_bits_saturates(dtype, largest):
    numbers = np.resize(np.float32([1e9, -1e9, np.inf, np.nan]), 32)
    mode = Mode.CAST_ROUND if dtype is dtypes.hifloat8 else Mode.CAST_RINT
    assert values(numbers, asc.float32, dtype, mode)[:4].tolist() == [largest, -largest, largest, 0]


def test_hybrid_rounding_compares_the_fraction_with_the_lowest_bits():
    # 17 lies a quarter of the way from 16 to 20, which is 0x1000 in 14 bits. Near 1 it is plain.
    bits = np.float32([17, 17, 1.0625, 1.05]).view(np.uint32) | np.uint32([0x0FFF, 0x1FFF, 0, 0])
    numbers = np.resize(bits.view(np.float32), 32)
    got = values(numbers, asc.float32, dtypes.hifloat8, Mode.CAST_HYBRID)
    assert got[:4].tolist() == [20, 16, 1.125, 1]


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_mask_selects_int4_elements_two_to_a_byte(part):
    numbers = (np.arange(256) % 15 - 7).astype(np.float16)
    form = {"mask": 100, "repeat_times": 2, "repeat_params": asc.UnaryRepeatParams(1, 1, 2, 8)}
    got = values(numbers, asc.float16, dtypes.int4, Mode.CAST_RINT, part, **form)
    np.testing.assert_array_equal(got, numbers * (np.arange(256) % 128 < 100))


@breaks(WHOLE_BYTES)
def test_half_a_byte_is_refused():
    return cast(np.zeros(64, np.float16), asc.float16, dtypes.int4, Mode.CAST_RINT, count=33)[1]


def test_2201_has_no_cast_to_8_bit_floats():
    zeros = np.zeros(32, np.float32)
    report = cast(zeros, asc.float32, dtypes.float8_e5m2, Mode.CAST_RINT, "910B3")[1]
    assert "got float32 to float8_e5m2" in report.findings[0].message


def test_a_4_bit_tensor_counts_elements():
    seen = []

    def kernel():
        packed = ub(dtypes.int4, 0, 128)
        asc.duplicate(packed.reinterpret_cast(asc.int16), 0, 32)
        packed[64:].set_value(3, -2)
        packed[64:].set_value(2, 5)
        as_bytes = packed.reinterpret_cast(asc.uint8)
        seen.extend(map(int, (packed.get_size(), packed.get_value(67), as_bytes.get_value(33))))

    assert run(kernel).findings == []
    assert seen == [128, -2, 0xE5]
