"""What every high-level API does with the scratch space that it is given, or takes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ascendkit import asc
from ascendkit.library import scratch
from ascendkit.library.calls import DESTINATION_APART
from ascendkit.library.normalisation.softmax import PYASC_PASSES_NO_SCRATCH
from ascendkit.library.reduction.reduce import reduce_sum
from tests.library.harness import NEW, report
from tests.support import breaks, codes, gm, line_of, run, zeros
from tests.vector.harness import Blank, in_ub, random


@breaks(scratch.ROOM_FOR_TEMPORARIES)
def test_less_scratch_than_the_host_function_asks_for():
    def body(z, x, temp):
        asc.adv.erf(z, x, 64, temp)

    assert not report(body, scratch=Blank(768, np.uint8)).findings
    assert not report(body, scratch=Blank(32, np.uint8), part=NEW).findings
    return report(body, scratch=Blank(736, np.uint8))


@breaks(scratch.ROOM_FOR_TEMPORARIES)
def test_a_series_needs_scratch_even_in_registers():
    return report(
        lambda z, x, temp: asc.adv.exp(z, x, 64, 5, temp), scratch=Blank(224, np.uint8), part=NEW
    )


@breaks(scratch.SCRATCH_APART)
def test_scratch_inside_the_source():
    return report(lambda z, x, _: asc.adv.sin(z, x, 4096, x[2048:].reinterpret_cast(asc.uint8)))


@breaks(scratch.STACK_HAS_PIPE)
def test_no_scratch_and_no_pipe_still_runs():
    x = random(64)
    found, (got, _) = in_ub(lambda z, x: asc.adv.tanh(z, x), x, x)
    assert_allclose(got, np.tanh(x), 1e-6)
    assert [finding.severity for finding in found.findings] == ["warning"]
    return found


@breaks(DESTINATION_APART)
def test_in_place():
    return report(lambda x, temp: asc.adv.tanh(x, x, 64, temp))


@breaks(PYASC_PASSES_NO_SCRATCH)
def test_softmax_with_scratch_from_python():
    def body(x, kept, temp):
        x.set_shape_info(asc.ShapeInfo([2, 8]))
        asc.adv.softmax(x, kept, kept[16:], x, asc.adv.SoftmaxTiling(), temp)

    return report(body)


def test_what_was_kept_in_the_scratch_space_is_lost():
    def body(z, x, kept):
        asc.adv.tanh(z, x, 64, kept.reinterpret_cast(asc.uint8))

    assert codes(in_ub(body, *[random(64)] * 3)[0]) == ["uninitialized-read"]


@pytest.mark.parametrize(
    "call",
    [
        lambda z, x, temp, reuse: asc.adv.sin(z, x, 256, temp, reuse),
        lambda z, x, temp, reuse: asc.adv.exp(z, x, 256, 8, temp, reuse),
        lambda z, x, temp, reuse: reduce_sum(z, x, (2, 128), 0, True, temp, reuse),
    ],
)
def test_a_source_that_may_be_reused_is_lost(call):
    assert not report(lambda z, x, temp: call(z, x, temp, False)).findings
    assert codes(report(lambda z, x, temp: call(z, x, temp, True))) == ["uninitialized-read"]


@breaks(scratch.SCRATCH_APART)
def test_several_temporaries_are_spread_over_all_of_the_scratch_tensor():
    def using(function):
        return report(lambda x, temp: function(temp[8192:].reinterpret_cast(x.dtype), x, 64, temp))

    assert not using(asc.adv.tanh).findings
    return using(asc.adv.erf)


@breaks(scratch.SCRATCH_APART)
def test_scratch_inside_the_later_results():
    return report(
        lambda z, x, _: reduce_sum(z, x, (16, 128), 0, True, z[8:].reinterpret_cast(asc.uint8))
    )


def piped(spare_bytes):
    def kernel(out):
        pipe, buffer, rest = asc.TPipe(), *(asc.TBuf(asc.TPosition.VECCALC) for _ in range(2))
        pipe.init_buffer(buffer, 512)
        pipe.init_buffer(rest, 192 * 1024 - 128 - 512 - spare_bytes)
        x = buffer.get(asc.float32)
        asc.duplicate(x, 0.5, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adv.erf(x[64:], x, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(out), x[64:], 64)

    return kernel


def test_without_a_tensor_the_ub_after_the_pipes_buffers_is_used():
    def errors(spare_bytes):
        findings = run(piped(spare_bytes), zeros(64)).findings
        return [finding.code for finding in findings if finding.severity == "error"]

    assert errors(768) == []
    assert errors(736)[0] == "capacity"


def test_a_copy_into_the_scratch_space_races_with_the_call():
    def kernel(source):
        x, z, temp = (
            asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, at, 64) for at in (0, 256, 512)
        )
        asc.duplicate(x, 0.5, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adv.tanh(z, x, 64, temp)
        asc.data_copy(temp, gm(source), 64)

    (finding,) = run(kernel, zeros(64)).findings
    assert "race" in finding.code


def test_a_fault_inside_is_reported_at_the_users_line():
    def body(z, x, temp):
        asc.adv.sin(z, x, 1000, temp)

    findings = report(body, zeros(512), zeros(1024)).findings
    assert "out-of-bounds" in {finding.code for finding in findings}
    assert {finding.line for finding in findings} == {line_of(body, "sin")}
