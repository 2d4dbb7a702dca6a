"""Printing, system queries, scalar functions, arrays and tensors without queues."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import Device, asc
from ascendkit.asc.catalog import APIS
from ascendkit.asc.runtime.config import KernelType
from ascendkit.asc.unmodelled import GAPS
from ascendkit.isa.memory import placed_tensors as automatic
from ascendkit.isa.memory import shapes
from ascendkit.isa.scalar import debugging
from tests.support import breaks, codes, gm, line_of, run, ub, zeros
from tests.vector.harness import Blank, report_of

UNMODELLED = [name for gap in GAPS for name in gap.names.split()]


def test_printf_formats_as_c_does(capsys):
    def kernel(scale):
        asc.printf("%s %d: %.2f %x %u 100%%\n", "core", asc.get_block_idx(), scale, 255, -1)

    assert codes(run(kernel, 0.5, cores=2)) == []
    lines = [f"core {core}: 0.50 ff 4294967295 100%" for core in (0, 1)]
    assert capsys.readouterr().out.splitlines() == lines


@pytest.mark.parametrize("arguments", [("%d", 1.5), ("%d %d", 1), ("", 1), ("%f", "text")])
@breaks(debugging.FORMAT_MATCHES)
def test_a_format_that_does_not_match(arguments):
    return run(lambda: asc.printf(*arguments))


def test_dump_tensor_shows_rows_and_unwritten_elements(capsys):
    def body(x):
        asc.duplicate(x, 0.1, 3)
        asc.dump_tensor(x, 7, 4, asc.ShapeInfo(asc.array(asc.int32, (2, 2))))
        asc.dump_acc_chk_point(x, 8, 2, 1)

    assert codes(report_of(body, Blank(8))) == []
    assert capsys.readouterr().out.splitlines() == [
        "DumpTensor: desc=7, addr=0x0, data_type=float32, position=UB, dump_size=4, core=AIV0",
        "[[0.1, 0.1],",
        " [0.1, nan]]",
        "DumpTensor: desc=8, addr=0x8, data_type=float32, position=UB, dump_size=1, core=AIV0",
        "[0.1]",
    ]


def test_printing_hides_no_race_and_works_without_values(capsys):
    def kernel(x):
        tile = ub(asc.float32, 0, 8)
        asc.data_copy(tile, gm(x), 8)
        asc.dump_tensor(tile, 0, 8)
        asc.abs(tile, tile, 8)
        asc.printf("%f\n", tile.get_value(0))

    assert codes(run(kernel, zeros(8))) == ["race"]
    with Device(check="off", timing_only=True):
        asc.jit(kernel)[1](zeros(8))
    assert capsys.readouterr().out.count("<not computed>") == 2


@breaks(debugging.NOT_REACHED)
def test_trap_stops_the_launch():
    def kernel():
        asc.trap()
        raise AssertionError

    return run(kernel)


def test_static_assert():
    with pytest.raises(AssertionError, match="too wide"):
        run(lambda: asc.static_assert(False, "too wide"))


def test_a_mixed_block_has_one_cube_and_two_vector_cores():
    seen = []

    def kernel():
        queries = asc.get_sub_block_idx, asc.get_sub_block_num, asc.get_task_ratio
        seen.append([int(query()) for query in queries])

    run(kernel, kernel_type=KernelType.MIX_AIC_1_2)
    assert seen == [[0, 1, 1], [0, 2, 2], [1, 2, 2]]


@pytest.mark.parametrize(("part", "l0c"), [("910B3", 128), ("950PR", 256)])
def test_properties_follow_the_part(part, l0c):
    def kernel(out):
        for place, name in enumerate(("TOTAL_L0C_SIZE", "DEFAULT_C0_SIZE")):
            gm(out).set_value(place, asc.property(getattr(asc, name)))

    out = zeros(2, np.int32)
    run(kernel, out, part=part)
    assert out.tolist() == [l0c * 1024, 32]


def test_scalar_functions_give_the_api_references_figures():
    assert asc.scalar_get_sff_value(0x1000000000000100, 1) == 8
    assert asc.count_bits_cnt_same_as_sign_bit(0x0100000000000020) == 6
    assert [asc.scalar_get_sff_value(word, 0) for word in (0b0111, 2**64 - 1)] == [3, -1]
    assert [asc.count_bits_cnt_same_as_sign_bit(word) for word in (0, -1, -2)] == [-1, -1, 62]
    assert [asc.scalar_get_count_of_value(0xFF, bit) for bit in (0, 1)] == [56, 8]
    assert asc.scalar_count_leading_zero(0x0FFF_FFFF_FFFF_FFFF) == 4
    assert asc.scalar_cast(2.5, asc.int32, asc.RoundMode.CAST_ROUND) == 3


def test_an_array_takes_a_run_time_index():
    def kernel(out):
        squares = asc.array(asc.int8, 16, fill_value=0)
        for i in range(16):
            squares[i] = i * i
        gm(out).set_value(0, squares[asc.get_block_idx() + 15])

    out = zeros(1, np.int32)
    assert codes(run(kernel, out)) == []
    assert out[0] == 225 - 256


@breaks(shapes.INDEX_IN_RANGE)
def test_a_negative_index():
    return run(lambda: asc.array(asc.int32, (1, 2))[-1])


@breaks(shapes.ELEMENT_IS_SET)
def test_an_unwritten_element():
    return run(lambda: asc.array(asc.int32, 2)[0])


def test_automatic_tensors_need_no_flags_and_loops_reuse_them():
    @asc.jit
    def load(source, start):
        tile = asc.LocalTensorAuto(asc.float32, (8, 512))
        asc.data_copy(tile, gm(source)[start:], 4096)
        return tile

    def kernel(z, x, y):
        for i in range(20):
            left, right = load(x, i * 4096), load(y, i * 4096)
            asc.sub(left, left, right, 4096)
            asc.data_copy(gm(z)[i * 4096 :], left, 4096)

    x = np.arange(20 * 4096, dtype=np.float32)
    z = zeros(x.size)
    assert codes(run(kernel, z, 3 * x, x)) == []
    assert_array_equal(z, 2 * x)


def test_the_allocator_and_what_a_tensor_knows_of_itself():
    def kernel():
        allocator = asc.LocalMemAllocator()
        first = allocator.alloc(asc.TPosition.VECIN, asc.half, 16)
        second = allocator.alloc(asc.TPosition.VECOUT, asc.float32, 64)
        assert (first.get_size(), second.get_phy_addr(8), allocator.get_cur_addr()) == (16, 64, 288)
        assert second[8:].get_position() == asc.TPosition.VECOUT
        second.set_user_tag(13)
        first.set_addr_with_offset(second, 16)
        assert (first.get_phy_addr(), first.get_user_tag(), first.dtype) == (96, 13, asc.half)

    assert codes(run(kernel)) == []


@breaks(automatic.OWN_MEMORY)
def test_a_position_in_another_memory():
    return run(lambda: asc.LocalMemAllocator().alloc(asc.TPosition.A1, asc.half, 16))


@pytest.mark.parametrize("cleaned", [False, True])
def test_cleaning_the_data_cache_publishes_a_scalar_store(cleaned):
    def kernel(x):
        if asc.get_block_idx() == 0:
            gm(x).set_value(0, 1)
            if cleaned:
                asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(x))
        asc.sync_all()
        if asc.get_block_idx() == 1:
            asc.data_copy(ub(asc.float32, 0, 8), gm(x), 8)

    report = run(kernel, zeros(16), cores=2, kernel_type=KernelType.MIX_AIV_1_0)
    assert codes(report) == ([] if cleaned else ["race"])


def test_init_soc_state_leaves_counter_mode():
    def kernel():
        asc.set_mask_count()
        asc.init_soc_state()

    assert codes(run(kernel)) == []


@pytest.mark.parametrize("name", UNMODELLED)
def test_what_is_not_modelled_says_so_by_name(name):
    def kernel():
        getattr(asc.adv if name.startswith("adv.") else asc, name.removeprefix("adv."))(1, a=2)

    assert name not in APIS
    (finding,) = run(kernel).findings
    assert (finding.code, finding.line) == ("unsupported", line_of(kernel, "getattr"))
    assert name in finding.message


def test_on_the_host_a_gap_raises_and_a_misspelt_name_is_absent():
    with pytest.raises(NotImplementedError, match=r"asc\.AippParams is not modelled"):
        asc.AippParams()
    assert not hasattr(asc, "addd")


def test_pyascs_inner_module_paths_lead_to_the_same_names():
    from ascendkit.asc.language.core.dtype import KnownTypes
    from ascendkit.asc.language.core.struct import Struct

    assert (KnownTypes.int32, Struct) == (asc.int32, asc.Struct)
    assert asc.language.basic.add is asc.add
