"""Runs every rebuilt row, and rewrites the docs' tables and plot of the model's accuracy."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import track

from benchmarks.calibration import plot, tables
from benchmarks.calibration.cases import all_cases
from benchmarks.calibration.published import published_rows
from benchmarks.calibration.results import evaluate
from benchmarks.pages import replace_sections


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument(
        "--fitted-only",
        action="store_true",
        help="leave the held-out rows unseen and the docs unchanged, for work on the model",
    )
    parser.add_argument("--jobs", type=int, help="processes to use; by default one for each core")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep recorded streams")
    options = parser.parse_args()

    rows = published_rows()
    cases = [c for c in all_cases() if not (options.fitted_only and rows[c.name].held_out)]
    with ProcessPoolExecutor(options.jobs) as pool:
        run = partial(evaluate, cache=options.cache)
        running = pool.map(run, cases, [rows[case.name] for case in cases])
        results = list(track(running, "Modelling", len(cases), console=Console(stderr=True)))
    sections = {
        "rows": tables.every_row(results),
        "summary": tables.summary(results),
        "orders": tables.orders(results),
    }
    print(*sections.values(), sep="\n\n")
    if not options.fitted_only:
        replace_sections(tables.PAGE, {**sections, "constants": tables.constants()})
        plot.draw(results)


if __name__ == "__main__":
    main()
