"""Each solver's timeline under the serial schedule and the overlapped one."""

from collections.abc import Callable

import numpy as np

import ascendkit
from ascendkit import LaunchReport
from examples.getrf.getrf import getrf
from examples.trsm.trsm import trsm
from tools.figures.timeline import save_timeline


def both_schedules(
    part: str, operator: Callable[..., object], *operands: np.ndarray
) -> dict[str, LaunchReport]:
    with ascendkit.Device(part, check="off", profile=True) as device:
        for schedule in ("serial", "overlap"):
            operator(*operands, schedule=schedule)
    return dict(zip(["Serial", "Overlapped"], device.launches, strict=True))


def main() -> None:
    random = np.random.default_rng(0)
    b = random.standard_normal((1024, 64), np.float32)
    launches = both_schedules("950PR", trsm, np.eye(len(b), dtype=np.float32), b)
    save_timeline("trsm_schedules.svg", launches, ["AIC0", "AIV0"])
    launches = both_schedules("950PR", getrf, random.standard_normal((320, 8192), np.float32))
    save_timeline("getrf_schedules.svg", launches, ["AIC0", "AIV0", "AIV4", "AIV7"], (0, 170))
