"""Prints a digest of each sample's result and reports, to show that a speed-up changed neither.

    python -m benchmarks.speed.digests > before.txt    # Then make the change, and:
    python -m benchmarks.speed.digests | diff before.txt -

Each sample also runs with some of its flags taken out, so that findings are compared too.
"""

import hashlib
import io
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import ascendkit
from ascendkit.hardware.units import Pipe
from ascendkit.machine.core import Core
from ascendkit.report.json_report import write_json
from examples.add.add import add
from examples.gemm.gemm import gemm
from examples.getrf.getrf import getrf
from examples.matmul_leakyrelu.matmul_leakyrelu import matmul_leakyrelu
from examples.trsm.trsm import trsm

_ROOT = str(Path(__file__).parents[2])


def _cases() -> dict[str, Callable[[], Any]]:
    a, b = np.random.default_rng(0).standard_normal((2, 600, 600), np.float32)
    halves = a.astype(np.float16), b.astype(np.float16)
    triangle = a[:200, :200] + 200 * np.eye(200, dtype=np.float32)
    return {
        "add": lambda: add(a.ravel()[3:], b.ravel()[3:], tile_length=1024),
        "gemm": lambda: gemm(*halves, bias=a[0]),
        "gemm int8": lambda: gemm(a.astype(np.int8), b.astype(np.int8), trans_a=True),
        "matmul_leakyrelu": lambda: matmul_leakyrelu(*halves, a[0]),
        "trsm": lambda: trsm(triangle, b[:200, :90]),
        "getrf": lambda: getrf(a[:100, :100])[0],
    }


@contextmanager
def _without_flags_to_loads() -> Iterator[None]:
    """Drop the flags for which MTE2 waits, so that loads overwrite what is still being read."""

    def sparing(method: Callable[..., None]) -> Callable[..., None]:
        def call(core: Core, pipe: Pipe, flag: Hashable, *rest: Any, **more: Any) -> None:
            if getattr(flag, "target", None) is not Pipe.MTE2:
                method(core, pipe, flag, *rest, **more)

        return call

    with patch.multiple(Core, set_flag=sparing(Core.set_flag), wait_flag=sparing(Core.wait_flag)):
        yield


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def main() -> None:
    for (name, run), part, racy in product(_cases().items(), ("910B3", "950PR"), (False, True)):
        with (
            _without_flags_to_loads() if racy else nullcontext(),
            redirect_stderr(io.StringIO()),
            ascendkit.Device(part, check="warn", profile=True) as device,
        ):
            result = run()
        reports = io.StringIO()
        write_json(device.launches, reports)
        print(
            f"{name}{' without flags' * racy} on {part}:",
            f"{sum(report.time_us for report in device.launches):.3f} us modelled,",
            f"{sum(len(report.findings) for report in device.launches)} findings,",
            f"result {_digest(result.tobytes())},",
            f"reports {_digest(reports.getvalue().replace(_ROOT, '').encode())}",
        )


if __name__ == "__main__":
    main()
