"""Each flag pair, barrier and queue step of each sample is removed in turn.

To cover a sample, add to CASES the smallest calls that reach all its steps and go round each loop
often enough to use a buffer again. `pytest -s` prints the verdict on every step. "Redundant"
holds for the cases here: a step may be needed only at larger sizes.
"""

import importlib
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ascendkit
from ascendkit import asc, sparse
from ascendkit.tiling import plan_matmul
from ascendkit.tiling.solvers import RESIDENT_ROWS
from tests.check.mutation import mutate
from tests.support import gm, ub, zeros

EXAMPLES = Path(__file__).parents[2] / "examples"
A2, A5 = "910B3", "950PR"


def values(*shape, dtype=np.float32):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(dtype)


def halves(*shape):
    return values(*shape, dtype=np.float16)


def dominant(order):
    return values(order, order) + order * np.eye(order, dtype=np.float32)


def tiled_gemm(sample, a, b, trans_a=False):
    sizes = {"cores": 1, "tile_m": 32, "tile_n": 16, "tile_k": 16, "chunk_k": 32}
    part = ascendkit.current_device().part
    plan = plan_matmul(len(a), b.shape[1], len(b), a.dtype, part, bias=True, **sizes)
    sample.gemm(a.T if trans_a else a, b, trans_a=trans_a, bias=values(b.shape[1]), plan=plan)


def fused_product(sample, run_ahead):
    operands = halves(96, 16), halves(16, 16), values(16)
    return sample.matmul_leakyrelu(*operands, run_ahead=run_ahead, cores=1, tile=(48, 16))


def whole_l0c_gemm(sample):
    plan = plan_matmul(384, 256, 16, np.float16, A2, cores=1, tile_m=128, tile_n=256)
    sample.gemm(halves(384, 16), halves(16, 256), plan=plan)


def sparse_product(sample, dtype, m, n, k):
    b = sparse.prune(4 * values(k, n)).astype(dtype)
    sample.spmm((4 * values(m, k)).astype(dtype), b, layout="swizzled", cores=1)


def normalised(sample, rows, width, dtype):
    x = values(rows, width, dtype=dtype)
    sample.add_and_normalise(x, x[0], x, cores=1)


def attended(sample, look_ahead):
    sample.attention(*halves(3, 1, 200, 64), causal=True, look_ahead=look_ahead, cores=1)


# For each sample's module, the parts to run on and a function of that module.
CASES = {
    "add": [
        (A2, lambda sample: sample.add(values(640), values(640), cores=2, tile_length=64)),
    ],
    "gemm": [
        (A2, partial(tiled_gemm, a=halves(96, 96), b=halves(96, 32))),
        (A2, partial(tiled_gemm, a=values(48, 56), b=values(56, 32), trans_a=True)),
        (A2, partial(tiled_gemm, a=halves(96, 16), b=halves(16, 32))),
        (A2, whole_l0c_gemm),
        (A5, partial(tiled_gemm, a=halves(96, 96), b=halves(96, 32))),
    ],
    "trsm": [
        (A2, lambda sample: sample.trsm(dominant(264), values(264, 8), alpha=2.0)),
        (A5, lambda sample: sample.trsm(dominant(200), values(8, 200), side="right")),
    ],
    "getrf": [
        (A2, lambda sample: sample.getrf(values(18, 80), schedule="serial")),
        (A2, lambda sample: sample.getrf(values(RESIDENT_ROWS + 16, 10))),
        (A5, lambda sample: sample.getrf(values(82, 200))),
    ],
    "matmul_leakyrelu": [
        (part, partial(fused_product, run_ahead=ahead)) for part, ahead in ((A2, True), (A5, False))
    ],
    "spmm": [
        (A2, partial(sparse_product, dtype=np.int8, m=16, n=80, k=1100)),
        (A2, partial(sparse_product, dtype=np.float32, m=16, n=16, k=390)),
        (A5, partial(sparse_product, dtype=np.float16, m=16, n=390, k=16)),
    ],
    "matmul_ibshare": [
        (A2, lambda sample: sample.matmul_ibshare(halves(32, 32), halves(32, 64), share=False)),
    ],
    "add_cpp": [
        (A2, lambda sample: sample.add(*values(2, 320, dtype=bfloat16), cores=1, tile_length=64)),
    ],
    "matmul_ibshare_cpp": [
        (A2, lambda sample: sample.matmul_ibshare(halves(32, 32), halves(32, 64), share=False)),
    ],
    "rms_norm": [
        (A2, partial(normalised, rows=5, width=2032, dtype=np.float16)),
        (A2, partial(normalised, rows=2, width=8300, dtype=bfloat16)),
    ],
    "attention": [(A2, partial(attended, look_ahead=1))],
}


@pytest.mark.parametrize("name", CASES)
def test_every_removal_is_reported_or_redundant(name, monkeypatch):
    (module,) = EXAMPLES.rglob(f"{name}.py")
    monkeypatch.syspath_prepend(module.parent)
    sample = importlib.import_module(name)
    verdicts = mutate([(partial(case, sample), part) for part, case in CASES[name]])
    counts = Counter(verdicts.values())
    print(name, dict(counts), *(f"{v:>13}  {step}" for step, v in verdicts.items()), sep="\n")
    assert [step for step, verdict in verdicts.items() if verdict == "MISSED"] == []
    assert counts["redundant"] <= len(verdicts) * 2 / 3, (
        "the cases are too small to need their steps"
    )


@asc.jit
def copy_with_a_spare_barrier(x, y):
    tile = ub(asc.float32, 0, 64)
    asc.data_copy(tile, gm(x), 64)
    asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
    asc.set_flag(asc.HardEvent.MTE2_MTE3, 0)
    asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)
    asc.data_copy(gm(y), tile, 64)


def verdicts_on_the_copy():
    verdicts = mutate([(lambda: copy_with_a_spare_barrier[1](zeros(64), zeros(64)), A2)])
    return {step.partition("(")[0]: verdict for step, verdict in verdicts.items()}


def test_tells_a_needed_step_from_a_spare_one():
    assert verdicts_on_the_copy() == {"pipe_barrier": "redundant", "set_flag": "race"}


def test_catches_a_checker_that_misses_races(monkeypatch):
    monkeypatch.setattr("ascendkit.check.races.RaceLog.add", lambda *_: None)
    assert verdicts_on_the_copy() == {"pipe_barrier": "redundant", "set_flag": "MISSED"}
