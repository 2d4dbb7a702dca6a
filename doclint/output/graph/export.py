"""The graph for other tools."""

import io
import re

import networkx

from doclint.output import report
from doclint.output.graph.survey import Survey

VERSION = 1
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_json(survey: Survey) -> str:
    links = [{"source": a, "target": b, "count": n} for (a, b), n in survey.links.items()]
    matrix = [{"source": a, "target": b, "count": n} for (a, b), n in sorted(survey.matrix.items())]
    return report.to_json(
        {"version": VERSION, "pages": survey.pages(), "links": links, "documents": matrix}
    )


def _for_xml(value: object) -> object:
    return _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value


def to_graphml(survey: Survey) -> str:
    graph = networkx.DiGraph(version=VERSION)
    for page in survey.pages():
        known = {key: _for_xml(value) for key, value in page.items() if value is not None}
        graph.add_node(known.pop("path"), **known)
    for (source, target), count in survey.links.items():
        graph.add_edge(_for_xml(source), _for_xml(target), count=count)
    buffer = io.BytesIO()
    networkx.write_graphml_xml(graph, buffer)
    return buffer.getvalue().decode()
