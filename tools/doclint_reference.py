"""Write doclint's reference pages from its rules, its settings and its argument parser.

python tools/doclint_reference.py
"""

import argparse
import dataclasses
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from doclint.cli.arguments import build_parser
from doclint.config.reader import settings_of
from doclint.config.schema import Config
from doclint.output.explanation import describe, usual_level
from doclint.rules import all_rules

ROOT = Path(__file__).parent.parent
NOTICE = "<!-- Written by tools/doclint_reference.py. Edit the code that it reads. -->"

RULES = """# Rules

`doclint explain RULE` prints any entry of this page. What is certain is an error and what is a
judgement is a warning; rules that most sites would fail on every page are opt-in.
[Precision and speed](measurements.md) says how often each is right.

The examples run as tests. They assume a small site with the five documents in `docs/`, which has
`index.md`, `api/DataCopy.md`, `programming_guide/kernels.md`, a `programming_guide/glossary.md`
that defines UB, and an `index.md` for the other documents, beside a sample in `examples/add`."""

SETTINGS = """# Settings

doclint reads `doclint.toml`, or `[tool.doclint]` in `pyproject.toml`, from the nearest folder above
the checked paths. That folder is the project's root, and every path is relative to it. An unknown
key, a wrong type or a path that does not exist stops the run with the file and the key.
`--config` may name a file that is kept elsewhere, such as `ci/doclint.toml`; the root is then that
of the project being checked.

A list that you set replaces the default, and a single value stands for a list of one. In a path
pattern `*` stops at a slash and `**` does not, and a folder stands for all that is in it. Rules are
named as for `--select`. A term with a lower-case word in it matches in any case and in the plural;
names such as `UB` match exactly. [The manual](index.md#describe-your-site) has an example."""

COMMAND = """# The doclint command

[The manual](../doclint/index.md) shows these commands in use. `python -m doclint` is the same
program.

| Exit status | Meaning |
|---|---|
| 0 | No error findings |
| 1 | Error findings, or a `--diff` that is not empty |
| 2 | Bad usage, configuration or baseline, or a file that can't be written |

Reports go to standard output in UTF-8, and the closing summary to standard error. `NO_COLOR` turns
colour off. [Reports and files](../doclint/formats.md) describes each format."""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def rule_reference() -> Iterator[str]:
    rules = all_rules().values()
    rows = [
        [f"[{r.name}](#{r.name})", r.clause, usual_level(r), "yes" if r.autofix else "", r.summary]
        for r in rules
    ]
    yield RULES
    yield table(["Rule", "Clause", "Default", "Fix", "What it reports"], rows)
    for clause, own in groupby(rules, lambda rule: rule.clause):
        yield f"## {clause[0].upper()}{clause[1:]}"
        for rule in own:
            # The semicolon keeps pymdownx.snippets from carrying out an include that is only shown.
            yield f"### {rule.name}\n\n" + describe(rule).replace("--8<--", ";--8<--")


def _inner_table(kind: Any) -> Any:
    return next(filter(dataclasses.is_dataclass, (kind, *get_args(kind))), None)


def _type_name(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return " or ".join(f"`{json.dumps(choice)}`" for choice in arguments)
    if origin is tuple:
        return f"list of {_type_name(arguments[0])}"
    if origin is dict:
        return f"table of {_type_name(arguments[1])}"
    return "number" if kind is int else "text"


def _default(value: Any) -> str:
    if isinstance(value, bool):
        return f"`{json.dumps(value)}`"
    if isinstance(value, dict):
        return "<br>".join(f"{key}: {_default(words)}" for key, words in value.items())
    return ", ".join(
        f"`{item}`" for item in (value if isinstance(value, tuple) else [value]) if item
    )


def _keys(kind: Any) -> str:
    rows = [
        [f"`{key}`", _type_name(f.type), f.metadata["meaning"], _default(getattr(kind(), f.name))]
        for key, f in settings_of(kind).items()
        if not _inner_table(f.type)
    ]
    return table(["Key", "Type", "Meaning", "Default"], rows)


def settings_reference() -> Iterator[str]:
    yield from (SETTINGS, "## Top-level keys", _keys(Config))
    for key, field in settings_of(Config).items():
        if inner := _inner_table(field.type):
            yield f"## `[{key}]`" if inner is field.type else f"## `[[{key}]]`"
            yield from (field.metadata["meaning"], _keys(inner))


def _argument(action: argparse.Action) -> str:
    value = str(action.metavar or action.dest.upper())
    if not action.option_strings:
        return f"`{value}...`" if action.nargs == "*" else f"`{value}`"
    name = action.option_strings[-1]
    if action.choices:
        return f"`{name}` {', '.join(f'`{choice}`' for choice in action.choices)}"
    return f"`{name}`" if action.nargs == 0 else f"`{name} {value}`"


def command_reference() -> Iterator[str]:
    yield COMMAND
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        actions = [action for action in parser._actions if action.dest != "help"]
        yield from (f"## doclint {name}", parser.description)
        yield table(["Argument", "Meaning"], [[_argument(a), a.help] for a in actions])


def pages() -> dict[str, str]:
    parts = {
        "docs/doclint/rules.md": rule_reference(),
        "docs/doclint/settings.md": settings_reference(),
        "docs/reference/doclint_command.md": command_reference(),
    }
    return {path: "\n\n".join([*page, NOTICE]) + "\n" for path, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
