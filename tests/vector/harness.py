"""Runs a few vector instructions on arrays that are placed in UB."""

from typing import NamedTuple

import numpy as np

from ascendkit import asc
from tests.support import codes, gm, run, ub

F16, F32 = np.float16, np.float32
UNARY, BINARY = asc.UnaryRepeatParams, asc.BinaryRepeatParams


class Blank(NamedTuple):
    """A tensor that nothing has written, and that is not copied out unless it is a `result`."""

    count: int
    dtype: type = F32
    result: bool = False


def in_ub(body, *operands, **settings):
    """Call `body` with a tensor for each operand. Return the report and the final contents."""
    arrays = [
        np.zeros(each.count, each.dtype) if isinstance(each, Blank) else each.ravel()
        for each in operands
    ]
    starts = np.cumsum([0, *(-(-array.nbytes // 32) * 32 for array in arrays)]).tolist()
    places = list(zip(operands, arrays, starts, np.diff(starts).tolist(), strict=False))
    image = np.zeros(starts[-1], np.uint8)
    for _, array, start, _ in places:
        image[start : start + array.nbytes] = array.view(np.uint8)

    def kernel(memory):
        tensors = []
        for operand, array, start, size in places:
            raw = ub(asc.uint8, start, size)
            if not isinstance(operand, Blank):
                asc.data_copy(raw, gm(memory)[start:], size)
            tensors.append(raw.reinterpret_cast(asc.DataType(array.dtype.name)))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        body(*tensors)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for operand, _, start, size in places:
            if getattr(operand, "result", True):
                asc.data_copy(gm(memory)[start:], ub(asc.uint8, start, size), size)

    report = run(kernel, image, kernel_type=asc.runtime.config.KernelType.AIV_ONLY, **settings)
    return report, [image[at : at + a.nbytes].view(a.dtype) for _, a, at, _ in places]


def result(body, *operands, **settings):
    """The first operand after `body`, which must give no finding."""
    report, arrays = in_ub(body, *operands, **settings)
    assert not report.findings, report.findings
    return arrays[0]


def report_of(body, *operands, **settings):
    """The report of `body`; without operands, on as many float32 tensors as it takes."""
    operands = operands or [np.ones(512, F32)] * body.__code__.co_argcount
    return in_ub(body, *operands, **settings)[0]


def codes_of(body, *operands, **settings):
    return codes(report_of(body, *operands, **settings))


def random(count, dtype=F32, seed=0, low=-8, high=8):
    return np.random.default_rng(seed).uniform(low, high, count).astype(dtype)


def lane_index(repeat, lane, itemsize, block_stride, repeat_stride):
    """The element that a lane addresses, by the API reference's definition of the strides."""
    per_block = 32 // itemsize
    block = repeat * repeat_stride + lane // per_block * block_stride
    return block * per_block + lane % per_block


def words(bits):
    return [bits & (1 << 64) - 1, bits >> 64]
