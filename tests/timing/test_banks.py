"""Bank conflicts, in the cases that the vendor's guides work through."""

import pytest

from ascendkit import asc
from tests.timing.bench import local, timed

REPEATS = 16


def outcome(body, part):
    timing = timed(body, part=part, read_write_conflict=0.75)
    (step,) = timing.cores[0].steps
    return timing.cycles / REPEATS, step.conflict_cycles / REPEATS, step.conflict


@pytest.mark.parametrize(
    ("part", "y", "z", "expected"),
    [
        ("910B1", 0x10100, 0x20000, (1, 0, "")),
        ("910B1", 0x4000, 0x10000, (2, 1, "read/read")),
        ("910B1", 0x10000, 0x20000, (2, 1, "read/read")),
        ("910B1", 0x10100, 0x4000, (1, 0, "")),
        ("910B1", 0x10100, 0x4020, (1.75, 0.75, "read/write")),
        ("910B1", 0, 0x10000, (1, 0, "")),
        ("950PR", 0x4000, 0x8100, (2, 0.5, "read/read")),
        ("950PR", 0x4100, 0x8000, (1.75, 0.25, "read/write")),
        ("950PR", 0, 0x8100, (1, 0, "")),
        ("950PR", 0, 0x8000, (1.75, 0.75, "read/write")),
    ],
)
def test_add_by_the_places_of_its_operands(part, y, z, expected):
    def kernel(_):
        asc.add(local("VECIN", z), local("VECIN"), local("VECIN", y), 128 * REPEATS)

    assert outcome(kernel, part) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("part", "strides", "expected"),
    [
        ("910B1", (16, 1), (8, 7, "write/write")),
        ("910B1", (8, 1), (4, 3, "write/write")),
        ("910B1", (17, 1), (1, 0, "")),
        ("910B1", (1, 16), (8, 7, "read/read")),
        ("910B1", (1, 0), (1, 0, "")),
        ("950PR", (8, 1), (8, 7, "write/write")),
        ("950PR", (1, 8), (4, 3, "read/read")),
        ("950PR", (1, 16), (8, 7, "read/read")),
    ],
)
def test_block_strides_that_stay_in_few_groups(part, strides, expected):
    def kernel(_):
        params = asc.UnaryRepeatParams(*strides, 8, 8)
        asc.abs(local("VECIN", 0x10000), local("VECIN"), 128, REPEATS, params)

    assert outcome(kernel, part) == expected


@pytest.mark.parametrize(("dtype", "per_repeat"), [(asc.half, 4), (asc.float32, 2)])
def test_a_slow_instruction_hides_a_conflict(dtype, per_repeat):
    def kernel(_):
        x, y, z = (local("VECIN", address, dtype) for address in (0, 0x4000, 0x10000))
        asc.div(z, x, y, 256 // dtype.sizeof() * REPEATS)

    assert outcome(kernel, "910B1") == (per_repeat, 0, "")
