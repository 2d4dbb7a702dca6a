"""What makes a vector function faster on a device makes it faster in the model."""

import pytest

from ascendkit.hardware.registers import REGISTER_SPEEDS
from benchmarks.register_timing import cases
from tests.registers.harness import Functions, numbers

function = Functions("constexpr auto BLOCKS = DataCopyMode::DATA_BLOCK_COPY;")


def repeated(body, times=64):
    return function(f"LoadAlign(a, x); b = a; for (int i = 0; i < {times}; ++i) {{ {body} }}")


STORE_TO_LOAD = "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();"
EACH = "for (int i = 0; i < 512; i += 64) {{ LoadAlign(a, {} + i); {} StoreAlign(y + i, a, all); }}"
STEP = "Muls(a, a, 0.5f, all);"
CHAIN = "for (int k = 0; k < 400; ++k) {{ {} }}"
BANKS = "LoadAlign<T, BLOCKS>(b, x, {}, all);"
GATHER = """RegTensor<uint32_t> at; Arange((RegTensor<int32_t>&)at, 0); Muls(at, at, {}u, all);
    for (int i = 0; i < 64; ++i) Gather(a, x, at, all);"""

SLOWER_AND_FASTER = {
    "fusing": (
        function(STORE_TO_LOAD.join(EACH.format(source, STEP) for source in "xyyy")),
        function(EACH.format("x", 4 * STEP)),
    ),
    "unrolling": (
        repeated("LoadAlign(a, x);" + CHAIN.format("Sqrt(a, a, all);"), 8),
        repeated(
            "LoadAlign(a, x); LoadAlign(b, x);" + CHAIN.format("Sqrt(a, a, all); Sqrt(b, b, all);"),
            4,
        ),
    ),
    "fewer starts of a short loop": (
        repeated("for (int k = 0; k < 2; ++k) Add(r, a, b, all);"),
        repeated("Add(r, a, b, all); Add(r, a, b, all);"),
    ),
    "a stride off the banks' period": (repeated(BANKS.format(8)), repeated(BANKS.format(7))),
    "indices off the banks' period": (function(GATHER.format(8)), function(GATHER.format(1))),
}
INDEPENDENT = [repeated("Add(r, a, b, all);", times) for times in (100, 1100)]
DEPENDENT = [repeated("Add(a, a, b, all);", times) for times in (100, 1100)]
RELOAD = "LoadAlign(a, y); Neg(b, a, all); StoreAlign(y, b, all);"
RACING, WAITING = repeated(RELOAD), repeated(RELOAD + STORE_TO_LOAD)
CLOCK_MHZ = 1650


def cycles(run):
    _, report = run(numbers("float"))
    assert report.findings == []
    return report.pipes["AIV.V"].longest_us * CLOCK_MHZ


@pytest.mark.parametrize("name", SLOWER_AND_FASTER)
def test_a_tuning_step_shows_its_gain(name):
    slower, faster = map(cycles, SLOWER_AND_FASTER[name])
    assert slower > 1.5 * faster


@pytest.mark.parametrize(("runs", "each"), [(INDEPENDENT, 0.5), (DEPENDENT, 3)])
def test_two_sums_issue_in_a_cycle_and_a_dependent_one_waits(runs, each):
    few, many = map(cycles, runs)
    assert (many - few) / 1000 == pytest.approx(each, 0.01)


def test_a_load_without_its_barrier_does_not_wait():
    racing, waiting = (run()[1].pipes["AIV.V"].longest_us for run in (RACING, WAITING))
    assert waiting > 5 * racing


def test_a_run_without_values_takes_the_same_time():
    run = SLOWER_AND_FASTER["fusing"][0]
    assert run(timing_only=True)[1].time_us == run()[1].time_us


def test_the_constants_fit_the_timings_that_they_were_fitted_to():
    assert max(abs(case.modelled(REGISTER_SPEEDS) / case.measured - 1) for case in cases()) < 0.15
