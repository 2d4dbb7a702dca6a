"""What release 0.1.0 (commit 8456d19) offered keeps working.

That release wrote the files in release/: `doclint init` the settings, `doclint baseline` the
baseline of the site below, and `surface()` the list of names.
"""

import argparse
import dataclasses
import json
from pathlib import Path
from typing import get_args

import pytest

from doclint import pytest_plugin
from doclint.cli.arguments import build_parser
from doclint.config.reader import settings_of
from doclint.config.schema import Config
from doclint.rules import all_rules

RELEASE = Path(__file__).parent / "release"
FAULTY = {
    "docs/programming_guide/tiles.md": (
        "# Tiles\n\nDataCopy runs in a kernel function: [a](gone.md), [b](#no), [c](gone.md).\n\n"
        '<!-- npu="951" id1 -->\n- Kirin X90: supported\n<!-- end id1 -->\n'
    ),
    "docs/api/Fill.md": "# Fill (deprecated)\n\nFor a kernel function.\n\n## Prototype\n\n`f()`\n",
}


def options():
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        for action in parser._actions:
            for option in action.option_strings or [action.dest]:
                yield f"{name} {option}"
                yield from (f"{name} {option} {choice}" for choice in action.choices or ())


def settings(kind, prefix=""):
    for key, field in settings_of(kind).items():
        yield prefix + key
        for inner in filter(dataclasses.is_dataclass, (field.type, *get_args(field.type))):
            yield from settings(inner, f"{prefix}{key}.")


def plugin_options():
    parser = pytest.Parser(_ispytest=True)
    pytest_plugin.pytest_addoption(parser)
    flags = [name for option in parser.getgroup("doclint").options for name in option.names()]
    return [*flags, *parser._inidict]


def surface():
    return {
        "options": list(options()),
        "settings": list(settings(Config)),
        "rules": [f"{rule.name} {rule.clause} {rule.severity}" for rule in all_rules().values()],
        "plugin": plugin_options(),
    }


@pytest.mark.parametrize("part", ["options", "settings", "rules", "plugin"])
def test_every_name_of_the_release_is_still_there(part):
    released = json.loads((RELEASE / "surface.json").read_text("utf-8"))[part]
    assert released
    assert set(released) - set(surface()[part]) == set()


def test_a_rule_that_is_newer_than_the_release_is_only_a_warning():
    released = json.loads((RELEASE / "surface.json").read_text("utf-8"))["rules"]
    assert [rule for rule in surface()["rules"] if rule not in released and "error" in rule] == []


def test_the_releases_settings_and_baseline_open_whole(site):
    site.write(FAULTY | {"doclint.toml": (RELEASE / "settings.toml").read_bytes()})
    baseline = RELEASE / "baseline.json"
    entries = json.loads(baseline.read_text("utf-8"))["findings"]
    rules = ",".join({entry["rule"] for entry in entries})
    result = site.run("check", "--select", rules, "--baseline", str(baseline))
    hidden = sum(len(entry["marks"]) for entry in entries)
    assert (result.status, result.out) == (0, "")
    assert result.err.endswith(f"The baseline hides {hidden} findings.\n")
