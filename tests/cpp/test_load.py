"""`ascendkit.load`."""

import numpy as np

from tests.cpp.support import kernels
from tests.support import launch

LIB = kernels(r"""
template <class T>
__aicore__ inline void Scale(GM_ADDR x, GM_ADDR y, T factor, uint32_t count) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, count * sizeof(T));
    pipe.InitBuffer(out, 1, count * sizeof(T));
    GlobalTensor<T> xs, ys;
    xs.SetGlobalBuffer((__gm__ T*)x + count * GetBlockIdx());
    ys.SetGlobalBuffer((__gm__ T*)y + count * GetBlockIdx());
    auto tile = in.AllocTensor<T>();
    DataCopy(tile, xs, count);
    in.EnQue(tile);
    tile = in.DeQue<T>();
    auto result = out.AllocTensor<T>();
    Muls(result, tile, factor, count);
    in.FreeTensor(tile);
    out.EnQue(result);
    result = out.DeQue<T>();
    DataCopy(ys, result, count);
    out.FreeTensor(result);
}

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, float factor, uint32_t count) {
    Scale<float>(x, y, factor, count);
}
""")


def test_a_kernel_takes_arrays_and_numbers():
    x, y = np.arange(128, dtype=np.float32), np.zeros(128, np.float32)
    report = launch(LIB.scale, x, y, 2.5, 64, cores=2)
    assert report.findings == []
    np.testing.assert_array_equal(y, x * 2.5)
