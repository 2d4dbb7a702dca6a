"""`doclint graph`."""

import sys
from argparse import Namespace
from pathlib import Path

from doclint.cli.project import open_linter, protect_inputs
from doclint.output.graph import export, html
from doclint.output.graph.survey import Survey
from doclint.output.report import counted, emit

_RENDERERS = {"html": html.render, "graphml": export.to_graphml, "json": export.to_json}


def execute(options: Namespace) -> int:
    linter = open_linter(options, whole_site=True)
    site = linter.index()
    survey = Survey(site, linter.findings(site), linter.selection.left_out)
    linter.save()
    suffix = options.output.suffix[1:].lower() if options.output else ""
    form = options.format or (suffix if suffix in _RENDERERS else "html")
    file = options.output or (Path("doclint-graph.html") if form == "html" else None)
    protect_inputs(file, site)
    emit(_RENDERERS[form](survey), file)
    if file and str(file) != "-":
        print(f"Wrote {file}: {counted(len(site.pages), 'page')}.", file=sys.stderr)
    return 0
