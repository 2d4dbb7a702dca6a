"""Finds pyasc's environment and runs it, with a process for each kernel."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from ascendkit.export.recipe import NotExportableError
from ascendkit.export.repairs import repaired

ENVIRONMENT_VARIABLE = "ASCENDKIT_PYASC_PYTHON"
_HOW_TO_GET_IT = f"""It needs NumPy 1, so give it an environment of its own:
    python -m venv pyasc-env
    pyasc-env/bin/pip install pyasc==1.1.1
Then pass --pyasc pyasc-env, or set {ENVIRONMENT_VARIABLE} to that folder or to its python."""
_HAS_PYASC = "import importlib.util as u, sys; sys.exit(not u.find_spec('asc'))"
_WORKER = Path(__file__).with_name("worker.py")


class PyascMissingError(Exception):
    """The message says how to get it."""


class Translation(NamedTuple):
    source: str
    kernel_type: str
    version: str


def find_pyasc(given: str | None = None) -> Path:
    """The interpreter that has pyasc: the one given, that of the variable, or this one."""
    given = given or os.environ.get(ENVIRONMENT_VARIABLE)
    if not given:
        if PathFinder.find_spec("asc") is None:
            raise PyascMissingError(f"export needs pyasc, which is not installed. {_HOW_TO_GET_IT}")
        return Path(sys.executable)
    python = Path(given).absolute()
    if python.is_dir():
        python /= "Scripts/python.exe" if os.name == "nt" else "bin/python"
    try:
        missing = subprocess.run([python, "-I", "-c", _HAS_PYASC], capture_output=True).returncode
    except OSError as error:
        raise PyascMissingError(
            f"cannot run {python} to reach pyasc: {error.strerror}. {_HOW_TO_GET_IT}"
        ) from None
    if missing:
        raise PyascMissingError(f"{python} has no pyasc. {_HOW_TO_GET_IT}")
    return python


def translate(recipe: dict[str, Any], python: Path) -> Translation:
    """A fresh process each time, because pyasc can crash when it is reused after a failure."""
    with tempfile.TemporaryDirectory() as folder:
        request, result = Path(folder, "recipe.json"), Path(folder, "result.json")
        request.write_text(json.dumps(recipe), encoding="utf-8")
        # pyasc checks that a compiler and a linker exist. The worker stops before it runs them.
        tools = dict.fromkeys(("PYASC_COMPILER", "PYASC_LINKER"), str(python))
        process = subprocess.run(
            [python, "-I", _WORKER, request, result],
            cwd=folder,
            env={**os.environ, **tools, "PYASC_CACHE_DIR": folder},
            capture_output=True,
            text=True,
            errors="replace",
        )
        diagnostics = [line for line in process.stderr.splitlines() if "error" in line.lower()]
        if not result.exists():
            reason = diagnostics[-1] if diagnostics else f"status {process.returncode}"
            raise NotExportableError(f"pyasc crashed: {reason}")
        outcome = json.loads(result.read_text(encoding="utf-8"))
    if "error" in outcome:
        raise NotExportableError("\n".join([f"pyasc refused it: {outcome['error']}", *diagnostics]))
    source = repaired(outcome["source"], outcome["kernel_type"])
    return Translation(source, outcome["kernel_type"], outcome["version"])
