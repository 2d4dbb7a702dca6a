"""Helpers shared by the tests of the model."""

import functools
import inspect

import numpy as np

import ascendkit
from ascendkit import asc

BOTH_ARCHITECTURES = ["910B3", "950PR"]
BROKEN = set()
"""The constraints that some imported test breaks."""


def launch(kernel, *args, cores=1, part="910B3", check="warn", portability=False, **options):
    """Run a kernel and return its report. Most tests' kernels are not meant for pyasc."""
    with ascendkit.Device(part, check=check) as device:
        kernel[cores](*args, **options)
    (report,) = device.launches
    if not portability:
        report.findings = [f for f in report.findings if f.code != "portability"]
    return report


def run(body, *args, **settings):
    """Run a plain function as a kernel and return its report."""
    return launch(asc.jit(body), *args, **settings)


def codes(report):
    return [finding.code for finding in report.findings]


def gm(address):
    """Inside a kernel: an array argument as a global tensor."""
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def ub(dtype, address, count):
    """Inside a kernel: a tensor in UB."""
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, count)


def zeros(count, dtype=np.float32):
    return np.zeros(count, dtype)


def line_of(function, text):
    """The number of the one line of `function` that contains `text`."""
    lines, first = inspect.getsourcelines(function)
    (number,) = [first + i for i, line in enumerate(lines) if text in line]
    return number


def breaks(constraint):
    """Mark a test that returns the report of a kernel which breaks `constraint`."""
    BROKEN.add(constraint)

    def decorate(test):
        @functools.wraps(test)
        def checked(*args, **kwargs):
            findings = test(*args, **kwargs).findings
            statement = constraint.statement.replace("`", "")
            assert any(
                finding.code == constraint.code and statement in finding.message
                for finding in findings
            ), findings

        return checked

    return decorate
