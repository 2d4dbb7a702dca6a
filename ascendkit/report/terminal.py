"""What `ascendkit run` prints at the end."""

from collections.abc import Sequence

from ascendkit.report.findings import plural
from ascendkit.report.launch import LaunchReport


def summarize(launches: Sequence[LaunchReport]) -> str:
    return "\n".join(
        f"{launch.kernel} on {launch.device}: {launch.time_us:.2f} us modelled, "
        f"{plural(len(launch.findings), 'finding')}"
        for launch in launches
    )
