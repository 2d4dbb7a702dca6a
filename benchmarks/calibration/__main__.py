"""Refits the model without each series in turn, and rewrites the docs' tables and plot."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.progress import track

from benchmarks.calibration import plot, tables
from benchmarks.calibration.fit import fit_without, measure_rows
from benchmarks.calibration.results import evaluate
from benchmarks.pages import replace_sections


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep recorded streams")
    tangents = measure_rows(parser.parse_args().cache)
    samples = [tangent.sample for tangent in tangents]
    every_series = list(dict.fromkeys(sample.row.series for sample in samples))
    fitting = track(every_series, "Leaving each series out", console=Console(stderr=True))
    constants = {series: fit_without(series, tangents) for series in fitting}
    results = [evaluate(sample, constants[sample.row.series]) for sample in samples]
    sections = {
        "rows": tables.every_row(results),
        "constants": tables.constants(),
        "summary": tables.summary(results),
        "orders": tables.orders(results),
    }
    print(*sections.values(), sep="\n\n")
    replace_sections(tables.PAGE, sections)
    plot.draw(results)


if __name__ == "__main__":
    main()
