"""A launch's figures by name, from which the page sets any two launches side by side."""

from ascendkit.report.comparison import counts_of
from ascendkit.report.launch import LaunchReport
from ascendkit.report.summary import describe_cores
from ascendkit.report.text import microseconds, printable, size

Figure = tuple[str, str, float | None]
"""Its name, its text, and its value if a change in it has a size."""


def figures_of(report: LaunchReport) -> list[Figure]:
    def time(name: str, value: float) -> Figure:
        return name, microseconds(value).replace("us", "µs"), value

    return [
        time("modelled time", report.time_us),
        ("part", report.device, None),
        ("cores", describe_cores(report), None),
        ("bottleneck", report.bottleneck, None),
        ("roofline", f"{report.roofline.share:.0%}", None),
        *(time(name, use.busy_us) for name, use in report.pipes.items() if use.busy_us),
        *((path, size(nbytes), nbytes) for path, nbytes in report.bytes_moved.items()),
        *((name, f"{count:,}", count) for name, count in counts_of(report).items()),
        *((printable(f"argument {k}"), printable(v), None) for k, v in report.arguments.items()),
    ]
