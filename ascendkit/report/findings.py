"""Findings as text, in the `file:line:` form that editors and CI systems follow."""

import linecache
import os
import re
import textwrap
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TextIO

from ascendkit.machine.findings import MEANINGS, Finding, Site
from ascendkit.machine.statements import statements
from ascendkit.machine.waivers import Waiver, unused
from ascendkit.report.launch import LaunchReport
from ascendkit.report.text import plural, printable, short_path

_MOST_SHOWN = 20
_MOST_QUOTED = 4
_MOST_RANGES = 4
_MOST_CALLERS = 5
_WIDEST, _NARROWEST = 110, 40
_INDENT = " " * 8
_COLOURS = {"error": "1;31", "warning": "1;33", "note": "36", "fix": "1;32", "place": "1", "": "2"}
_CORE = re.compile(r"(\D*)(\d+)")
_GLUE = "\0"


class _Style(NamedTuple):
    """Anything but a terminal gets no colour and whole lines, which can be searched."""

    colour: bool = False
    width: int = 0

    def paint(self, text: str, role: str = "") -> str:
        return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if self.colour else text

    def paragraph(self, labels: Sequence[tuple[str, str]], text: str) -> list[str]:
        """`text` after its (label, role) pairs, wrapped so that no call is split."""
        lead = " ".join(self.paint(label, role) for label, role in labels)
        text = printable(text)
        if not self.width:
            return [f"{lead} {text}"]
        taken = sum(len(label) + 1 for label, _ in labels)
        if taken > self.width - _NARROWEST // 2:
            return [lead, *self._wrap(text, _INDENT)]
        first, *rest = self._wrap(text, " " * taken) or [""]
        return [f"{lead} {first.lstrip()}", *rest]

    def _wrap(self, text: str, first_indent: str) -> list[str]:
        glued = re.sub(
            r"(?:\.|::)\w+(?:<[^<>]*>)?\([^()]*\)", lambda call: call[0].replace(" ", _GLUE), text
        )
        lines = textwrap.wrap(
            glued,
            self.width,
            initial_indent=first_indent,
            subsequent_indent=_INDENT,
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [line.replace(_GLUE, " ") for line in lines]


def _style_of(stream: TextIO | None) -> _Style:
    if stream is None or not stream.isatty():
        return _Style()
    try:
        columns = os.get_terminal_size(stream.fileno()).columns or _WIDEST
    except (OSError, ValueError):
        columns = _WIDEST
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return _Style(colour, max(_NARROWEST, min(columns, _WIDEST)))


def describe_findings(report: LaunchReport, stream: TextIO | None = None) -> str:
    """A launch's findings, errors first. If `stream` is a terminal, in colour and wrapped."""
    style = _style_of(stream)
    errors = report.errors
    warnings = [finding for finding in report.findings if finding.severity != "error"]
    groups = ((errors, "error"), (warnings, "warning"))
    counts = " and ".join(plural(len(found), noun) for found, noun in groups if found)
    heading = printable(f"{report.kernel} on {report.device}: {counts or 'no findings'}")
    parts = [style.paint(heading, "place")]
    parts += ["\n".join(_lines(finding, style)) for finding in (errors + warnings)[:_MOST_SHOWN]]
    if (hidden := len(report.findings) - _MOST_SHOWN) > 0:
        parts.append(f"... and {hidden:,} more. The JSON report (--json FILE) lists them all.")
    return "\n\n".join(parts)


def distinct_findings(
    reports: Sequence[LaunchReport], waived: bool = False
) -> list[tuple[Finding, list[LaunchReport]]]:
    """The first of each fault in several launches, with the launches that have it."""
    faults: dict[Hashable, tuple[Finding, list[LaunchReport]]] = {}
    for report in reports:
        alike: Counter[Hashable] = Counter()
        for finding in report.waived if waived else report.findings:
            sites = frozenset((finding.site, *(note.site for note in finding.notes)))
            key = finding.code, finding.severity, sites
            alike[key] += 1  # One launch may have several faults of a kind on one line.
            faults.setdefault((key, alike[key]), (finding, []))[1].append(report)
    return list(faults.values())


def unused_waivers(reports: Sequence[LaunchReport]) -> list[Waiver]:
    """None if a launch ended early, since its later lines had no chance to need theirs."""
    if not all(report.completed for report in reports):
        return []
    return unused(waiver for report in reports for waiver in report.waivers)


def why_unused(waiver: Waiver) -> str:
    if waiver.code in MEANINGS:
        return f"unused waiver: no {waiver.code} finding names this line"
    return f"unused waiver: {waiver.code!r} is not one of the codes {', '.join(MEANINGS)}"


def describe_remarks(reports: Sequence[LaunchReport]) -> list[str]:
    """What a run says once: its unused waivers, and its kernels' remarks."""
    lines = [f"{_place(each.site)[0]} note: {why_unused(each)}" for each in unused_waivers(reports)]
    lines += [f"note: {each.kernel} {remark}" for each in reports for remark in each.remarks]
    return list(map(printable, dict.fromkeys(lines)))


def describe_run(reports: Sequence[LaunchReport]) -> str:
    """A line for each distinct finding of many launches, errors first, and their totals."""
    faults = sorted(distinct_findings(reports), key=lambda fault: fault[0].severity)
    lines = []
    for finding, launches in faults:
        where = ", ".join(dict.fromkeys(f"{each.kernel} on {each.device}" for each in launches))
        what = f"{finding.severity}[{finding.code}]: {finding.message.partition('. ')[0]} ({where})"
        lines.append(f"{_place(finding.site)[0]} {printable(what)}")
    errors = sum(finding.severity == "error" for finding, _ in faults)
    counts = [plural(errors, "error"), plural(len(faults) - errors, "warning")]
    if waived := len(distinct_findings(reports, waived=True)):
        counts.append(f"{waived:,} waived")
    total = f"{plural(len(reports), 'launch', 'launches')}: {', '.join(counts)}"
    return "\n".join([*lines, *describe_remarks(reports), total])


def _lines(finding: Finding, style: _Style) -> Iterator[str]:
    # A message's first sentence says what happened, and the others say why that is a fault.
    what, stop, why = finding.message.partition(". ")
    label = (f"{finding.severity}[{finding.code}]:", finding.severity)
    yield from style.paragraph([_place(finding.site), label], what + stop.rstrip())
    yield from _quote(finding.site, style)
    yield from _callers(finding.site, style)
    for note in finding.notes:
        yield from style.paragraph([_place(note.site), ("note:", "note")], note.text)
        if note.site != finding.site:
            yield from _quote(note.site, style)
        if note.site.callers != finding.site.callers:
            yield from _callers(note.site, style)
    seen = ""
    if finding.cores:
        times = "once" if finding.count == 1 else f"{finding.count:,} times"
        seen = f"{times}, on {_core_ranges(finding.cores)}"
    for name, text in (("why", why), ("seen", seen), ("fix", finding.fix), ("docs", finding.doc)):
        if text:
            yield from style.paragraph([(f"{name:>6}:", "fix" if name == "fix" else "")], text)


def _place(site: Site) -> tuple[str, str]:
    return f"{printable(short_path(site.file))}:{site.line}:", "place"


def _callers(site: Site, style: _Style) -> Iterator[str]:
    callers = site.callers
    for depth, caller in enumerate(callers):
        if depth < _MOST_CALLERS - 1 or depth == len(callers) - 1:
            text = linecache.getline(*caller).strip()
            place = printable(f"{short_path(caller.file)}:{caller.line}: {text}".rstrip(": "))
            yield f"{style.paint('  from:')} {place}"


def quoted(site: Site) -> Iterator[tuple[int, str]]:
    """The site's line and those that continue it, each with its number."""
    lines = linecache.getlines(site.file)[max(site.line - 1, 0) :][:_MOST_QUOTED]
    length = len(next(statements(site.file, "".join(lines))).lines)
    margin = _WIDEST
    for number, raw in enumerate(lines[:length], site.line):
        if line := raw.rstrip().expandtabs():
            margin = min(margin, len(line) - len(line.lstrip()))
            yield number, printable(line[margin:])


def _quote(site: Site, style: _Style) -> Iterator[str]:
    return (f"{style.paint(f'{number:>5} |')} {text}" for number, text in quoted(site))


def _core_ranges(cores: Sequence[str]) -> str:
    """Such as "AIC0, AIV0 to AIV39"."""
    numbered = sorted((found[1], int(found[2])) for found in map(_CORE.fullmatch, cores) if found)
    runs: list[list[tuple[str, int]]] = []
    for kind, number in numbered:
        if not runs or runs[-1][-1] != (kind, number - 1):
            runs.append([])
        runs[-1].append((kind, number))
    texts = []
    for run in runs[:_MOST_RANGES]:
        names = [f"{kind}{number}" for kind, number in run]
        texts.append(f"{names[0]} to {names[-1]}" if len(names) > 2 else ", ".join(names))
    others = sum(map(len, runs[_MOST_RANGES:]))
    return ", ".join(texts) + (f" and {others} more" if others else "")
