"""The timings that Huawei published in the asc-devkit repository, at commit 82b89a15f, and two
from CATLASS.

`page` in published.csv is each row's path there. Times are microseconds unless the name says
otherwise. Pipe times are means over the cores, and `_max` is the slowest core's.
"""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    name: str
    figures: dict[str, float]
    """By msprof's column name, or `task_us` for the whole launch."""
    series: str
    """The page that publishes it: one sample with all its variants, on both architectures."""


def published_rows() -> dict[str, Row]:
    rows = {}
    with Path(__file__).with_name("published.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            pairs = [pair.split("=") for pair in row["pipe_times"].split(";") if pair]
            if row["task_us"]:
                pairs.insert(0, ["task_us", row["task_us"]])
            figures = {name: float(value) for name, value in pairs}
            rows[row["id"]] = Row(row["id"], figures, row["page"])
    return rows
