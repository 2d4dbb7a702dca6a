"""Runs high-level APIs from Python, with scratch space as the last operand."""

import numpy as np
import pytest

from tests.support import BOTH_ARCHITECTURES
from tests.vector.harness import Blank, in_ub

NEW = "950PR"
SCRATCH = Blank(48 * 1024, np.uint8)
both = pytest.mark.parametrize("part", BOTH_ARCHITECTURES)


def out(count, dtype=np.float32):
    """A destination. It starts as zeros, so that padding may be copied out."""
    return np.zeros(count, dtype)


def results(body, *operands, scratch=SCRATCH, **settings):
    """The operands after `body`, which must give no finding, even without automatic flags."""
    report, arrays = in_ub(body, *operands, scratch, auto_sync=False, **settings)
    assert not report.findings, report.findings
    return arrays[:-1]


def report(body, *operands, scratch=SCRATCH, **settings):
    operands = operands or [np.ones(4096, np.float32)] * (body.__code__.co_argcount - 1)
    return in_ub(body, *operands, scratch, **settings)[0]


def matrix(rows, columns, dtype=np.float32, seed=0, low=-2, high=2):
    return np.random.default_rng(seed).uniform(low, high, (rows, columns)).astype(dtype)


def to_fractals(x):
    """The last two axes in NZ, padded with zeros."""
    *outer, rows, columns = x.shape
    x = np.pad(x, [(0, 0)] * (len(outer) + 1) + [(0, -columns % 16)])
    return x.reshape(*outer, rows, -1, 16).swapaxes(-3, -2)
