"""The results as Markdown, and their places in the page on the model's accuracy."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from statistics import median

from ascendkit.hardware.constants import Constant
from ascendkit.hardware.speeds import SPEEDS_2201, SPEEDS_3510
from benchmarks.calibration.constants import RANGES, constants_of
from benchmarks.calibration.measure import TICKS
from benchmarks.calibration.results import Result, clear_pairs
from benchmarks.pages import markdown_table

PAGE = Path(__file__).parents[2] / "docs" / "programming_guide" / "model_accuracy.md"
APPENDIX = PAGE.parent / "appendix" / "calibration.md"
TOLERANCE = 0.25

_FIGURES = {
    "task_us": "",
    TICKS: " (the loop)",
    "aic_time": " (Cube core)",
    "aic_time_max": " (slowest Cube core)",
}


def _name_of(result: Result) -> str:
    """A series goes by its sample's folder, or else by the stem of its rows' names."""
    page = PurePosixPath(result.series)
    if page.name == "README.md":
        return f"`{page.parent.name}`"
    return f"`{result.case.name.rsplit('-', 1)[0]}`"


def headline(results: Sequence[Result]) -> str:
    errors = [abs(result.unfitted_error) for result in results]
    within = sum(error <= TOLERANCE for error in errors)
    return (
        f"With its own series left out of the fit, a row has a median error of "
        f"**{median(errors):.1%}**, and {within} of the {len(errors)} rows are within "
        f"{TOLERANCE:.0%}."
    )


def summary(results: Sequence[Result]) -> str:
    groups = {"**All**": list(results)}
    for result in results:
        groups.setdefault(_name_of(result), []).append(result)
    rows = []
    for name, group in groups.items():
        errors = [abs(result.unfitted_error) for result in group]
        within = sum(error <= TOLERANCE for error in errors)
        fitted = median(abs(result.error) for result in group)
        figures = f"{median(errors):.1%}", within, f"{max(errors):.1%}", f"{fitted:.1%}"
        rows.append((name, len(errors), *figures))
    heading = ("Left out", "Rows", "Median error", f"Within {TOLERANCE:.0%}", "Worst")
    return markdown_table((*heading, "Median once fitted"), "<>>>>>", rows)


def orders(results: Sequence[Result]) -> str:
    pairs = clear_pairs(results)
    wrong = [pair for pair in pairs if not pair.in_order]
    text = (
        f"Of the {len(pairs)} pairs of rows that do the same job and differ by more than 10%, "
        f"the model puts {len(pairs) - len(wrong)} in the published order."
    )
    rows = [
        (
            f"`{faster.case.name}`",
            f"`{slower.case.name}`",
            f"{slower.published_us / faster.published_us:.3f}",
            f"{slower.unfitted_us / faster.unfitted_us:.3f}",
        )
        for faster, slower in wrong
    ]
    heading = ("Faster", "Slower", "Published ratio", "Modelled ratio")
    return f"{text} The others:\n\n{markdown_table(heading, '<<>>', rows)}" if wrong else text


def row_of(result: Result) -> tuple[str, ...]:
    case = result.case
    return (
        f"`{case.name}`",
        case.about + _FIGURES[result.figure],
        f"1/{case.scale}" if case.scale > 1 else "",
        f"{result.published_us:,.1f}",
        f"{result.modelled_us:,.1f}",
        f"{result.error:+.1%}",
        f"{result.unfitted_error:+.1%}",
    )


def every_row(results: Sequence[Result]) -> str:
    heading = ("Row", "Kernel", "Scale", "Published µs", "Modelled µs", "Error", "Left out")
    return markdown_table(heading, "<<>>>>>", map(row_of, results))


def constants() -> str:
    def cell(constant: Constant) -> str:
        return f"{constant:g}, {constant.origin}"

    def limits(name: str) -> str:
        return "{:g} to {:g}".format(*RANGES[name]) if name in RANGES else ""

    newer = constants_of(SPEEDS_3510)
    rows = [
        (
            f"`{name}`",
            cell(constant),
            "as on 2201" if newer[name] is constant else cell(newer[name]),
            limits(name),
        )
        for name, constant in constants_of(SPEEDS_2201).items()
    ]
    return markdown_table(("Constant", "2201", "3510", "Range"), "<<<<", rows)
