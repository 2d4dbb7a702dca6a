"""The stretches of source that a launch ran, with what each line cost."""

from collections.abc import Iterator
from typing import NamedTuple

from ascendkit.machine.findings import Site
from ascendkit.report.launch import LaunchReport, LineCost
from ascendkit.report.recording import Recording
from ascendkit.report.text import printable, short_path

_CONTEXT = 5


class Line(NamedTuple):
    number: int
    text: str
    cost: LineCost | None
    site: int | None
    """An index into the recording's lines."""
    is_call: bool


class Listing(NamedTuple):
    file: str
    stretches: list[list[Line]]


def listings(report: LaunchReport, recording: Recording) -> Iterator[Listing]:
    costs = {cost.site: cost for cost in report.calls + report.lines}
    own = {cost.site for cost in report.lines}
    indices = {site: index for index, site in enumerate(recording.lines)}
    # The kernel's own file comes first, and then the costliest.
    ranked = [recording.site, *(cost.site for cost in report.lines + report.calls)]
    for file in dict.fromkeys(site.file for site in ranked if site.file in recording.sources):
        source = recording.sources[file]
        ran = {site.line for site in costs if site.file == file}
        near = {line + step for line in ran for step in range(-_CONTEXT, _CONTEXT + 1)}
        stretches: list[list[Line]] = []
        # Without the source, as for a kernel made by exec, the lines that ran are still listed.
        for number in sorted(ran | {line for line in near if 0 < line <= len(source)}):
            if not stretches or stretches[-1][-1].number != number - 1:
                stretches.append([])
            site = Site(file, number)
            text = "".join(source[number - 1 : number]).rstrip()
            cost, index = costs.get(site), indices.get(site)
            stretches[-1].append(Line(number, printable(text), cost, index, site not in own))
        yield Listing(printable(short_path(file)), stretches)
