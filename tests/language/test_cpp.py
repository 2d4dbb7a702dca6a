"""Calls on memory and between pipes that only C++ has."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit.isa.cube import fixpipe
from ascendkit.isa.memory import pools
from tests.cpp.support import kernels
from tests.support import breaks, codes, launch, zeros

CPP = kernels("""
#include "basic_api/kernel_operator_data_copy_intf.h"

// Leaves a block free before each buffer.
struct SpacedPool {
    SpacedPool() { Init(); }
    template <class User>
    void InitBuffer(User& user, uint8_t buffers, uint32_t size) {
        user.InitStartBufHandle(GetBufHandle(GetCurBufSize()), buffers, size);
        for (uint32_t i = 0; i < buffers; ++i) {
            user.InitBufHandle(this, i, GetBufHandle(GetCurBufSize()), GetCurAddr() + 32, size);
            SetCurAddr(GetCurAddr() + 32 + size);
            SetCurBufSize(GetCurBufSize() + 1);
        }
    }
    EXTERN_IMPL_BUFPOOL(SpacedPool, TPosition::VECCALC, 4);
};

__global__ __vector__ void own_pool(__gm__ int32_t* addresses, uint32_t pool_size) {
    TPipe pipe;
    TBuf<> before, scratch;
    TQue<TPosition::VECIN, 2> queue;
    SpacedPool pool;
    pipe.InitBuffer(before, 64);
    pipe.InitBufPool(pool, pool_size);
    pool.InitBuffer(queue, 2, 128);
    pool.InitBuffer(scratch, 1, 32);
    auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    addresses[0] = first.GetPhyAddr();
    addresses[1] = second.GetPhyAddr();
    addresses[2] = scratch.Get<float>().GetPhyAddr();
    queue.FreeTensor(first);
    queue.FreeTensor(second);
    pool.Reset();
    addresses[3] = pool.GetCurAddr();
}

__global__ __vector__ void marked(__gm__ int32_t* status) {
    MetricsProfStart();
    ICachePreLoad(2);
    status[0] = GetICachePreloadStatus();
    PrintTimeStamp(70000);
    MetricsProfStop();
}

constexpr TQueConfig TWO_OF_64 = {false, false, false, 64, 2};

__global__ __vector__ void configured(uint32_t buffers, uint32_t size) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1, &TWO_OF_64> queue;
    pipe.InitBuffer(queue, buffers, size);
}

#if __NPU_ARCH__ == 3510
constexpr FixpipeConfig NZ_TO_UB = {CO2Layout::NZ, true};
#endif

__global__ __mix__(1, 2) void into_ub(uint32_t says_so) {
#if __NPU_ARCH__ == 3510
    if ASCEND_IS_AIC {
        LocalTensor<float> result(TPosition::CO1, 0, 256), dst(TPosition::VECIN, 0, 256);
        FixpipeParamsArch3510<CO2Layout::NZ> params(16, 16, 16, 256);
        if (says_so) Fixpipe<float, float, NZ_TO_UB>(dst, result, params);
        else Fixpipe<float, float, CFG_NZ>(dst, result, params);
    }
#endif
}
""")


def test_a_pool_of_the_kernels_own_places_its_buffers():
    addresses = zeros(4, np.int32)
    assert codes(launch(CPP.own_pool, addresses, 384)) == []
    assert_array_equal(addresses, [96, 256, 416, 64])


def test_a_pool_of_the_kernels_own_is_still_bounded():
    assert codes(launch(CPP.own_pool, zeros(4, np.int32), 352)) == ["capacity"]


def test_profiling_marks_run_and_say_that_they_record_nothing():
    status = np.ones(1, np.int32)
    report = launch(CPP.marked, status)
    assert (codes(report), status[0]) == ([], 0)
    assert ["profiling marks" in remark for remark in report.remarks] == [True]


@pytest.mark.parametrize("given", [(1, 64), (2, 128)])
@breaks(pools.AS_CONFIGURED)
def test_a_queue_gets_the_buffers_of_its_configuration(given):
    assert codes(launch(CPP.configured, 2, 64)) == []
    return launch(CPP.configured, *given)


@breaks(fixpipe.NAMES_ITS_MEMORY)
def test_a_fixpipe_goes_to_ub_only_if_its_configuration_says_so():
    assert codes(launch(CPP.into_ub, 1, part="950PR")) == []
    return launch(CPP.into_ub, 0, part="950PR")
