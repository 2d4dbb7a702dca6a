"""Wraps the bodies of vector functions in kernels, all of one test file in one build."""

import functools

import ml_dtypes
import numpy as np

from ascendkit import Device
from tests.cpp.support import kernels

BYTES = 2048
TYPES = {
    **{f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
}
STAGING = f"""
using namespace AscendC::Reg;
template <class T, class U, auto function>
__aicore__ void Staged(GM_ADDR x, GM_ADDR y, bool loaded = true, bool ordered = true) {{
    GlobalTensor<uint8_t> xGm, yGm;
    xGm.SetGlobalBuffer(x);
    yGm.SetGlobalBuffer(y);
    LocalTensor<uint8_t> input(TPosition::VECCALC, 0, {BYTES});
    LocalTensor<uint8_t> output(TPosition::VECCALC, 16384, {BYTES});
    DataCopy(input, xGm, loaded ? {BYTES} : 64);
    DataCopy(output, yGm, {BYTES});
    if (ordered) PipeBarrier<PIPE_ALL>();
    asc_vf_call<function>((__ubuf__ T*)input.GetPhyAddr(), (__ubuf__ U*)output.GetPhyAddr());
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, output, {BYTES});
}}
"""


class Functions:
    """A body sees `x` and `y`, registers `a` to `c` of x's type and `r` of y's, and mask `all`."""

    def __init__(self, more=""):
        self._text = STAGING + more
        self._count = 0

    @functools.cached_property
    def library(self):
        return kernels(self._text)

    def __call__(self, body, source="float", result=None, *, staging="", before=""):
        """A function that runs `body` on an array, and gives `y` and the launch's report."""
        self._count += 1
        name, result = f"k{self._count}", result or source
        self._text += f"""
            __simd_vf__ void {name}_vf(__ubuf__ {source}* x, __ubuf__ {result}* y) {{
                using T = {source};
                using U = {result};
                RegTensor<T> a, b, c;
                RegTensor<U> r;
                MaskReg all = CreateMask<uint8_t>(), m, n;
                {body}
            }}
            __global__ __vector__ void {name}(GM_ADDR x, GM_ADDR y) {{
                {before}
                Staged<{source}, {result}, {name}_vf>(x, y{staging});
            }}"""

        def run(x=None, part="950PR", **settings):
            x = numbers(source) if x is None else x
            y = np.full(BYTES, 0, np.uint8).view(TYPES.get(result, np.uint8))
            y[...] = UNTOUCHED
            with Device(part, **{"check": "warn"} | settings) as device:
                getattr(self.library, name)[1](x, y)
            return y, device.launches[0]

        run.source = source
        return run


UNTOUCHED = 77


def numbers(name, seed=0):
    """Positive floats, or integers over the whole range."""
    dtype = np.dtype(TYPES.get(name, np.uint8))
    random, count = np.random.default_rng(seed), BYTES // dtype.itemsize
    if dtype.kind in "iu":
        return random.integers(0, 256, BYTES, np.uint8).view(dtype)
    return random.uniform(0.5, 4, count).astype(dtype)
