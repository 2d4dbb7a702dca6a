"""What a newcomer gets wrong, and what the kit then says."""

import traceback

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.asc.runtime.config import KernelType
from ascendkit.isa.copies import padded as padded_copies
from ascendkit.isa.memory import allocation
from ascendkit.isa.sync import cross_core
from tests.support import breaks, codes, gm, run, ub, zeros

AT = asc.TPosition
HALF_PADDING = asc.DataCopyPadExtParams(asc.float16)


def failure(mistake, cores=1):
    def kernel(x, n):
        mistake(ub(asc.float32, 0, 64), x, n)

    with pytest.raises((AttributeError, TypeError, ValueError, ZeroDivisionError)) as raised:
        run(kernel, zeros(64), 8, cores=cores)
    return raised.value


MISTAKES = [
    (lambda t, x, n: asc.exp(t, t, 2.5), "exp: count must be an integer, not 2.5"),
    (lambda t, x, n: asc.adds(t, t, 1.5, 2.5), "adds: count must be an integer, not 2.5"),
    (lambda t, x, n: asc.adv.tanh(t, t, "a"), "adv.tanh: count must be an integer"),
    (lambda t, x, n: asc.adv.tanh(t, t, cuont=8), "api/adv/math.md for adv.tanh(dst, src,"),
    (lambda t, x, n: asc.exp(t, t, n=8), "api/vector/exp.md for exp(dst, src, [count],"),
    (lambda t, x, n: asc.add(t, t, n, 8), "such as asc.adds"),
    (lambda t, x, n: asc.data_copy(t, t, cnt=8), "unexpected keyword argument 'cnt'"),
    (lambda t, x, n: asc.data_copy(t, x, 8), "x_gm.set_global_buffer(x + offset)"),
    (lambda t, x, n: asc.data_copy(t, gm(x), asc.DataCopyExtParams()), "is for data_copy_pad"),
    (
        lambda t, x, n: asc.data_copy(t, gm(x), asc.DataCopyParams(1, n.cast(asc.float32))),
        "data_copy: block_len must be an integer, not the run-time float32 8.0",
    ),
    (lambda t, x, n: asc.duplicate(t, None, 8), "must be a number, not NoneType"),
    (lambda t, x, n: t.set_value(0, "1"), "must be a number, not str"),
    (lambda t, x, n: t.set_value(1.0, 0), "set_value: index must be an integer, not 1.0"),
    (lambda t, x, n: t[0.5:], "the offset must be an integer, not 0.5"),
    (lambda t, x, n: asc.range(asc.get_block_idx, 4), "a function that was not called"),
    (lambda t, x, n: asc.range(0, 8, 0), "argument 3 is 0"),
    (lambda t, x, n: t * 2, "A tensor has no operators"),
    (lambda t, x, n: t[0] == 0, "x.get_value(i)"),
    (lambda t, x, n: n != t[0], "x.get_value(i)"),
    (lambda t, x, n: x.shape, "A kernel sees no shapes"),
    (lambda t, x, n: np.sqrt(n), "no mathematical functions"),
    (lambda t, x, n: 1 // (n - 8), "undefined on the device"),
    (lambda t, x, n: n.cast(int), "a data type such as asc.float32"),
    (lambda t, x, n: t.reinterpret_cast(np.int32), "a data type such as asc.float32"),
    (lambda t, x, n: asc.LocalTensor(np.dtype("f4"), AT.VECIN), "a data type such as asc.float32"),
    (lambda t, x, n: asc.TQue(1, AT.VECIN), "pos must be an asc.TPosition, not 1"),
    (lambda t, x, n: asc.TPipe().init_buffer(asc.TQue(), 256), "init_buffer(que, buffers, bytes)"),
    (lambda t, x, n: asc.TPipe().init_buffer(asc.TBuf(), 1, 256), "init_buffer(buf, bytes)"),
    (lambda t, x, n: asc.DataCopy, "did you mean asc.data_copy?"),
    (lambda t, x, n: asc.tanh, "did you mean asc.adv.tanh?"),
    (lambda t, x, n: asc.PIPE_V, "did you mean asc.PipeID.PIPE_V?"),
    (lambda t, x, n: asc.log, "use asc.ln"),
    (lambda t, x, n: asc.TQue().EnQue, "did you mean enque?"),
    (lambda t, x, n: asc.RoundMode.NONE, "asc.RoundMode has no member NONE; did you mean CAST_"),
]


@pytest.mark.parametrize(("mistake", "explanation"), MISTAKES)
def test_a_mistake_is_explained_at_the_users_line(mistake, explanation):
    error = failure(mistake)
    assert explanation in "".join(traceback.format_exception_only(error))
    frames = traceback.extract_tb(error.__traceback__)
    assert frames[-1].name == "<lambda>"
    assert all("tests" in frame.filename for frame in frames)


def test_the_core_is_named_and_our_frames_can_be_shown(monkeypatch):
    monkeypatch.setenv("ASCENDKIT_FULL_TRACEBACK", "1")
    error = failure(lambda t, x, n: n // (asc.get_block_idx() - 2), cores=4)
    assert error.__notes__ == ["This happened on AIV2."]
    assert traceback.extract_tb(error.__traceback__)[-1].filename.endswith("values.py")


def test_subpackages_are_attributes():
    assert ascendkit.__getattr__("tiling").__name__ == "ascendkit.tiling"
    with pytest.raises(AttributeError, match="from ascendkit import asc"):
        ascendkit.jit  # noqa: B018


def test_printing_a_tensor_shows_its_elements_and_hides_no_race(capsys):
    def kernel(x):
        tile = ub(asc.int32, 0, 16)
        asc.data_copy(tile, gm(x), 8)
        print(tile[6:], gm(x)[6:])
        asc.data_copy(gm(x)[8:], tile, 8)

    assert codes(run(kernel, np.arange(16, dtype=np.int32))) == ["race"]
    assert "24 bytes: [6, 7, -1, -1, -1, -1, -1, -1, ...])" in capsys.readouterr().out


def test_a_broadcast_array_takes_no_result():
    rows = np.lib.stride_tricks.as_strided(zeros(8), (4, 8), (0, 4))
    (finding,) = run(lambda y: gm(y).set_value(0, 1.0), rows).findings
    assert "read-only" in finding.message
    assert not rows.any()


def test_a_finding_points_to_the_error_that_may_cause_it():
    def kernel(x):
        tile = ub(asc.float16, 0, 64)
        asc.data_copy(tile, gm(x), 64)
        tile.get_value(0)

    cause, effect = run(kernel, zeros(64)).findings
    assert effect.fix.startswith(f"fix the constraint error on line {cause.line} first")


@pytest.mark.parametrize(("buffers", "length"), [(2, 1 << 18), (256, 2)])
def test_one_overflow_is_one_finding(buffers, length):
    def kernel():
        pipe = asc.TPipe()
        pipe.init_buffer(asc.TQue(), buffers, length)
        pipe.init_buffer(asc.TBuf(), 32)

    assert codes(run(kernel)) == ["capacity"]


@pytest.mark.parametrize("fixed_first", [True, False])
@breaks(allocation.OUTSIDE_THE_PIPE)
def test_a_fixed_address_inside_the_pipes_memory(fixed_first):
    def kernel(address):
        steps = [lambda: asc.TPipe().init_buffer(asc.TBuf(), 256), lambda: ub(asc.int8, address, 8)]
        for step in steps[::-1] if fixed_first else steps:
            step()

    assert run(kernel, 256).findings == []
    return run(kernel, 224)


@pytest.mark.parametrize(
    "signal", [asc.sync_all, lambda: asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_V)]
)
@breaks(cross_core.MIXED_TYPE)
def test_signals_need_a_mixed_kernel_type(signal):
    mixed = run(lambda: signal(), portability=True, kernel_type=KernelType.MIX_AIV_1_0)
    assert "portability" not in codes(mixed)
    return run(lambda: signal(), portability=True)


@pytest.mark.parametrize(
    "copy",
    [
        lambda t, g: asc.data_copy_pad(t, g, asc.DataCopyExtParams(1, 4)),
        lambda t, g: asc.data_copy_pad(t, g, asc.DataCopyExtParams(1, 4), HALF_PADDING),
        lambda t, g: asc.data_copy_pad(t, g, asc.DataCopyExtParams(1, 4), asc.DataCopyPadParams()),
        lambda t, g: asc.data_copy_pad(
            t, g, asc.DataCopyParams(1, 4), asc.DataCopyPadExtParams(asc.float32)
        ),
        lambda t, g: asc.data_copy_pad(g, t, asc.DataCopyParams(1, 4), asc.DataCopyPadParams()),
    ],
)
@breaks(padded_copies.PADDING_FORM)
def test_padding_of_the_wrong_form(copy):
    return run(lambda x: copy(ub(asc.float32, 0, 8), gm(x)), zeros(8))


@breaks(padded_copies.WIDE_PADDING)
def test_a_64_bit_type_pads_only_with_zero():
    def kernel(x):
        padding = asc.DataCopyPadExtParams(asc.int64, True, 0, 3, 7)
        asc.data_copy_pad(ub(asc.int64, 0, 4), gm(x), asc.DataCopyExtParams(1, 8), padding)

    return run(kernel, zeros(1, np.int64))


@breaks(padded_copies.SIGNED_SRC_GAP)
def test_3510_loads_overlapping_rows_with_a_negative_gap():
    def kernel(x, y, gap):
        tile, rows = ub(asc.float32, 0, 24), asc.DataCopyExtParams(3, 32, gap)
        asc.data_copy_pad(tile, gm(x), rows, asc.DataCopyPadExtParams(asc.float32))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(y), tile, 24)

    x, y = np.arange(16, dtype=np.float32), zeros(24)
    for gap, step in ((-32, 0), (-24, 2)):
        assert run(kernel, x, y, gap, part="950PR").findings == []
        assert y.tolist() == [row * step + i for row in range(3) for i in range(8)]
    assert codes(run(kernel, x, y, -32))[0] == "constraint"
    return run(kernel, x, y, -36, part="950PR")


def test_a_race_names_the_forgotten_wait_and_the_overlapping_tensor():
    def kernel(x):
        loaded = asc.LocalTensor(asc.float32, AT.VECIN, 0, 64)
        scratch = asc.LocalTensor(asc.float32, AT.VECCALC, 64, 64)
        asc.data_copy(loaded, gm(x), 64)
        asc.set_flag(asc.HardEvent.MTE2_V, 3)
        asc.duplicate(scratch, 0.0, 64)
        asc.wait_flag(asc.HardEvent.MTE2_V, 3)

    (race,) = run(kernel, zeros(64)).findings
    assert "The same bytes belong to tensor loaded" in race.message
    assert race.fix.startswith(
        f"put asc.wait_flag(asc.HardEvent.MTE2_V, 3) before line {race.line}"
    )
