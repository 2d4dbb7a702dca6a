"""Calls on memory and between pipes that only C++ has."""

import numpy as np
from numpy.testing import assert_array_equal

from tests.cpp.support import kernels
from tests.support import codes, launch, zeros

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
