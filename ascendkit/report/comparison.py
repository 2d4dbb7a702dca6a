"""Sets the launches of two reports side by side."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

from ascendkit.report.json_report import read_json
from ascendkit.report.launch import LaunchReport
from ascendkit.report.summary import describe_cores, total_us
from ascendkit.report.text import microseconds, printable, size, table

Row = tuple[str, str, str, str]
Reports = LaunchReport | Sequence[LaunchReport] | str | PathLike[str]

_ABSENT = "-"


def compare(before: Reports, after: Reports) -> str:
    """Set two runs side by side, as text.

    Each is a launch's report, a list of them, a JSON report's path or a profile's folder.
    """
    return _side_by_side(_launches(before), _launches(after))


def _launches(reports: Reports) -> list[LaunchReport]:
    if isinstance(reports, str | PathLike):
        return read_json(Path(reports))
    launches: list[Any] = list(reports) if isinstance(reports, Sequence) else [reports]
    for launch in launches:
        if not isinstance(launch, LaunchReport):
            raise TypeError(f"compare takes launch reports or paths, not {type(launch).__name__}")
    return launches


def _side_by_side(before: list[LaunchReport], after: list[LaunchReport]) -> str:
    """Launches are paired by kernel name and then in order, so a renamed kernel pairs up too."""
    sections = [_compare_launch(*pair) for pair in _pairs(before, after)]
    if len(sections) != 1:
        rows = [
            _figure("launches", len(before), len(after), str),
            _figure("modelled time", total_us(before), total_us(after), microseconds),
        ]
        sections.append(_section("all launches", rows))
    if all(report.completed for report in before + after):
        verdict = _verdict(total_us(before), total_us(after))
    else:
        verdict = "A launch did not complete, so the times cannot be compared."
    return "\n\n".join([*sections, verdict])


def _pairs(
    before: list[LaunchReport], after: list[LaunchReport]
) -> list[tuple[LaunchReport | None, LaunchReport | None]]:
    pairs: list[tuple[LaunchReport | None, LaunchReport | None]] = []
    unmatched, spare = [], list(after)
    for old in before:
        index = next((n for n, new in enumerate(spare) if new.kernel == old.kernel), None)
        if index is None:
            unmatched.append(old)
        else:
            pairs.append((old, spare.pop(index)))
    return [*pairs, *zip_longest(unmatched, spare)]


def _compare_launch(old: LaunchReport | None, new: LaunchReport | None) -> str:
    if old is None or new is None:
        only = old or new
        assert only is not None
        side = "before" if new is None else "after"
        return f"{printable(only.kernel)}: only {side}, {microseconds(only.time_us)}"
    rows = [
        _figure("modelled time", old.time_us, new.time_us, microseconds),
        _words("device", old.device, new.device),
        _words("cores", describe_cores(old), describe_cores(new)),
        _words("bottleneck", old.bottleneck, new.bottleneck),
        _words("roofline", f"{old.roofline.share:.0%}", f"{new.roofline.share:.0%}"),
    ]
    for name in old.pipes | new.pipes:
        uses = [report.pipes.get(name) for report in (old, new)]
        if any(use and use.busy_us for use in uses):
            cells = [f"{microseconds(u.busy_us)} {u.share:4.0%}" if u else _ABSENT for u in uses]
            change = _change(*(use.busy_us if use else 0 for use in uses))
            rows.append((name, cells[0], cells[1], change))
    rows += _figures(old.bytes_moved, new.bytes_moved, size)
    rows += _figures(counts_of(old), counts_of(new), "{:,}".format)
    codes = [Counter(advice.code for advice in report.advice) for report in (old, new)]
    # Without a profile there are no lines and no advice, which is not the same as none being due.
    if old.lines and new.lines:
        for code in codes[0] | codes[1]:
            rows.append(_words(f"advice[{code}]", *("yes" if c[code] else "no" for c in codes)))
    name = old.kernel if old.kernel == new.kernel else f"{old.kernel} -> {new.kernel}"
    return _section(printable(name), rows)


def counts_of(report: LaunchReport) -> dict[str, int]:
    counts = {
        "instructions": report.instructions,
        "bank conflicts": report.bank_conflicts,
        "messages": report.messages,
        **Counter(f"{finding.severity}[{finding.code}]" for finding in report.findings),
    }
    return {name: count for name, count in counts.items() if count}


def _figures(
    old: Mapping[str, int], new: Mapping[str, int], show: Callable[[Any], str]
) -> list[Row]:
    return [_figure(name, old.get(name, 0), new.get(name, 0), show) for name in {**old, **new}]


def _figure(name: str, old: float, new: float, show: Callable[[Any], str]) -> Row:
    return name, show(old), show(new), _change(old, new)


def _words(name: str, old: str, new: str) -> Row:
    return name, old or _ABSENT, new or _ABSENT, ""


def _change(old: float, new: float) -> str:
    if not old or abs(new / old - 1) < 0.0005:
        return ""
    return f"{new / old - 1:+,.1%}"


def _section(title: str, rows: list[Row]) -> str:
    cells = [
        [printable(cell) for cell in row] for row in [("", "before", "after", "change"), *rows]
    ]
    return "\n".join([title, *table(cells, "<>>>")])


def _verdict(old: float, new: float) -> str:
    if not old or not new:
        return "One of the reports has no modelled time."
    if abs(old / new - 1) < 0.005:
        return "Both take the same modelled time."
    if new < old:
        return f"After is {old / new:.2f} times as fast, in modelled time."
    return f"After takes {new / old:.2f} times as long, in modelled time."
