"""Numbers that say where they came from."""

from typing import Literal

Origin = Literal["sourced", "fitted", "assumed"]


class Constant(float):
    """A constant of the cycle model."""

    origin: Origin
    basis: str
    """The publication that states it, or the reason for assuming it."""


def _marked(value: float, origin: Origin, basis: str) -> Constant:
    constant = Constant(value)
    constant.origin, constant.basis = origin, basis
    return constant


def sourced(value: float, source: str) -> Constant:
    """A figure that the vendor states."""
    return _marked(value, "sourced", source)


def fitted(value: float) -> Constant:
    """A figure that `python -m benchmarks.calibration.fit` chose."""
    return _marked(value, "fitted", "")


def assumed(value: float, reason: str) -> Constant:
    """A figure that nobody states and that the fitted timings do not determine."""
    return _marked(value, "assumed", reason)
