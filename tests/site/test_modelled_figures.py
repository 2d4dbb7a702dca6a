"""The practice pages show what today's kernels give under today's cycle model."""

import pytest

from benchmarks.pages import Paragraph, Table, replace_sections
from benchmarks.practice import BENCHMARKS, sections_of

SECTIONS = [
    pytest.param(benchmark, section, id=f"{section.page.stem}-{section.name}")
    for benchmark in BENCHMARKS
    for section in sections_of(benchmark)
]


@pytest.mark.parametrize(("benchmark_name", "section"), SECTIONS)
def test_the_quick_figures_are_current(benchmark_name, section):
    assert section.stale_lines() == [], f"run `python -m benchmarks.practice {benchmark_name}`"


def test_a_changed_figure_is_stale_only_if_its_case_is_quick(tmp_path):
    page, times = tmp_path / "page.md", {"small": 1, "large": 20}
    page.write_text("".join(f"<!-- generated: {n} -->\n<!-- /generated -->\n" for n in "tp"))
    table = Table(page, "t", ["Case", "Time"], "<>", lambda c: [(c, times[c])], [*times], ["small"])
    paragraph = Paragraph(page, "p", lambda: f"It takes {times['small']}.", quick=True)
    replace_sections(page, {"t": table.text(), "p": paragraph.text()})
    times["large"] = 21
    assert table.stale_lines() == paragraph.stale_lines() == []
    times["small"] = 2
    assert table.stale_lines() == ["| small | 2 |"]
    assert paragraph.stale_lines() == ["It takes 2."]
