"""Findings as text, for a log and for a terminal."""

import io
import re

import pytest

from ascendkit.machine.findings import Finding, Note, Site
from ascendkit.report.findings import describe_findings
from ascendkit.report.launch import LaunchReport


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def race(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    script = tmp_path / "k.py"
    script.write_text('    load(a)  # (\n    add(\n        a, ")"\n    )\n    done()  # \x1b[2J\n')
    return Finding(
        "race",
        "V reads. MTE2 may still write.",
        Site(str(script), 2),
        fix="put asc.set_flag(asc.HardEvent.MTE2_V, 0) there" + " and asc.wait_flag(a, 0)" * 9,
        notes=(Note(Site(str(script), 1), "written here"),),
        cores=["AIV10", "AIC1", "AIV8", "AIV9", "AIV2", "AIV3"],
        count=1200,
    )


def report_of(*findings):
    return LaunchReport("k", "910B3", 1, findings=list(findings))


def test_plain_text(race):
    assert describe_findings(report_of(race)).splitlines() == [
        "k on 910B3: 1 error",
        "",
        "k.py:2: error[race]: V reads.",
        "    2 | add(",
        '    3 |     a, ")"',
        "    4 | )",
        "k.py:1: note: written here",
        "    1 | load(a)  # (",
        "   why: MTE2 may still write.",
        "  seen: 1,200 times, on AIC1, AIV2, AIV3, AIV8 to AIV10",
        f"   fix: {race.fix}",
        "  docs: programming_guide/checking.md#race",
    ]


def test_a_terminal_gets_the_same_words_wrapped_and_in_colour(race, monkeypatch):
    coloured = describe_findings(report_of(race), Terminal())
    assert "\x1b[1;31merror[race]:" in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    wrapped = describe_findings(report_of(race), Terminal())
    assert wrapped == re.sub("\x1b.*?m", "", coloured)
    assert max(map(len, wrapped.splitlines())) <= 110
    assert wrapped.count("asc.wait_flag(a, 0)") == 9
    assert wrapped.split() == describe_findings(report_of(race), io.StringIO()).split()


def test_script_text_cannot_steer_the_terminal(race):
    finding = Finding("race", "a\x1b[0m\nb", Site(race.file, 5))
    assert "\x1b" not in describe_findings(report_of(finding))
    assert r"a\x1b[0m\nb" in describe_findings(report_of(finding))


def test_errors_come_first_and_a_flood_is_cut_off(race):
    warning = Finding("capacity", "tight", Site("<stdin>", 1), "warning")
    text = describe_findings(report_of(*[warning] * 24, race))
    assert text.startswith("k on 910B3: 1 error and 24 warnings\n\nk.py:2: error[race]")
    assert text.count("warning[capacity]") == 19
    assert "and 5 more" in text
