"""Every rule's own failing and passing page."""

import pytest

from doclint.rules import all_rules

RULES = list(all_rules().values())


def prepare(site, rule, page):
    example = rule.example
    site.write({"doclint.toml": example.settings, example.path: page, **dict(example.others)})
    return f"{rule.name},broken-link" if rule.name == "unused-suppression" else rule.name


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_the_failing_page_fails_and_the_passing_page_passes(site, rule):
    selected = prepare(site, rule, rule.example.failing)
    found = site.findings("--select", selected)
    assert [(f["rule"], f["clause"], f["severity"]) for f in found] == [
        (rule.name, rule.clause, rule.severity)
    ]
    prepare(site, rule, rule.example.passing)
    assert site.findings("--select", selected) == []


def test_every_clause_has_a_rule():
    counts = {"DISC": 4, "READ": 5, "COMP": 4}
    clauses = {f"DOC-{name}-{n:02}" for name, count in counts.items() for n in range(count)}
    assert {rule.clause for rule in RULES} == clauses | {"general"}


def test_every_rule_says_why_and_the_numbered_ones_have_a_readable_name(project):
    for rule in RULES:
        assert rule.why in project.run("explain", rule.alias or rule.name).out
    assert [rule.name for rule in RULES if rule.alias] == [f"link-l{n}" for n in range(9)]
