"""Whether an instruction costs as much late in a long launch as in a short one."""

from statistics import median

from benchmarks.speed.problems import Add, Clock, Gemm, Problem, timed_sample
from benchmarks.speed.results import Table, seconds

_MOST = 12
_ROUNDS = 3
# Even the short launches are long enough that the fixed cost of a launch flatters nothing.
_PAIRS: dict[str, tuple[Problem, Problem]] = {
    "Add, tiles of 64": (Add(128_000, 64), Add(1_280_000, 64)),
    "GEMM, more rows": (Gemm(1280, 1024, 2048), Gemm(12800, 1024, 2048)),
}


def measure(clock: Clock) -> Table:
    table = Table(("Kernel", "Instructions", "Time", "Time for ten times as many"))
    for name, pair in _PAIRS.items():
        rounds = [[timed_sample(problem, clock) for problem in pair] for _ in range(_ROUNDS)]
        short, long = (median(time for time, _ in runs) for runs in zip(*rounds, strict=True))
        few, many = (instructions for _, instructions in rounds[0])
        growth = 10 * (long / many) / (short / few)
        table.add(
            name,
            f"{few:,} and {many:,}",
            f"{seconds(short)} and {seconds(long)}",
            f"{growth:.1f} times",
            target=f"at most {_MOST}",
            met=growth <= _MOST,
        )
    return table
