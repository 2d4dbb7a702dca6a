"""A bench for single Cube instructions, and the layouts as the vendor's guide defines them.

The index formulas share nothing with the model: they address one element at a time.
"""

import numpy as np

from ascendkit import asc
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.machine.core import RUNNING_CORE
from tests.support import gm, run

P = asc.TPosition
OLD, NEW = "910B3", "950PR"


def up(size, unit):
    return -(-size // unit) * unit


def c0_of(dtype):
    return 32 // np.dtype(dtype).itemsize


def nz_index(rows, columns, c0, height=None):
    """Fractals of 16 by c0 run down the columns, and elements along the rows."""
    i, j = np.indices((rows, columns))
    down = up(height or rows, 16) // 16
    return (j // c0 * down + i // 16) * 16 * c0 + i % 16 * c0 + j % c0


def zz_index(rows, columns, c0):
    """Fractals of 16 by c0, and elements, both run along the rows."""
    i, j = np.indices((rows, columns))
    across = up(columns, c0) // c0
    return (i // 16 * across + j // c0) * 16 * c0 + i % 16 * c0 + j % c0


def zn_index(rows, columns, c0):
    """Fractals of c0 by 16 run along the rows, and elements down the columns."""
    i, j = np.indices((rows, columns))
    across = up(columns, 16) // 16
    return (i // c0 * across + j // 16) * 16 * c0 + j % 16 * c0 + i % c0


def a_index(part):
    return nz_index if part == NEW else zz_index


def laid_out(matrix, index, padding=0):
    """`matrix` at the places that `index` gives, in whole fractals."""
    flat = np.full(up(index.max() + 1, 512 // matrix.itemsize), padding, matrix.dtype)
    flat[index] = matrix
    return flat


def matrix(rows, columns, dtype, seed=0):
    """Small whole numbers, whose products every type holds exactly."""
    return np.random.default_rng(seed).integers(-9, 10, (rows, columns)).astype(dtype)


def tensor(position, dtype=asc.float16, address=0, size=None):
    """Inside a kernel: a tensor that reaches to the end of its memory's usable part."""
    usable = RUNNING_CORE.get().architecture.memories[SPACE_OF[position]].usable
    return asc.LocalTensor(dtype, position, address, size or (usable - address) // dtype.sizeof())


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def filled(position, source, address=0):
    """Inside a kernel: L1, L0A or L0B holding the bytes of an array argument, unchanged."""
    count = (source.buffer.end - source.buffer.start) // source.dtype.sizeof()
    l1 = tensor(P.A1, source.dtype, address)
    asc.data_copy(l1, gm(source), count)
    settle()
    if position is P.A1:
        return l1
    l0 = tensor(position, source.dtype)
    asc.load_data(l0, l1, asc.LoadData2DParams(0, count * source.dtype.sizeof() // 512, 1))
    settle()
    return l0


def peek(local):
    """Inside a kernel: a copy of what the memory holds from a tensor's start."""
    settle()
    RUNNING_CORE.get().settle()
    return local.buffer.memory.data[local.offset :].view(local.dtype.numpy).copy()


def on_cube(body, *args, **settings):
    settings.setdefault("kernel_type", asc.runtime.config.KernelType.AIC_ONLY)
    return run(body, *args, **settings)


def result_of(body, *args, **settings):
    """What `body` returns when it runs on one Cube core without a finding."""
    results = []
    helper = asc.jit(body)

    def kernel(a, b, c, d):
        results.append(helper(*(a, b, c, d)[: len(args)]))

    report = on_cube(kernel, *args, *[0] * (4 - len(args)), **settings)
    assert report.findings == []
    return results[0]


def product_operands(a, b, part=OLD, padding=0):
    """A and B as L0A and L0B must hold them."""
    c0 = c0_of(a.dtype)
    return (
        laid_out(a, a_index(part)(*a.shape, c0), padding),
        laid_out(b, zn_index(*b.shape, c0), padding),
    )


def multiplied(a, b, m, n, k, **fields):
    """Inside a kernel: L0C after one mmad of two array arguments that are already laid out."""
    c = tensor(P.CO1, asc.int32 if a.dtype is asc.int8 else asc.float32)
    asc.mmad(c, filled(P.A2, a), filled(P.B2, b), params(m, n, k, **fields))
    settle()
    return c


def params(m, n, k, unit_flag=0, cmatrix_source=False, cmatrix_init_val=True):
    return asc.MmadParams(
        m,
        n,
        k,
        unit_flag=unit_flag,
        cmatrix_source=cmatrix_source,
        cmatrix_init_val=cmatrix_init_val,
    )
