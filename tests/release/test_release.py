"""Programs and reports of release 8456d19 keep working. Its files here are never regenerated."""

import inspect
import json
import re
from pathlib import Path
from pkgutil import resolve_name

from ascendkit.report.json_report import read_json, write_json
from tests.cli.commands import ascendkit
from tests.release.surface import ALIASES, LANGUAGE, options

HERE = Path(__file__).parent
RELEASED = (HERE / "surface.txt").read_text().splitlines()


def still_works(line):
    name, signature, members = re.fullmatch(r"([\w.:]+)(?:\((.*)\)| = (.*))?", line).groups()
    try:
        target = resolve_name(name)
    except (AttributeError, ImportError):
        return False
    if members is not None:
        return {*members.split()} <= {*target.__members__}
    if signature is None:
        return True
    words = signature.split()
    positional = [word.rstrip("=") for word in words if not word.startswith("*")]
    keywords = [word.strip("*=") for word in words if word.startswith("*")]
    required = [word.lstrip("*") for word in words if not word.endswith("=")]
    now = inspect.signature(target)
    try:
        by_position = now.bind(*positional, **dict.fromkeys(keywords)).arguments
        if "/" not in signature:
            now.bind(**dict.fromkeys([*positional, *keywords]))
            now.bind(**dict.fromkeys(required))
    except TypeError:
        return False
    return all(by_position.get(name, name) == name for name in positional)


def test_every_name_takes_the_arguments_that_it_took():
    assert [line for line in RELEASED if line[0] != "$" and not still_works(line)] == []


def test_every_option_is_still_there():
    assert {line for line in RELEASED if line[0] == "$"} - {*options()} == set()


def test_every_module_of_the_language_imports(tmp_path):
    lines = [
        f"import {root}{path}" for root in ("asc", "ascendkit.asc") for path in LANGUAGE + ALIASES
    ]
    lines += ["from asc.language.core.struct import Field", "assert Field is asc.Field"]
    (tmp_path / "imports.py").write_text("\n".join(lines))
    done = ascendkit("run", "imports.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def contains(new, old):
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_its_report_opens_whole(tmp_path):
    with (tmp_path / "again.json").open("w") as file:
        write_json(read_json(HERE / "report.json"), file)
    old, new = (json.loads(path.read_text()) for path in (HERE / "report.json", Path(file.name)))
    assert old["launches"][0]["findings"]
    assert contains(new, old)
    assert ascendkit("compare", HERE / "report.json", file.name, cwd=tmp_path).returncode == 0
