"""Races within a pipe, between pipes and between cores, and what their findings say."""

import numpy as np
import pytest

from ascendkit import asc
from ascendkit.asc import HardEvent, PipeID
from ascendkit.hardware.architectures import FLAG_PAIRS
from tests.support import BOTH_ARCHITECTURES, codes, gm, line_of, run, ub, zeros

pytestmark = pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
MIXED = asc.runtime.config.KernelType.MIX_AIC_1_2


def order(event, event_id=0):
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def doubling(x, y, missing: asc.ConstExpr[str]):
    source = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
    result = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 256, 64)
    for tile in range(3):
        offset = (asc.get_block_idx() * 3 + tile) * 64
        asc.data_copy(source, gm(x)[offset:], 64)
        if missing != "MTE2_V":
            order(HardEvent.MTE2_V)
        asc.add(result, source, source, 64)
        for name in ("V_MTE2", "V_MTE3"):
            if missing != name:
                order(HardEvent[name])
        asc.data_copy(gm(y)[offset:], result, 64)
        if missing != "MTE3_V":
            order(HardEvent.MTE3_V)


@pytest.mark.parametrize(
    ("event", "hazard", "earlier", "later", "tensor"),
    [
        ("MTE2_V", "read after write", "data_copy(source", "asc.add", "source"),
        ("V_MTE3", "read after write", "asc.add", "data_copy(gm(y)", "result"),
        ("V_MTE2", "write after read", "asc.add", "data_copy(source", "source"),
        ("MTE3_V", "write after read", "data_copy(gm(y)", "asc.add", "result"),
    ],
)
def test_a_missing_pair_is_one_finding_that_names_it(part, event, hazard, earlier, later, tensor):
    (race,) = run(doubling, zeros(7680), zeros(7680), event, cores=40, part=part).findings
    first, second = line_of(doubling, earlier), line_of(doubling, later)
    assert (race.code, race.line, race.notes[0].site.line) == ("race", second, first)
    assert race.message.startswith(hazard)
    assert f"bytes 0 to 255 of tensor {tensor} in UB" in race.message
    assert all(f"(AIV0 {pipe})" in race.message for pipe in event.split("_"))
    assert f"set_flag(asc.HardEvent.{event}, 0) after line {first}" in race.fix
    assert f"wait_flag(asc.HardEvent.{event}, 0) before line {second}" in race.fix
    assert len(race.cores) == 40
    assert race.doc == "programming_guide/checking.md#race"


def test_races_that_one_flag_settles_are_one_finding(part):
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        for offset in range(0, 256, 64):
            asc.data_copy(tile, gm(x)[offset:], 64)
            order(HardEvent.MTE2_V)
            asc.muls(tile, tile, 2.0, 64)
            asc.adds(tile, tile, 2.0, 64)
            order(HardEvent.V_MTE3)
            asc.data_copy(gm(x)[offset:], tile, 64)

    (race,) = run(kernel, zeros(256), part=part).findings
    assert "MTE3_MTE2" in race.fix
    assert race.count == 3


def test_with_every_pair_there_is_no_finding(part):
    assert codes(run(doubling, zeros(384), zeros(384), "", cores=2, part=part)) == []


def test_every_flag_that_a_fix_can_name_exists(part):
    names = {f"{a.name}_{b.name}" for pairs in FLAG_PAIRS.values() for a, b in pairs}
    assert names <= set(HardEvent.__members__)


def test_the_fix_names_an_unused_id(part):
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        order(HardEvent.MTE2_V, 0)
        asc.data_copy(tile, gm(x), 64)
        asc.adds(tile, tile, 1.0, 64)

    (race,) = run(kernel, zeros(64), part=part).findings
    assert "MTE2_V, 1)" in race.fix


def test_order_is_transitive_but_a_set_covers_only_earlier_work(part):
    def kernel(x, y, early: asc.ConstExpr[bool]):
        tile = ub(asc.float32, 0, 64)
        if early:
            order(HardEvent.MTE2_V)
        asc.data_copy(tile, gm(x), 64)
        if not early:
            order(HardEvent.MTE2_V)
        order(HardEvent.V_MTE3)
        asc.data_copy(gm(y), tile, 64)

    assert codes(run(kernel, zeros(64), zeros(64), False, part=part)) == []
    assert codes(run(kernel, zeros(64), zeros(64), True, part=part)) == ["race"]


@pytest.mark.parametrize("barrier", [None, PipeID.PIPE_MTE2, PipeID.PIPE_ALL, PipeID.PIPE_V])
def test_overlapping_copies_on_one_pipe_need_its_barrier(part, barrier):
    def kernel(x):
        tile = ub(asc.float32, 0, 128)
        asc.data_copy(tile, gm(x), 64)
        if barrier is not None:
            asc.pipe_barrier(barrier)
        asc.data_copy(tile[56:], gm(x), 64)

    findings = run(kernel, zeros(64), part=part).findings
    if barrier in (PipeID.PIPE_MTE2, PipeID.PIPE_ALL):
        assert findings == []
    else:
        (race,) = findings
        assert race.message.startswith("write after write")
        assert "bytes 224 to 255" in race.message
        assert "pipe_barrier(asc.PipeID.PIPE_MTE2)" in race.fix


@pytest.mark.parametrize("auto_sync", [True, False])
def test_vector_after_vector_is_ordered_by_the_compiler_or_by_3510(part, auto_sync):
    def kernel():
        tile = ub(asc.float32, 0, 64)
        asc.duplicate(tile, 1.0, 64)
        asc.adds(tile, tile, 1.0, 64)

    racy = not auto_sync and part == "910B3"
    assert codes(run(kernel, part=part, auto_sync=auto_sync)) == ["race"] * racy


def test_an_instruction_in_place_does_not_hide_the_read_before_it(part):
    def kernel():
        tile = ub(asc.float32, 0, 64)
        asc.duplicate(tile, 1.0, 64)
        asc.pipe_barrier(PipeID.PIPE_V)
        asc.adds(ub(asc.float32, 256, 64), tile, 1.0, 64)
        asc.adds(tile, tile, 1.0, 64)

    assert codes(run(kernel, part=part, auto_sync=False)) == ["race"] * (part == "910B3")


def test_scalar_access_is_ordered_only_by_auto_sync(part):
    def kernel(x, y):
        tile = ub(asc.float32, 0, 64)
        asc.data_copy(tile, gm(x), 64)
        tile.set_value(1, tile.get_value(0))
        asc.data_copy(gm(y), tile, 64)

    assert codes(run(kernel, zeros(64), zeros(64), part=part)) == []
    fixes = " ".join(
        race.fix for race in run(kernel, zeros(64), zeros(64), part=part, auto_sync=False).findings
    )
    assert "MTE2_S" in fixes
    assert "S_MTE3" in fixes


@pytest.mark.parametrize(("shift", "expected"), [(8, []), (16, ["race"])])
def test_interleaved_columns_race_only_if_they_share_a_byte(part, shift, expected):
    def on_one_core(x):
        tile = ub(asc.float32, 0, 256)
        every_other_block = asc.DataCopyParams(8, 1, 0, 1)
        asc.data_copy(tile, gm(x), every_other_block)
        asc.data_copy(tile[shift:], gm(x), every_other_block)

    def on_two_cores(y):
        tile = ub(asc.float32, 0, 64)
        asc.duplicate(tile, 1.0, 64)
        order(HardEvent.V_MTE3)
        asc.data_copy(gm(y)[asc.get_block_idx() * shift :], tile, asc.DataCopyParams(8, 1, 0, 1))

    assert codes(run(on_one_core, zeros(64), part=part)) == expected
    assert codes(run(on_two_cores, zeros(256), cores=2, part=part)) == expected


@pytest.mark.parametrize(("atomic_cores", "expected"), [(4, []), (3, ["race"]), (0, ["race"])])
def test_cores_may_share_output_only_if_all_add_atomically(part, atomic_cores, expected):
    def kernel(y):
        tile = ub(asc.float32, 0, 64)
        asc.duplicate(tile, 1.0, 64)
        order(HardEvent.V_MTE3)
        if asc.get_block_idx() < atomic_cores:
            asc.set_atomic_add(asc.float32)
        asc.data_copy(gm(y), tile, 64)
        asc.set_atomic_none()

    assert codes(run(kernel, zeros(64), cores=4, part=part)) == expected


def test_arguments_that_alias_are_one_memory(part):
    def kernel(x, y):
        tile = ub(asc.float32, 0, 64)
        asc.data_copy(tile, gm(x)[asc.get_block_idx() * 64 :], 64)
        order(HardEvent.MTE2_MTE3)
        asc.data_copy(gm(y)[asc.get_block_idx() * 64 :], tile, 64)

    both = zeros(192)
    assert codes(run(kernel, both, both, cores=2, part=part)) == []
    assert codes(run(kernel, both[:128], both[64:], cores=2, part=part)) == ["race"]


@pytest.mark.parametrize("how", ["nothing", "sync_all", "mode 0", "mode 1", "wrong pipe"])
def test_reading_another_cores_result_needs_a_signal_after_the_store(part, how):
    def kernel(y):
        core = asc.get_block_idx()
        tile = ub(asc.float32, 0, 128)
        asc.duplicate(tile, 1.0, 64)
        order(HardEvent.V_MTE3)
        asc.data_copy(gm(y)[core * 64 :], tile, 64)
        if how == "sync_all":
            asc.sync_all()
        elif how != "nothing":
            pipe = PipeID.PIPE_V if how == "wrong pipe" else PipeID.PIPE_MTE3
            asc.cross_core_set_flag(0, how == "mode 1", pipe)
            asc.cross_core_wait_flag(0, how == "mode 1", PipeID.PIPE_MTE2)
        asc.data_copy(tile[64:], gm(y)[(1 - core) * 64 :], 64)

    racy = how in ("nothing", "wrong pipe")
    assert codes(run(kernel, zeros(128), cores=2, part=part)) == ["race"] * racy


def test_a_cross_core_wait_holds_every_pipe_on_2201_and_one_on_3510(part):
    def kernel(y):
        core = asc.get_block_idx()
        tile = ub(asc.float32, 0, 128)
        asc.duplicate(tile, 1.0, 64)
        order(HardEvent.V_MTE3)
        asc.data_copy(gm(y)[core * 64 :], tile, 64)
        asc.cross_core_set_flag(0, 0, PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(0, 0, PipeID.PIPE_V)
        asc.data_copy(tile[64:], gm(y)[(1 - core) * 64 :], 64)

    assert codes(run(kernel, zeros(128), cores=2, part=part)) == ["race"] * (part == "950PR")


def clean(tensor):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, tensor)


@pytest.mark.parametrize(("stride", "expected"), [(1, ["race"]), (16, [])])
def test_scalar_writes_of_two_cores_must_not_share_a_cache_line(part, stride, expected):
    def kernel(y):
        gm(y).set_value(asc.get_block_idx() * stride, 1.0)

    assert codes(run(kernel, zeros(32), cores=2, part=part)) == expected


@pytest.mark.parametrize("fault", ["", "data cache", "loaded before"])
def test_the_data_cache_must_be_cleaned_by_the_writer_and_by_a_reader_that_used_it(part, fault):
    def kernel(y):
        shared, writer = gm(y), asc.get_block_idx() == 0
        if not writer:
            shared.get_value(0)
        asc.sync_all()
        if writer:
            shared.set_value(0, 1)
            if fault != "data cache":
                clean(shared)
        asc.sync_all()
        if not writer:
            if fault != "loaded before":
                clean(shared)
            shared.get_value(0)

    findings = run(kernel, zeros(16, np.int32), cores=2, part=part).findings
    assert len(findings) == bool(fault)
    assert all(fault in f.message and "data_cache_clean_and_invalid" in f.fix for f in findings)


def product(a, c, size: asc.ConstExpr[int], missing: asc.ConstExpr[str], unit: asc.ConstExpr[int]):
    """Twice the square of a matrix of ones, whose layout does not matter."""
    elements, fractals = size * size, (size // 16) ** 2
    l1 = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, elements)
    left = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, elements)
    right = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, elements)
    sums = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, elements)
    asc.data_copy(l1, gm(a), elements)
    if missing != "MTE2_MTE1":
        order(HardEvent.MTE2_MTE1)
    for operand in (left, right):
        asc.load_data(operand, l1, asc.LoadData2DParams(0, fractals, 1, 0, 0, False, 0))
    if missing != "MTE1_M":
        order(HardEvent.MTE1_M)
    for first in (True, False):
        mode = unit - first if unit else 0
        params = asc.MmadParams(size, size, size, unit_flag=mode, cmatrix_init_val=first)
        asc.mmad(sums, left, right, params)
        if missing != "PIPE_M":
            asc.pipe_barrier(PipeID.PIPE_M)
    if missing != "M_FIX":
        order(HardEvent.M_FIX)
    asc.fixpipe(gm(c), sums, asc.FixpipeParamsV220(size, size, size, size, unit_flag=unit))


def run_product(part, size, missing, unit_flag=0):
    a, c = np.ones(size * size, np.float16), zeros(size * size)
    report = run(product, a, c, size, missing, unit_flag, part=part)
    assert (c == 2 * size).all()
    return report


@pytest.mark.parametrize("missing", ["MTE2_MTE1", "MTE1_M", "PIPE_M", "M_FIX"])
def test_the_cube_pipes_get_no_help_from_auto_sync(part, missing):
    (race,) = run_product(part, 32, missing).findings
    assert f".{missing}" in race.fix


def test_large_products_accumulate_without_a_barrier(part):
    assert codes(run_product(part, 64, "PIPE_M")) == []


def test_the_unit_flag_replaces_the_flag_from_mmad_to_fixpipe(part):
    assert codes(run_product(part, 32, "M_FIX", unit_flag=3)) == []


@pytest.mark.parametrize("signalled", [True, False])
def test_a_vector_core_must_wait_for_its_cube_core(part, signalled):
    def kernel(a, c):
        if asc.ascend_is_aic():
            asc.jit(product)(a, c, 16, "", 0)
            if signalled:
                asc.cross_core_set_flag(3, 2, PipeID.PIPE_FIX)
        else:
            if signalled:
                asc.cross_core_wait_flag(3, 2, PipeID.PIPE_MTE2)
            asc.data_copy(ub(asc.float32, 0, 256), gm(c), 256)

    findings = run(
        kernel, zeros(256, np.float16), zeros(256), part=part, kernel_type=MIXED
    ).findings
    assert len(findings) == (not signalled)
    for race in findings:
        assert "cross_core_set_flag(id, 2, asc.PipeID.PIPE_FIX)" in race.fix
        assert race.cores == ["AIV0", "AIV1"]
