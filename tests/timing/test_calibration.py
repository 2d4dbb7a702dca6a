"""The rebuilt kernels do their jobs, and the docs show what today's model gives for them."""

from dataclasses import replace

import numpy as np
import pytest

import ascendkit
from benchmarks.calibration import fit, tables
from benchmarks.calibration.cases import all_cases
from benchmarks.calibration.constants import RANGES, present_values, speeds_with
from benchmarks.calibration.kernels.gemm import Gemm
from benchmarks.calibration.kernels.matmul_api import Matmul
from benchmarks.calibration.kernels.reads import ReadEverything, ReadOwnRows
from benchmarks.calibration.kernels.streaming import Add, Gelu, NdToNz
from benchmarks.calibration.measure import figures, record
from benchmarks.calibration.published import Row, published_rows
from benchmarks.calibration.results import Result, clear_pairs, evaluate
from benchmarks.calibration.samples import Sample
from tests.support import BOTH_ARCHITECTURES

CASES = {case.name: case for case in all_cases()}
SIZES = {
    "cores": 4,
    "shape": (256, 192, 512),
    "share": (64, 128),
    "base": (64, 64, 32),
    "steps": (4, 2),
    "passes": 2,
}


def run(design, part="910B1", check="warn"):
    random = np.random.default_rng(0)
    x, y, z = (random.integers(-1, 2, a.shape).astype(a.dtype) for a in design.arrays())
    with ascendkit.Device(part, check=check) as device:
        design.launch(x, y, z)
    assert not device.launches[0].errors
    return x.astype(float), y.astype(float), z, device.launches[0]


def gelu(x):
    with np.errstate(over="ignore"):
        return x / (1 + np.exp(-1.595769 * (x + 0.044715 * x**3)))


@pytest.mark.parametrize(
    "changes", [{}, {"buffers": 2, "staggered": True, "bypass": True}, {"unit": "scalar"}]
)
def test_add(changes):
    x, y, z, _ = run(Add(3, 7, 96, 128, columns=64, **changes))
    np.testing.assert_array_equal(z, x + y)


def test_gelu():
    x, _, z, _ = run(Gelu(6, size=32))
    np.testing.assert_allclose(z, gelu(x), rtol=1e-5)


def test_nd_to_nz():
    x, _, z, _ = run(NdToNz(16, 145, shift=256, size=1024), "950PR")
    np.testing.assert_array_equal(z.ravel(), x.reshape(1024, 64, 16).transpose(1, 0, 2).ravel())


@pytest.mark.parametrize("into", ["UB", "L1"])
def test_reads_cover_the_matrix(into):
    # Like the vendor's, these kernels overwrite their one buffer without a barrier.
    own = ReadOwnRows(4, into, (16, 64), (128, 256), passes=3, slices=2)
    everything = ReadEverything(4, into, (32, 64), (128, 256), bands=4, rotated=True)
    for design, times in ((own, 3), (everything, 4)):
        assert run(design, check="off")[3].bytes_moved == {f"GM->{into}": times * 128 * 256 * 2}


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_gemm(part):
    a, b, c, _ = run(Gemm(**SIZES), part)
    np.testing.assert_array_equal(c, a @ b.T)


@pytest.mark.parametrize(("part", "route"), [("910B1", "GM"), ("950PR", "UB")])
def test_gemm_with_gelu(part, route):
    one_tile_each = SIZES | {"shape": (128, 128, 256), "share": (64, 64), "passes": 1}
    a, b, c, _ = run(Gemm(**one_tile_each, wide_result=True, gelu_through=route), part)
    np.testing.assert_allclose(c, gelu(a @ b.T), rtol=1e-4, atol=1e-6)


def test_matmul_api():
    design = Matmul(**SIZES, depths=(8, 4), template="MDL with unit flag")
    a, b, c, _ = run(design)
    np.testing.assert_array_equal(c, a @ b.T)
    a, b, c, _ = run(replace(design, cores=2, mixed=True, template="Norm", transposed_b=False))
    np.testing.assert_array_equal(c, a @ b)


def sample_of(case):
    return Sample(case, published_rows()[case.name], record(case))


def test_scaling_down_changes_a_figure_little():
    case = CASES["add-2201-c1"]
    shorter = replace(case, design=replace(case.design, rows=64), scale=128)
    assert sample_of(shorter).modelled == pytest.approx(sample_of(case).modelled, 0.02, 0.5)


def test_the_start_of_a_row_shows_what_a_constant_does_to_the_whole():
    sample = sample_of(CASES["add-2201-c4"])
    values = present_values() | {("2201", "hbm_efficiency"): 0.6}
    error = np.log(sample.figures(values)["task_us"] / sample.row.figures["task_us"])
    assert error > 0.2
    assert sample.errors(values)[0] == pytest.approx(error, abs=0.02)


def test_a_series_that_is_left_out_has_no_say_in_the_fit():
    case = CASES["bank-2201-s1"]
    case = replace(case, design=replace(case.design, adds=20))
    stream, key = record(case), ("2201", "vector_latency")

    def made_with(latency, series):
        made = figures(stream, speeds_with("2201", present_values() | {key: latency}))
        row = Row(case.name, {"aiv_vec_time": made["aiv_vec_time"]}, series)
        return fit.Tangent.measure(Sample(case, row, stream))

    tangents = 9 * [made_with(15, "short"), made_with(45, "long")]
    without_long, without_short = (fit.fit_without(s, tangents) for s in ("long", "short"))
    assert (without_long[key], without_short[key]) == pytest.approx((15, 45), 0.05)
    # What no row determines goes to the middle of its range, and keeps nothing of today's value.
    assert without_long["2201", "hbm_latency"] == pytest.approx(600, 0.02)
    assert without_long["3510", "hbm_efficiency"] == pytest.approx(0.6**0.5)


def test_every_fitted_constant_is_physical():
    values = present_values()
    for (_, name), value in values.items():
        assert RANGES[name][0] <= value <= RANGES[name][1], name
    for architecture in ("2201", "3510"):
        assert values[architecture, "l2_latency"] < values[architecture, "hbm_latency"]


def test_no_job_spans_two_series():
    rows = published_rows()
    assert len({(c.job, rows[c.name].series) for c in CASES.values()}) == len(
        {c.job for c in CASES.values()}
    )


def test_pairs_are_judged_unfitted_within_a_job_and_beyond_a_tenth():
    def result(name, published, unfitted):
        return Result(CASES[name], "add", "task_us", published, published, unfitted)

    results = [
        *(result("add-2201-c3", 120, 95), result("add-2201-c4", 100, 100)),
        *(result("add-2201-c5", 105, 90), result("add-3510-c4", 500, 1)),
    ]
    assert [(p.faster.case.name, p.in_order) for p in clear_pairs(results)] == [
        ("add-2201-c4", False),
        ("add-2201-c5", True),
    ]


@pytest.mark.parametrize(
    "name", ["add-3510-c1", "copy-l1-2201-s6", "bank-2201-s5", "ibshare-ab-0", "catlass-tile-6"]
)
def test_the_docs_are_current(name):
    """If this fails, run `python -m benchmarks.calibration`."""
    page, case = tables.APPENDIX.read_text("utf-8"), CASES[name]
    assert " | ".join(tables.row_of(evaluate(case, published_rows()[name], record(case)))) in page
    assert tables.constants() in page
