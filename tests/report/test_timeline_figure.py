import re
from xml.etree import ElementTree

import pytest

from tests.report.kernels import profiled_add
from tools.figures.timeline import draw_timeline


def test_boxes_cover_the_pipes_share_of_the_axis():
    report = profiled_add()
    svg = ElementTree.fromstring(draw_timeline({"<one> & two": report}, cores=["AIV0"]))
    assert "<one> & two" in "".join(svg.itertext())
    (loads,) = svg.findall("{*}path[@fill='#5aa9f0']")
    covered = sum(map(float, re.findall(r"h([\d.]+)v", loads.get("d"))))
    share = report.pipes["AIV.MTE2"].busy_us / report.time_us
    assert covered / 648 == pytest.approx(share, abs=0.1)


def test_an_unknown_core_is_refused():
    with pytest.raises(ValueError, match="did not run on AIC0"):
        draw_timeline({"Add": profiled_add()}, cores=["AIC0"])
