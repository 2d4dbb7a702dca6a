"""The profile as one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import TextIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ascendkit.report import summary, text
from ascendkit.report.explanations import EXPLANATIONS
from ascendkit.report.findings import quoted
from ascendkit.report.html.figures import figures_of
from ascendkit.report.html.listing import listings
from ascendkit.report.html.memories import bank_table, memory_maps
from ascendkit.report.html.packing import pack_timeline
from ascendkit.report.html.roofline import plot_roofline
from ascendkit.report.lanes import PIPE_COLOURS
from ascendkit.report.launch import LaunchReport
from ascendkit.report.manual import page_url

_HERE = Path(__file__).parent
_SCRIPTS = ("events.js", "painter.js", "timeline.js", "page.js")
_LAUNCHES_IN_DETAIL = 200


def write_html(reports: Sequence[LaunchReport], file: TextIO) -> None:
    script = "\n".join((_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    # Launches with findings come first, so the page opens on what most needs attention.
    ranked = sorted(range(len(reports)), key=lambda n: (not reports[n].errors, -reports[n].time_us))
    page = _environment().get_template("page.html")
    file.writelines(
        page.generate(
            reports=reports,
            detailed=ranked[:_LAUNCHES_IN_DETAIL],
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            colours={pipe.name: colour for pipe, colour in PIPE_COLOURS.items()},
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        us=lambda value: text.microseconds(value).replace("us", "µs"),
        percent="{:.0%}".format,
        grouped="{:,}".format,
        size=text.size,
        printable=text.printable,
        plural=text.plural,
        place=lambda site: text.printable(text.line_label(*site)),
        colour=lambda pipe: f"var(--{pipe.rpartition('.')[2]})",
        url=page_url,
    )
    environment.globals.update(
        summary=summary,
        bank_table=bank_table,
        explanations=EXPLANATIONS,
        figures_of=figures_of,
        quoted=quoted,
        listings=listings,
        memory_maps=memory_maps,
        pack_timeline=pack_timeline,
        plot_roofline=plot_roofline,
    )
    return environment
