"""A launch's profile as text for a terminal."""

import textwrap

from ascendkit.machine.site import Site
from ascendkit.report.launch import Advice, LaunchReport, LineCost, Roofline
from ascendkit.report.text import (
    calling_line,
    line_label,
    microseconds,
    plural,
    printable,
    short_path,
    size,
    table,
)
from ascendkit.report.usage import LAUNCH

_BAR = 20
_LINES_SHOWN = 5
_SOURCE_WIDTH = 48
_WIDTH = 96
_LAUNCHES_IN_FULL = 3
_LAUNCHES_IN_BRIEF = 12


def describe_cores(report: LaunchReport) -> str:
    cores = " + ".join(f"{count} {kind}" for kind, count in report.cores.items())
    return cores or plural(report.blocks, "block")


def describe_bottleneck(report: LaunchReport) -> str:
    if report.bottleneck == LAUNCH:
        return "starting the cores takes longer than any pipe works"
    share = report.pipes[report.bottleneck].longest_us / report.time_us
    waiting = ": the pipes mostly wait" if share < 0.5 else ""
    return f"busy for {share:.0%} of the launch{waiting}"


def describe_roofline(roofline: Roofline) -> str:
    if not roofline.limit:
        return "no arithmetic and no GM traffic"
    least = microseconds(roofline.floors_us[roofline.limit])
    if roofline.limit in ("L2", "HBM"):
        nbytes = roofline.hbm_bytes if roofline.limit == "HBM" else roofline.gm_bytes
        return f"{size(nbytes)} through {roofline.limit} take at least {least}"
    return f"the chip's {roofline.limit} units need at least {least}"


def costly_lines(report: LaunchReport) -> list[LineCost]:
    return [cost for cost in report.lines[:_LINES_SHOWN] if cost.cost_us]


def _with_caller(site: Site) -> str:
    caller = calling_line(site)
    return line_label(*site) + (f" from {line_label(*caller)}" if caller else "")


def summarize(report: LaunchReport) -> str:
    """Modelled time, each pipe's share, the bottleneck, the roofline, costly lines and advice."""
    heading = f"{printable(report.kernel)} on {report.device}, {describe_cores(report)}"
    if not report.pipes:
        return f"{heading}: did not complete, and has no modelled time"
    unfinished = "" if report.completed else " (did not complete)"
    lines = [f"{heading}: {microseconds(report.time_us)} modelled{unfinished}"]
    facts = [
        ("bottleneck", f"{report.bottleneck}, {describe_bottleneck(report)}"),
        ("roofline", f"{report.roofline.share:.0%}: {describe_roofline(report.roofline)}"),
    ]
    if report.bytes_moved:
        moved = (f"{path} {size(nbytes)}" for path, nbytes in report.bytes_moved.items())
        facts.append(("moved", ", ".join(moved)))
    if report.bank_conflicts:
        lost = microseconds(report.bank_conflict_us)
        facts.append(("bank conflicts", f"{report.bank_conflicts:,}, adding {lost} to AIV.V"))
    if report.findings:
        codes = dict.fromkeys(f"{found.severity}[{found.code}]" for found in report.findings)
        facts.append(("findings", ", ".join(codes)))
    if report.messages:
        facts.append(("messages", f"{report.messages:,}"))
    lines += table(facts, "<<")
    pipes = [
        (name, microseconds(use.busy_us), f"{use.share:.0%}", "#" * round(use.share * _BAR))
        for name, use in report.pipes.items()
        if use.busy_us
    ]
    lines += ["", *table([("pipe", "busy", "share", ""), *pipes], "<>><")]
    if costly := costly_lines(report):
        rows = [
            (
                printable(_with_caller(cost.site)),
                microseconds(cost.cost_us),
                cost.pipe,
                _shorten(printable(cost.text)),
            )
            for cost in costly
        ]
        lines += ["", *table([("line", "busy", "pipe", ""), *rows], "<><<")]
    for advice in report.advice:
        lines += ["", *_describe_advice(advice)]
    return "\n".join(lines)


def brief(reports: list[LaunchReport]) -> str:
    """A line for each launch, or for each kernel if there are many launches."""
    groups = [[report] for report in reports]
    if len(reports) > _LAUNCHES_IN_BRIEF:
        groups = _by_kernel(reports)
    lines = []
    for launches in groups:
        facts = [f"{microseconds(total_us(launches))} modelled"]
        if len(launches) > 1:
            facts[0] += f" in {len(launches):,} launches"
        facts.append(plural(sum(len(launch.findings) for launch in launches), "finding"))
        if waived := sum(len(launch.waived) for launch in launches):
            facts.append(f"{waived:,} waived")
        if not all(launch.completed for launch in launches):
            facts[0] = "did not complete"
        lines.append(f"{printable(launches[0].kernel)} on {launches[0].device}: {', '.join(facts)}")
    return "\n".join(lines)


def summarize_run(reports: list[LaunchReport]) -> str:
    """Every launch in full; or, of many, a table of the kernels and the slowest launch of each."""
    if len(reports) <= _LAUNCHES_IN_FULL:
        return "\n\n".join(map(summarize, reports))
    ranked = sorted(_by_kernel(reports), key=lambda launches: -total_us(launches))
    total = total_us(reports)
    rows = [("kernel", "launches", "time", "share")]
    for launches in ranked:
        time = total_us(launches)
        name = printable(launches[0].kernel)
        rows.append((name, str(len(launches)), microseconds(time), f"{time / (total or 1):.0%}"))
    heading = f"{plural(len(reports), 'launch', 'launches')}: {microseconds(total)} modelled"
    slowest = [max(launches, key=lambda report: report.time_us) for launches in ranked]
    overview = "\n".join([heading, *table(rows, "<>>>")])
    note = "The slowest launch of each of the costliest kernels:"
    return "\n\n".join([overview, note, *map(summarize, slowest[:_LAUNCHES_IN_FULL])])


def total_us(reports: list[LaunchReport]) -> float:
    return sum(report.time_us for report in reports)


def _by_kernel(reports: list[LaunchReport]) -> list[list[LaunchReport]]:
    kernels: dict[tuple[str, str], list[LaunchReport]] = {}
    for report in reports:
        kernels.setdefault((report.kernel, report.device), []).append(report)
    return list(kernels.values())


def _shorten(text: str) -> str:
    return text if len(text) <= _SOURCE_WIDTH else text[: _SOURCE_WIDTH - 3] + "..."


def _describe_advice(advice: Advice) -> list[str]:
    place = printable(f"{short_path(advice.site.file)}:{advice.site.line}")
    message = textwrap.wrap(advice.message, _WIDTH, initial_indent="    ", subsequent_indent="    ")
    heading = f"  {place}: advice[{advice.code}]"
    if caller := calling_line(advice.site):
        message.append(printable(f"    from: {short_path(caller.file)}:{caller.line}"))
    return [heading, *message, f"    fix: {advice.fix}", f"    docs: {advice.doc}"]
