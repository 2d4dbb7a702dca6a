"""Limits that the vendor's pages or library state, and that a kernel can break unnoticed."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.asc.runtime.config import KernelType
from ascendkit.isa import dtypes, narrow
from ascendkit.isa.copies import fractals, loop_mode, nd_dma, slices, transfers
from ascendkit.isa.cube import fixpipe, fixpipe_registers, image_loads, image_registers, modes
from ascendkit.isa.memory import allocation, placed_tensors, pools, queues
from ascendkit.isa.scalar import caches, control, debugging, uncached
from ascendkit.isa.sync import mutex, sync_all
from ascendkit.isa.vector import (
    dequantisation,
    reduction_results,
    rules,
    sorting,
    transposes,
)
from ascendkit.machine.core import RUNNING_CORE
from tests.support import BOTH_ARCHITECTURES, breaks, codes, gm, run, ub, zeros

At = asc.TPosition
ON_CUBE = {"kernel_type": KernelType.AIC_ONLY}


def filled(dtype, address, count):
    tensor = ub(dtype, address, count)
    asc.duplicate(tensor, 1, count)
    return tensor


@breaks(placed_tensors.ONE_ALLOCATOR)
def test_a_second_allocator_starts_from_the_same_address():
    def kernel():
        first, second = (asc.LocalMemAllocator().alloc(At.VECIN, asc.half, 16) for _ in range(2))
        assert first.get_phy_addr() == second.get_phy_addr()

    return run(kernel)


@breaks(placed_tensors.ON_THE_GRID)
def test_an_allocator_leaves_no_gap():
    def kernel():
        allocator = asc.LocalMemAllocator()
        allocator.alloc(At.VECIN, asc.half, 10)
        assert allocator.get_cur_addr() == 20
        allocator.alloc(At.VECIN, asc.half, 16)

    return run(kernel)


@breaks(allocation.OUTSIDE_THE_PIPE)
def test_an_allocator_knows_nothing_of_the_pipe():
    def kernel():
        asc.TPipe().init_buffer(asc.TBuf(), 64)
        asc.LocalMemAllocator().alloc(At.VECIN, asc.half, 16)

    return run(kernel)


@breaks(pools.NOT_EMPTY)
def test_a_buffer_of_no_bytes():
    return run(lambda: asc.TPipe().init_buffer(asc.TQue(At.VECIN, 1), 1, 0))


@breaks(pools.WITHIN_BUFFER)
def test_a_tensor_that_ends_past_its_buffer():
    def kernel():
        scratch = asc.TBuf()
        asc.TPipe().init_buffer(scratch, 64)
        scratch.get_with_offset(16, 32, asc.float32)

    return run(kernel)


@pytest.mark.parametrize("arguments", [(At.A2, 4), (At.VECCALC, 17)])
@breaks(pools.POOL_SHAPE)
def test_a_pool_that_the_library_lacks(arguments):
    return run(lambda: asc.TBufPool(*arguments))


@breaks(pools.ID_HELD)
def test_releasing_a_fetched_id():
    def kernel():
        pipe = asc.TPipe()
        pipe.release_event_id(pipe.fetch_event_id(asc.HardEvent.MTE2_V), asc.HardEvent.MTE2_V)

    return run(kernel)


@breaks(queues.HAS_DEPTH)
def test_asking_a_queue_that_works_in_place():
    return run(lambda: asc.TQue(At.VECIN, 0).has_tensor_in_que())


@pytest.mark.parametrize("ordered", [False, True])
def test_auto_sync_leaves_out_uncached_reads(ordered):
    def kernel(x):
        tile = filled(asc.int32, 0, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(x), tile, 8)
        if ordered:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        uncached.read_gm_by_pass_dcache(x)

    assert codes(run(kernel, zeros(8, np.int32))) == ([] if ordered else ["race"])


@breaks(debugging.DUMP_WORKS)
def test_a_dump_of_more_than_the_device_prints():
    return run(lambda x: asc.dump_tensor(gm(x), 0, 3848), zeros(3848, np.int64))


def test_a_dump_shows_the_values_of_a_narrow_type(capsys):
    stored = narrow.encode(np.float32([1, -2, 0.5]), dtypes.hifloat8)
    assert codes(run(lambda x: asc.dump_tensor(gm(x), 0, 3), stored, part="950PR")) == []
    assert capsys.readouterr().out.splitlines()[1] == "[1.0, -2.0, 0.5]"


@breaks(fixpipe.USABLE_SCALE)
def test_a_scale_given_as_its_value():
    def kernel(out):
        params = asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.DEQF16, deq_scalar=2)
        asc.fixpipe(gm(out), asc.LocalTensor(asc.int32, At.CO1, 0, 256), params)

    return run(kernel, zeros(256, np.float16), **ON_CUBE)


def test_fixpipe_without_a_workspace_scales_by_the_fixpipe_buffer():
    def kernel(ones, scales, out):
        l1, parameters = (
            asc.LocalTensor(asc.int8, At.A1, 0, 512),
            asc.LocalTensor(asc.uint64, At.C1, 512, 16),
        )
        a, b = (asc.LocalTensor(asc.int8, at, 0, 512) for at in (At.A2, At.B2))
        c, table = (
            asc.LocalTensor(asc.int32, At.CO1, 0, 256),
            asc.LocalTensor(asc.uint64, At.C2PIPE2GM, 0, 16),
        )
        asc.data_copy(l1, gm(ones), 512)
        asc.data_copy(parameters, gm(scales), 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.load_data(a, l1, asc.LoadData2DParams())
        asc.load_data(b, l1, asc.LoadData2DParams())
        asc.data_copy(table, parameters, 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.mmad(c, a, b, asc.MmadParams(16, 16, 32))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        fixpipe_registers.set_fix_pipe_config(table)
        asc.fixpipe(gm(out), c, asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.VDEQF16))

    factors, out = np.arange(16, dtype=np.float32), zeros(256, np.float16)
    scales = factors.view(np.uint32).astype(np.uint64)
    assert codes(run(kernel, np.ones(512, np.int8), scales, out, **ON_CUBE)) == []
    assert_array_equal(out, np.tile(32 * factors, 16))


@breaks(image_loads.INSIDE_BOUNDARY)
def test_an_image_beyond_the_boundary():
    def kernel():
        image_registers.set_load_data_boundary(1024)
        image, block = (
            asc.LocalTensor(asc.half, At.A1, 1024, 256),
            asc.LocalTensor(asc.half, At.A2, 0, 256),
        )
        asc.load_data(block, image, asc.LoadData3DParamsV2((0, 0, 0, 0), 1, 16, 16, 16, 16))

    return run(kernel, **ON_CUBE)


@breaks(nd_dma.CACHE_DROPPED)
def test_a_strided_gather_through_a_stale_cache():
    def kernel(x):
        loops = nd_dma.NdDmaLoopInfo([1], [1], [8], [0], [0])
        nd_dma.data_copy_nd_dma(ub(asc.float32, 0, 8), gm(x), loops, 0, nd_dma.NdDmaConfig())

    return run(kernel, zeros(8), part="950PR")


@breaks(loop_mode.TRIPS_APART)
def test_trips_that_write_the_same_bytes():
    def kernel(x):
        trips = loop_mode.LoopModeParams(2, 1, loop1_src_stride=64, loop1_dst_stride=32)
        loop_mode.set_loop_mode_para(trips, loop_mode.DataCopyMVType.OUT_TO_UB)
        asc.data_copy(ub(asc.float32, 0, 32), gm(x), 16)

    return run(kernel, zeros(32), part="950PR")


@breaks(transfers.TWO_VECTOR_CORES)
def test_mode_4_with_one_vector_core():
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(0, 4, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0, 4, asc.PipeID.PIPE_MTE2)

    return run(kernel, part="950PR", kernel_type=KernelType.MIX_AIC_1_1)


@pytest.mark.parametrize("extent", [(0,), (64, 0, 1, 8)])
@breaks(rules.SOME_ELEMENTS)
def test_nothing_to_do_is_promised_to_do_nothing_only_on_2201(extent):
    def kernel():
        asc.duplicate(ub(asc.float32, 0, 64), 1.0, *extent)

    assert codes(run(kernel)) == []
    return run(kernel, part="950PR")


@breaks(rules.COUNT_ONLY)
def test_float64_is_cast_only_by_count():
    def kernel():
        tensors = ub(asc.float32, 0, 32), ub(asc.float64, 256, 32)
        asc.cast(*tensors, asc.RoundMode.CAST_RINT, 32, 1, asc.UnaryRepeatParams())

    return run(kernel, part="950PR")


@breaks(dequantisation.SIGN_MATCHES)
def test_signed_bytes_into_an_unsigned_tensor():
    def kernel():
        asc.set_deq_scale(1.0, 0, True)
        asc.cast_deq(ub(asc.uint8, 0, 32), filled(asc.int16, 32, 16), 16, is_vec_deq=False)

    return run(kernel)


@breaks(sorting.MERGE_STOPS)
def test_the_counts_of_a_merge_that_did_not_stop():
    return run(lambda: sorting.get_mrg_sort_result())


@breaks(reduction_results.CONTIGUOUS)
def test_the_register_after_a_strided_reduction():
    def kernel():
        asc.whole_reduce_max(ub(asc.float32, 0, 8), filled(asc.float32, 32, 128), 64, 1, 1, 2, 8)
        reduction_results.get_reduce_repeat_max_min_spr(asc.float32)

    return run(kernel)


@breaks(transposes.TILE_AS_BITS)
def test_the_tile_transpose_with_parameters_takes_bits():
    def kernel():
        tile, params = filled(asc.half, 0, 256), asc.TransposeParamsExt(h_size=16, w_size=16)
        asc.transpose(tile, tile, ub(asc.uint8, 512, 32), params)

    return run(kernel)


@pytest.mark.parametrize("dtype", [*dtypes.FLOAT8, dtypes.float8_e8m0fnu], ids=str)
def test_8_bit_floats_can_be_filled_in(dtype):
    def kernel(out):
        asc.duplicate(ub(dtype, 0, 32), 2.0, 32)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(out), ub(asc.uint8, 0, 32), 32)

    out = zeros(32, np.uint8)
    assert codes(run(kernel, out, part="950PR")) == []
    assert_array_equal(narrow.decode(out, dtype), np.full(32, 2.0))


@breaks(fixpipe.WHOLE_LINES)
def test_rows_in_l1_that_end_inside_a_block():
    def kernel():
        rows, result = (
            asc.LocalTensor(asc.float32, At.A1, 0, 256),
            asc.LocalTensor(asc.float32, At.CO1, 0, 256),
        )
        asc.fixpipe(rows, result, asc.FixpipeParamsV220(12, 16, 16, 16))

    return run(kernel, part="950PR", **ON_CUBE)


def test_strides_into_the_fixpipe_buffer_run_from_start_to_start():
    def kernel(x):
        l1, table = (asc.LocalTensor(asc.uint64, at, 0, 48) for at in (At.C1, At.C2PIPE2GM))
        asc.data_copy(l1, gm(x), 48)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(table, l1, asc.DataCopyParams(2, 1, 8, 1))
        held.append(np.array(table)[:32])

    x, held = np.arange(48, dtype=np.uint64), []
    assert codes(run(kernel, x, **ON_CUBE)) == []
    assert_array_equal(held[0], np.r_[x[:16], x[32:]])


@breaks(sync_all.GROUP_WORKSPACE)
def test_a_group_barrier_off_its_grid():
    def kernel(workspace):
        sync_all.GroupBarrier(workspace + 8, 1, 1, sync_all.PipeMode.MTE3_MODE)

    return run(kernel, zeros(1024))


@breaks(caches.KNOWN_TARGET)
def test_cleaning_for_atomics_on_2201():
    def kernel(x):
        asc.data_cache_clean_and_invalid(
            asc.CacheLine.SINGLE_CACHE_LINE, gm(x), asc.DcciDst.CACHELINE_ATOMIC
        )

    return run(kernel, zeros(16))


@breaks(caches.FITS_THE_CACHE)
def test_preloading_more_code_than_fits():
    return run(lambda: asc.icache_preload(8))


@breaks(slices.SHORT_STEPS)
def test_a_gap_between_pieces_that_is_kept_in_16_bits():
    def kernel(x, gap):
        in_gm = [asc.SliceInfo(0, gap + 15, gap, 1, gap + 16)]
        asc.data_copy(ub(asc.float32, 0, 16), gm(x), [asc.SliceInfo(0, 15, 0, 1, 16)], in_gm)

    x = zeros(17000)
    assert codes(run(kernel, x, 16383)) == codes(run(kernel, x, 16392)) == []
    return run(kernel, x, 16385)


@breaks(fractals.SHORT_OFFSETS)
def test_a_column_in_ub_whose_offset_is_kept_in_16_bits():
    def kernel(x, step):
        how = asc.Nd2NzParams(1, 1, 32, 0, 32, step, 1, 0)
        asc.data_copy(ub(asc.half, 0, 66000), gm(x), how)

    assert codes(run(kernel, zeros(32, np.float16), 4095)) == []
    return run(kernel, zeros(32, np.float16), 4096)


@breaks(nd_dma.SHARED_PADDING)
def test_shared_padding_of_64_bit_elements():
    def kernel(x):
        nd_dma.nd_dma_dci()
        loops = nd_dma.NdDmaLoopInfo([1], [1], [2], [0], [0])
        config = nd_dma.NdDmaConfig(False, 1, 1)
        nd_dma.data_copy_nd_dma(ub(asc.int64, 0, 4), gm(x), loops, 0, config)

    return run(kernel, zeros(2, np.int64), part="950PR")


@breaks(loop_mode.ALIGNED_IN_GM)
def test_loop_mode_off_the_grid_in_gm():
    def kernel(x, start):
        trips = loop_mode.LoopModeParams(2, 1, loop1_src_stride=32, loop1_dst_stride=32)
        loop_mode.set_loop_mode_para(trips, loop_mode.DataCopyMVType.OUT_TO_UB)
        asc.data_copy(ub(asc.float32, 0, 16), gm(x)[start:], 8)
        loop_mode.reset_loop_mode_para(loop_mode.DataCopyMVType.OUT_TO_UB)

    assert codes(run(kernel, zeros(32), 8, part="950PR")) == []
    return run(kernel, zeros(32), 1, part="950PR")


@breaks(control.HAS_FLOAT8)
def test_2201_has_no_saturation_of_8_bit_floats():
    def kernel():
        control.set_saturation_flag(False, control.SaturationMode.FLOAT8)

    assert codes(run(kernel, part="950PR")) == []
    return run(kernel)


@pytest.mark.parametrize(("part", "kept"), [("910B3", True), ("950PR", False)])
def test_only_3510_resets_the_control_register_with_a_pipe(part, kept):
    def kernel():
        asc.set_hf32_mode(True)
        control.set_saturation_flag(False, control.SaturationMode.CAST)
        asc.TPipe()
        assert control.get_saturation_flag(control.SaturationMode.CAST) != kept
        assert RUNNING_CORE.get().state(modes.Hf32).enabled == kept

    assert codes(run(kernel, part=part)) == []


@pytest.mark.parametrize(("part", "expected"), [("910B3", ["constraint"]), ("950PR", [])])
def test_a_pipe_sets_the_scale_of_conversions_on_3510(part, expected):
    def kernel():
        asc.TPipe()
        asc.cast(ub(asc.half, 256, 16), filled(asc.int32, 0, 16), asc.RoundMode.CAST_NONE, 16)

    found = codes(run(kernel, part=part))
    assert [code for code in found if code == "constraint"] == expected


def test_a_buffer_starts_with_a_tag_of_minus_one():
    def kernel():
        scratch = asc.TBuf()
        asc.TPipe().init_buffer(scratch, 32)
        assert scratch.get(asc.half).get_user_tag() == -1

    assert codes(run(kernel)) == []


@breaks(mutex.IDS_FOR_QUEUES)
def test_each_buffer_of_a_queue_holds_a_mutex_on_3510():
    def kernel(buffers):
        pipe = asc.TPipe()
        pipe.init_buffer(asc.TQue(At.VECIN, 1), 2, 32)
        pipe.init_buf_pool(asc.TBufPool(At.VECCALC, 4), 32)
        assert mutex.alloc_mutex_id() == 6
        pipe.reset()
        pipe.init_buffer(asc.TQue(At.VECIN, 1), buffers, 32)

    assert codes(run(kernel, 28, part="950PR")) == []
    return run(kernel, 29, part="950PR")


@breaks(pools.NOT_SINCE_RESET)
def test_a_pool_forgets_its_address_at_a_reset_on_2201():
    def kernel(before):
        pipe, pool = asc.TPipe(), asc.TBufPool()
        if before:
            pipe.init_buffer(asc.TBuf(), 32)
        pipe.init_buf_pool(pool, 64)
        for _ in range(2):
            pool.init_buffer(asc.TBuf(), 64)
            pool.reset()

    assert codes(run(kernel, 0)) == codes(run(kernel, 1, part="950PR")) == []
    return run(kernel, 1)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize(("divided_anew", "expected"), [(0, []), (1, ["queue-misuse"])])
def test_the_buffers_of_a_pool_outlive_its_reset(part, divided_anew, expected):
    def kernel(anew):
        pool, queue, scratch = asc.TBufPool(), asc.TQue(At.VECIN, 1), asc.TBuf()
        asc.TPipe().init_buf_pool(pool, 64)
        pool.init_buffer(queue, 1, 32)
        pool.init_buffer(scratch, 32)
        pool.reset()
        if anew:
            pool.init_buffer(asc.TBuf(), 64)
        queue.free_tensor(queue.alloc_tensor(asc.half))
        assert scratch.get(asc.half).get_phy_addr() == 32

    assert codes(run(kernel, divided_anew, part=part)) == expected


def test_a_group_barrier_switches_atomic_stores_off():
    def kernel(workspace, y):
        barrier = sync_all.GroupBarrier(workspace, 1, 1, sync_all.PipeMode.MTE3_MODE)
        ones = filled(asc.float32, 0, 8)
        asc.set_atomic_add(asc.float32)
        barrier.arrive(0)
        barrier.wait(0)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(y), ones, 8)

    y = np.full(8, 5, np.float32)
    assert codes(run(kernel, zeros(1024), y)) == []
    assert_array_equal(y, np.ones(8))
