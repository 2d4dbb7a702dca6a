import itertools

import pytest

from ascendkit.blocks import place_block
from ascendkit.tiling import plan_spmm
from tests.support import BOTH_ARCHITECTURES

SIZES = (1, 100, 1000, 5000)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_the_switches_leave_the_tiles_alone(part, dtype):
    for shape in itertools.product(SIZES, repeat=3):
        tuned = plan_spmm(*shape, dtype, part)
        plain = plan_spmm(*shape, dtype, part, layout="plain", prefetch=False, gather=False)
        changed = {name for name in tuned._fields if getattr(tuned, name) != getattr(plain, name)}
        assert changed <= {"pitch", "piece_bytes", "buffers", "c_buffers", "gather"}
        assert tuned.b_slots >= tuned.buffers
        assert tuned.c_buffers * tuned.tile_m * tuned.tile_n <= tuned.cube.accumulators


@pytest.mark.parametrize(("dtype", "strips"), [("int8", 4), ("float16", 8), ("float32", 16)])
def test_the_swizzle_is_a_permutation_and_padding_is_not(dtype, strips):
    places, sizes = {}, {}
    for layout in ("plain", "padded", "swizzled"):
        plan = plan_spmm(1, 1, 1, dtype, "950PR", layout=layout)
        blocks = itertools.product(range(plan.chunk_k // 2), range(strips))
        places[layout] = sorted(place_block.fn(*block, plan.pitch, strips) for block in blocks)
        sizes[layout] = plan.piece_bytes
    assert places["swizzled"] == places["plain"] == list(range(sizes["plain"] // 32))
    assert sizes["swizzled"] == sizes["plain"] <= 32 * places["padded"][-1] < sizes["padded"]


def test_bad_arguments():
    with pytest.raises(TypeError, match="dtype must be one of"):
        plan_spmm(1, 1, 1, "int16")
    with pytest.raises(ValueError, match="too large to index"):
        plan_spmm(1 << 16, 1 << 16, 1, "int8")
