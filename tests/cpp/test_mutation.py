"""The mutation test on C++ kernels. `tests/check/test_mutation.py` has the samples."""

import pytest

from tests.check.mutation import mutate
from tests.cpp.support import HELPERS, kernels
from tests.support import zeros

LIB = kernels(
    HELPERS
    + r"""
template <HardEvent event> __aicore__ inline void Order() {
    SetFlag<event>(0);
    WaitFlag<event>(0);
}

KERNEL flags(GM_ADDR x, GM_ADDR y) {
    auto tile = Ub(0, 64);
    for (int at = 0; at < 128; at += 64) {
        DataCopy(tile, Gm(x)[at], 64);
        PipeBarrier<PIPE_MTE2>();  // spare
        Order<HardEvent::MTE2_V>();
        Abs(tile, tile, 64);
        Order<HardEvent::V_MTE3>();
        DataCopy(Gm(y)[at], tile, 64);
        Order<HardEvent::MTE3_MTE2>();
    }
}

KERNEL queues(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 2, 256);
    pipe.InitBuffer(out, 2, 256);
    for (int at = 0; at < 320; at += 64) {
        auto tile = in.AllocTensor<float>();
        DataCopy(tile, Gm(x)[at], 64);
        in.EnQue(tile);
        tile = in.DeQue<float>();
        auto result = out.AllocTensor<float>();
        Abs(result, tile, 64);
        in.FreeTensor(tile);
        out.EnQue(result);
        result = out.DeQue<float>();
        DataCopy(Gm(y)[at], result, 64);
        out.FreeTensor(result);
    }
}

extern "C" __global__ __mix__(0, 1) void swaps(GM_ADDR x, GM_ADDR y) {
    auto tile = Ub(0, 64);
    Duplicate(tile, 1.0f, 64);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(x)[64 * GetBlockIdx()], tile, 64);
    SyncAll();
    DataCopy(Ub(256, 64), Gm(x)[64 - 64 * GetBlockIdx()], 64);
}
"""
)


def verdicts_on(name, blocks=1):
    return mutate([(lambda: LIB.kernel(name)[blocks](zeros(320), zeros(320)), "910B3")])


@pytest.mark.parametrize(("name", "blocks", "steps"), [("queues", 1, 12), ("swaps", 2, 2)])
def test_every_removal_is_reported(name, blocks, steps):
    verdicts = verdicts_on(name, blocks)
    assert len(verdicts) == steps
    assert set(verdicts.values()) <= {"race", "queue-misuse", "deadlock"}, verdicts


def test_a_helper_gives_a_step_for_each_caller_and_a_spare_one_is_told_apart():
    verdicts = verdicts_on("flags")
    spare = f"pipe_barrier() at kernels.asc:{LIB.line_of('// spare')}"
    assert verdicts.pop(spare) == "redundant"
    assert list(verdicts.values()) == ["race"] * 3


def test_catches_a_checker_that_misses_races(monkeypatch):
    monkeypatch.setattr("ascendkit.check.races.RaceLog.add", lambda *_: None)
    assert list(verdicts_on("flags").values()).count("MISSED") == 3
