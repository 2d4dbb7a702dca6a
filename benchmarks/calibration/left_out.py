"""For each series, the constants of a fit that did not see it. They are slow to find."""

import json
from collections.abc import Mapping
from pathlib import Path

from benchmarks.calibration.constants import Key

_FILE = Path(__file__).with_name("left_out.json")
_VERSION = 1


def _read() -> dict[str, dict[str, float]]:
    series: dict[str, dict[str, float]] = json.loads(_FILE.read_text("utf-8"))["series"]
    return series


def constants_without(series: str) -> dict[Key, float]:
    named = ((name.split(), value) for name, value in _read()[series].items())
    return {(architecture, name): value for (architecture, name), value in named}


def save(series: str, values: Mapping[Key, float]) -> None:
    rounded = {" ".join(key): float(f"{value:.3g}") for key, value in values.items()}
    content = {"version": _VERSION, "series": _read() | {series: rounded}}
    _FILE.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")
