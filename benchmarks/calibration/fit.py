"""Fits the constants marked `fitted` to the published rows.

    python -m benchmarks.calibration.fit --cache build/streams --write
    python -m benchmarks.calibration.fit --cache build/streams --leave-out

It takes Gauss-Newton steps on the logarithms, inside each constant's range. A row's headline
figure has full weight. Its other figures, such as pipe times, have less, since the device's
counters include stalls that ours do not. A gross miss counts for less than its square.
"""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track
from scipy.optimize import lsq_linear

from ascendkit.hardware import speeds as speeds_module
from benchmarks.calibration import left_out
from benchmarks.calibration.cases import all_cases
from benchmarks.calibration.constants import RANGES, Key, present_values
from benchmarks.calibration.measure import record
from benchmarks.calibration.published import published_rows
from benchmarks.calibration.samples import Sample, Vector

KEYS = list(present_values())
_LOW, _HIGH = np.log([RANGES[name] for _, name in KEYS]).T
_MIDDLE = (_LOW + _HIGH) / 2
_PULL = 0.03 / (_HIGH - _MIDDLE)
"""A constant at the end of its range costs as much as a row that is 3% out."""
_PROBE = 0.08
_NEGLIGIBLE = 0.02
"""A row is not replayed until one of its constants has changed by this much."""
_LINEAR = 0.3
"""Nor after a step of up to this, if its slopes say that the step has a negligible effect."""
_SECONDARY_WEIGHT = 0.2
_GROSS_MISS = 0.15


def _values(logs: Vector) -> dict[Key, float]:
    return dict(zip(KEYS, np.exp(logs).tolist(), strict=True))


def _present() -> Vector:
    return np.log(list(present_values().values()))


@dataclass(frozen=True)
class Tangent:
    """A sample's errors at one point, and their slopes there."""

    sample: Sample
    point: Vector
    errors: Vector
    slopes: Vector

    @classmethod
    def measure(cls, sample: Sample) -> "Tangent":
        point = _present()
        errors = sample.errors(_values(point))
        slopes = np.zeros((errors.size, len(KEYS)))
        for place, key in enumerate(KEYS):
            if key in sample.used:
                probe = np.zeros(len(KEYS))
                probe[place] = _PROBE if point[place] < _MIDDLE[place] else -_PROBE
                slopes[:, place] = (sample.errors(_values(point + probe)) - errors) / probe[place]
        return cls(sample, point, errors, slopes)

    @property
    def weights(self) -> Vector:
        return np.array([1.0] + [_SECONDARY_WEIGHT] * (self.errors.size - 1))

    def at(self, point: Vector) -> Vector:
        return self.errors + self.slopes @ (point - self.point)

    def moved_to(self, point: Vector) -> "Tangent":
        """Replay at `point`, and correct the slopes by the surprise (Broyden's update)."""
        step = (point - self.point) * [key in self.sample.used for key in KEYS]
        longest, effect = np.abs(step).max(), np.abs(self.slopes[0]) @ np.abs(step)
        if longest < _NEGLIGIBLE or (longest < _LINEAR and effect < _NEGLIGIBLE):
            return self
        errors = self.sample.errors(_values(point))
        # The constants that matter already take most of the blame.
        blame = step * (np.abs(self.slopes) + 0.02)
        surprise = (errors - self.at(point)) / (blame @ step)
        return Tangent(self.sample, point, errors, self.slopes + surprise[:, None] * blame)


def _loss(tangents: Sequence[Tangent], point: Vector) -> float:
    misses = sum(t.weights**2 @ np.log1p((t.at(point) / _GROSS_MISS) ** 2) for t in tangents)
    return float(_GROSS_MISS**2 * misses + np.sum((_PULL * (point - _MIDDLE)) ** 2))


def _step(tangents: Sequence[Tangent], point: Vector, reach: float) -> Vector:
    """The best point within `reach`, if the tangents held that far."""
    slopes = np.vstack([t.slopes for t in tangents])
    errors = np.concatenate([t.at(point) for t in tangents])
    weights = np.concatenate([t.weights for t in tangents])
    bounds = np.maximum(_LOW - point, -reach), np.minimum(_HIGH - point, reach)
    step = np.zeros(len(KEYS))
    for _ in range(4):
        trust = weights / np.hypot(1, (errors + slopes @ step) / _GROSS_MISS)
        matrix = np.vstack([slopes * trust[:, None], np.diag(_PULL)])
        wanted = np.concatenate([-errors * trust, _PULL * (_MIDDLE - point)])
        step = lsq_linear(matrix, wanted, bounds, method="bvls").x
    return point + step


def fit(tangents: Sequence[Tangent], best: Vector, steps: int) -> dict[Key, float]:
    """The constants that suit these rows best, sought from `best`."""
    tangents, reach = [tangent.moved_to(best) for tangent in tangents], 0.5
    least = _loss(tangents, best)
    for _ in range(steps):
        point = _step(tangents, best, reach)
        if np.abs(point - best).max() < _NEGLIGIBLE:
            break
        moved = [tangent.moved_to(point) for tangent in tangents]
        if (loss := _loss(moved, point)) < least:
            best, least, tangents = point, loss, moved
        else:
            pairs = zip(tangents, moved, strict=True)
            tangents = [
                Tangent(old.sample, old.point, old.errors, new.slopes) for old, new in pairs
            ]
            reach *= 0.6
    return _values(best)


def fit_without(series: str, tangents: Sequence[Tangent]) -> dict[Key, float]:
    """The constants that the other series lead to.

    The first step has no limit and is always taken, so that the search cannot stay by today's
    constants, which have seen the series.
    """
    others = [tangent for tangent in tangents if tangent.sample.row.series != series]
    return fit(others, _step(others, _present(), reach=np.inf), steps=5)


def measure_rows(cache: Path | None) -> list[Tangent]:
    rows = published_rows()
    cases = track(all_cases(), "Measuring slopes", console=Console(stderr=True))
    return [Tangent.measure(Sample(case, rows[case.name], record(case, cache))) for case in cases]


def _write(values: dict[Key, float]) -> None:
    path = Path(speeds_module.__file__)
    text = path.read_text("utf-8")
    for (architecture, name), value in values.items():
        before, heading, rest = text.partition(f"\nSPEEDS_{architecture} = ")
        rounded = float(f"{value:.3g}")
        rest = re.sub(rf"(\b{name}(=|: )fitted\()[^)]*", rf"\g<1>{rounded:g}", rest, count=1)
        text = before + heading + rest
    path.write_text(text, "utf-8")


def _leave_each_out(tangents: Sequence[Tangent]) -> None:
    every_series = list(dict.fromkeys(tangent.sample.row.series for tangent in tangents))
    for series in track(every_series, "Leaving each series out", console=Console(stderr=True)):
        left_out.save(series, fit_without(series, tangents))


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the constants of both architectures.")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep recorded streams")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--write", action="store_true", help="update hardware/speeds.py")
    output.add_argument(
        "--leave-out", action="store_true", help="fit without each series, into left_out.json"
    )
    options = parser.parse_args()
    if options.leave_out:
        _leave_each_out(measure_rows(options.cache))
        return
    values = fit(measure_rows(options.cache), _present(), options.steps)
    for key, before in present_values().items():
        print(f"{key[0]} {key[1]:24}{before:10.4g} -> {values[key]:.4g}")
    if options.write:
        _write(values)


if __name__ == "__main__":
    main()
