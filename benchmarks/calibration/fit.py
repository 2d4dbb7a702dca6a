"""Fits the constants marked `fitted` to the rows that are not held out.

    python -m benchmarks.calibration.fit 910B1 --cache build/streams --write

It starts from the present values and takes Gauss-Newton steps on the logarithms. A row's
headline figure has full weight. Its other figures, such as pipe times, have less, and a gross
miss in them counts for little, since the device's counters include stalls that ours do not.
"""

import argparse
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware import speeds as speeds_module
from ascendkit.hardware.constants import fitted
from ascendkit.hardware.parts import Part, find_part
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.speeds import Speeds, speeds_of
from ascendkit.timing.stream import Stream
from benchmarks.calibration.cases import Case, all_cases
from benchmarks.calibration.constants import constants_of
from benchmarks.calibration.measure import figures, record
from benchmarks.calibration.published import published_rows

Vector = NDArray[np.float64]

_PROBE = 0.1
_LONGEST_STEP = 0.5
_SECONDARY_WEIGHT = 0.3
_GROSS_MISS = 0.15
_INERTIA = 0.03
"""The error that changing a constant by a factor of e must save. It holds still the constants
that no row determines."""


@dataclass
class Sample:
    case: Case
    stream: Stream
    published: dict[str, float]

    def errors(self, speeds: Speeds) -> Vector:
        modelled = figures(self.case, self.stream, speeds)
        return np.log([modelled[name] / value for name, value in self.published.items()])

    @property
    def weights(self) -> list[float]:
        return [1.0] + [_SECONDARY_WEIGHT] * (len(self.published) - 1)

    def constants_used(self, speeds: Speeds) -> set[str]:
        used: set[str] = set()

        class Watched:
            def __getattr__(self, name: str) -> Any:
                used.add(name)
                return self if name == "routines" else getattr(speeds, name)

            def __getitem__(self, routine: Routine) -> float:
                used.add(routine.name)
                return speeds.routines[routine]

        figures(self.case, self.stream, cast(Speeds, Watched()))
        return used


def cases_to_fit(part: str | Part) -> list[Case]:
    rows, architecture = published_rows(), find_part(part).architecture
    return [
        case
        for case in all_cases()
        if not rows[case.name].held_out and find_part(case.part).architecture is architecture
    ]


def _sample(case: Case, cache: Path | None) -> Sample:
    stream = record(case, cache)
    modelled = figures(case, stream, speeds_of(stream.part))
    published = published_rows()[case.name].figures
    return Sample(case, stream, {name: published[name] for name in published if modelled.get(name)})


def _with(speeds: Speeds, values: dict[str, float]) -> Speeds:
    changes: dict[str, Any] = {name: fitted(value) for name, value in values.items()}
    routines = {r: changes.pop(r.name, cycles) for r, cycles in speeds.routines.items()}
    return replace(speeds, routines=routines, **changes)


def fit(speeds: Speeds, samples: list[Sample], steps: int, only: str = "") -> dict[str, float]:
    start = {
        name: constant
        for name, constant in constants_of(speeds).items()
        if constant.origin == "fitted" and re.search(only, name)
    }
    names, logs = list(start), np.log(list(start.values()))

    def at(shift: Vector) -> Speeds:
        return _with(speeds, dict(zip(names, np.exp(logs + shift).tolist(), strict=True)))

    # Replays are slow, so the slopes are measured once and serve for every step.
    blocks = []
    for sample in samples:
        here, used = sample.errors(speeds), sample.constants_used(speeds)
        slopes = [
            (sample.errors(at(probe)) - here) / _PROBE if name in used else 0 * here
            for name, probe in zip(names, _PROBE * np.eye(len(names)), strict=True)
        ]
        blocks.append(np.transpose(slopes))
    jacobian = np.vstack(blocks)
    weights = np.concatenate([sample.weights for sample in samples])

    shift = best = np.zeros(len(names))
    least, damping = np.inf, 1.0
    for _ in range(steps + 1):
        errors = np.concatenate([sample.errors(at(shift)) for sample in samples])
        excess = np.where(weights < 1, 1 + (errors / _GROSS_MISS) ** 2, 1)
        squares = np.where(weights < 1, _GROSS_MISS**2 * np.log(excess), errors**2)
        loss = weights**2 @ squares + _INERTIA**2 * (shift @ shift)
        print(f"loss {loss:.5f}", flush=True)
        if loss < least:
            least, best = loss, shift
            trust = weights / np.sqrt(excess)
            matrix = np.vstack([jacobian * trust[:, None], _INERTIA * np.eye(len(names))])
            wanted = -np.concatenate([errors * trust, _INERTIA * shift])
            step = np.linalg.lstsq(matrix, wanted, rcond=None)[0]
        else:
            damping /= 2
        shift = best + damping * step * min(1.0, _LONGEST_STEP / np.abs(step).max())
    return dict(zip(names, np.exp(logs + best).tolist(), strict=True))


def _write(architecture: str, values: dict[str, float]) -> None:
    path = Path(speeds_module.__file__)
    before, heading, rest = path.read_text("utf-8").partition(f"\nSPEEDS_{architecture} = ")
    for name, value in values.items():
        rounded = float(f"{value:.3g}")
        rest = re.sub(rf"(\b{name}(=|: )fitted\()[^)]*", rf"\g<1>{rounded:g}", rest, count=1)
    path.write_text(before + heading + rest, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit one architecture's constants.")
    parser.add_argument("part", type=find_part, help="any part of the architecture")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--only", default="", metavar="REGEX", help="fit just these constants")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep recorded streams")
    parser.add_argument("--write", action="store_true", help="update hardware/speeds.py")
    options = parser.parse_args()
    speeds = speeds_of(options.part)
    samples = [_sample(case, options.cache) for case in cases_to_fit(options.part)]
    values = fit(speeds, samples, options.steps, options.only)
    for name, value in values.items():
        print(f"{name:24}{constants_of(speeds)[name]:10.4g} -> {value:.4g}")
    if options.write:
        _write(options.part.architecture.name, values)


if __name__ == "__main__":
    main()
