"""What must hold for every API that the language declares."""

import importlib
from pathlib import Path

from ascendkit.asc.catalog import APIS
from tests.support import BROKEN

TESTS = Path(__file__).parents[1]


def test_every_declared_constraint_has_a_test_that_breaks_it():
    # Imported here, because this process may have collected only some of the tests.
    for path in TESTS.rglob("test_*.py"):
        if "breaks(" in path.read_text(encoding="utf-8"):
            importlib.import_module(".".join(path.relative_to(TESTS.parent).with_suffix("").parts))
    untested = {
        constraint.statement: api.name
        for api in APIS.values()
        for constraint in api.constraints
        if constraint not in BROKEN
    }
    assert not untested, "\n".join(f"{name}: {text}" for text, name in untested.items())


def test_every_api_has_a_summary_for_its_page():
    assert [name for name, api in APIS.items() if not api.target.__doc__] == []


def test_every_instruction_names_the_vendors_file_that_decides_it():
    instructions = [api for api in APIS.values() if ".isa." in api.target.__module__]
    assert len(instructions) > 200
    assert [api.name for api in instructions if not api.decided_by] == []
