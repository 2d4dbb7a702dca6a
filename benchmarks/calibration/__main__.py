"""Replays every rebuilt row, and rewrites the docs' tables and plot."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.progress import track

from benchmarks.calibration import plot, tables
from benchmarks.calibration.cases import all_cases
from benchmarks.calibration.measure import record
from benchmarks.calibration.published import published_rows
from benchmarks.calibration.results import evaluate
from benchmarks.pages import replace_sections


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep recorded streams")
    cache, rows = parser.parse_args().cache, published_rows()
    cases = track(all_cases(), "Replaying", console=Console(stderr=True))
    results = [evaluate(case, rows[case.name], record(case, cache)) for case in cases]
    summary = {"headline": tables.headline(results), "orders": tables.orders(results)}
    summary["summary"] = tables.summary(results)
    appendix = {"rows": tables.every_row(results), "constants": tables.constants()}
    print(*appendix.values(), *summary.values(), sep="\n\n")
    replace_sections(tables.PAGE, summary)
    replace_sections(tables.APPENDIX, appendix)
    plot.draw(results)


if __name__ == "__main__":
    main()
