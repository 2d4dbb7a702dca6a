import re
from pathlib import Path

import pytest

from ascendkit.report.advice import PAGES
from ascendkit.report.explanations import EXPLANATIONS
from ascendkit.report.manual import page_url
from examples.add.add import copy_in
from tests.report import kernels
from tests.report.kernels import (
    profile,
    profiled_add,
    profiled_columns,
    profiled_stream,
    single_core_add,
)
from tests.support import line_of, zeros

DOCS = Path(__file__).parents[2] / "docs"

# For each code, a run that deserves the advice and the same work once it has been followed.
CASES = {
    "double-buffering": (lambda: single_core_add(1), lambda: single_core_add(2)),
    "idle-cores": (lambda: profiled_add(cores=4), profiled_add),
    "small-copies": (lambda: profiled_stream(64, tiles=64), lambda: profiled_stream(4096, tiles=1)),
    "unaligned-copies": (lambda: profiled_columns(120), lambda: profiled_columns(0)),
    "bank-conflict": (
        lambda: profile(kernels.strided[1], 16, 50),
        lambda: profile(kernels.strided[1], 1, 50),
    ),
}


def advised(report):
    return [advice.code for advice in report.advice]


@pytest.mark.parametrize("code", CASES)
def test_following_advice_saves_time_and_ends_the_advice(code):
    before, after = (run() for run in CASES[code])
    assert code in advised(before)
    assert code not in advised(after)
    assert after.time_us < before.time_us


def test_the_default_add_needs_no_advice():
    assert advised(profiled_add()) == []


def test_a_tiny_launch_is_not_told_to_use_more_cores():
    assert advised(profiled_add(length=256)) == []


def test_double_buffering_points_at_the_load():
    (advice,) = [a for a in single_core_add(1).advice if a.code == "double-buffering"]
    assert advice.site.line == line_of(copy_in.fn, "asc.data_copy_pad")


def test_the_overloaded_core_is_named():
    (advice,) = profile(kernels.lopsided[40], 200).advice
    assert (advice.code, advice.message[:5]) == ("uneven-cores", "AIV3 ")


def test_a_loop_over_elements_is_noticed():
    assert "scalar-access" in advised(profile(kernels.one_by_one[1], zeros(512), 512))


@pytest.mark.parametrize("doc", sorted(set(PAGES.values())))
def test_every_link_leads_to_a_heading(doc):
    page, anchor = doc.split("#")
    headings = re.findall(r"^#+ (.*)", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
    assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_links_go_to_the_local_page_unless_a_site_is_named(monkeypatch):
    doc = "operator_practice/bank_conflicts.md#remove-a-conflict"
    monkeypatch.delenv("ASCENDKIT_DOCS_URL", raising=False)
    assert page_url(doc) is None
    assert EXPLANATIONS.keys() == PAGES.keys()
    monkeypatch.setenv("ASCENDKIT_DOCS_URL", "https://example.org/kit/")
    assert page_url("a/b.md#c") == "https://example.org/kit/a/b/#c"
    assert page_url("a/index.md") == "https://example.org/kit/a/"
