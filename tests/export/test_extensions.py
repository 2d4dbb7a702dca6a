"""Whatever the language has and pyasc lacks is named in the summary of a run that uses it."""

import json
import subprocess
from enum import Enum

import pytest

from ascendkit import asc
from ascendkit.asc.portability.extensions import OWN_NAMES, extension_values, extensions_called
from ascendkit.asc.portability.values import Constant

pytestmark = pytest.mark.pyasc

LIST_NAMES = """
import asc, json
print(json.dumps([{name: dir(getattr(m, name)) for name in dir(m)} for m in (asc, asc.adv)]))
"""
FOUND_BY_EXPORT = {"Field", "Struct", "StructField"}


def is_named(value, method=""):
    if isinstance(value, type) and issubclass(value, Enum):
        return all(map(is_named, value))
    return any(
        [*extensions_called(Constant(value), method, []), *extension_values([Constant(value)])]
    )


def test_names_and_members(pyasc):
    listed = json.loads(subprocess.check_output([pyasc, "-I", "-c", LIST_NAMES]))
    wrong = []
    for module, theirs in zip((asc, asc.adv), listed, strict=True):
        for name in set(module.__all__) - FOUND_BY_EXPORT - OWN_NAMES:
            ours = getattr(module, name)
            if is_named(ours) == (name in theirs):
                wrong.append(name)
            if isinstance(ours, type) and issubclass(ours, Enum) and name in theirs:
                wrong += [m for m in ours if is_named(m) == (m.name in theirs[name])]
    assert wrong == []
