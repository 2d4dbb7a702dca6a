"""A pytest plugin that switches pyasc's own tests to the Model back end, and seeds their data."""

import sys

import numpy as np
import pytest

from ascendkit.asc.runtime.config import Backend


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        if "backend" in parameters:
            parameters["backend"] = Backend.Model


def pytest_runtest_setup() -> None:
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
