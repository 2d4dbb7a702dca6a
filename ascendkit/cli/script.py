"""Runs a user's script as `python` would, with `import asc` meaning the model."""

import argparse
import os
import runpy
import sys
import traceback
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

import ascendkit.asc
from ascendkit.cli.errors import UsageError
from ascendkit.device import KernelError
from ascendkit.machine.tracebacks import hide_our_frames
from ascendkit.report.findings import describe_findings


class Script(NamedTuple):
    """A file or module, and its arguments."""

    target: str
    is_module: bool
    args: list[str]

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> "Script":
        is_module = options.module is not None
        # argparse hands what follows a `--` to the positional, even after -m.
        words = options.module + options.script if is_module else options.script
        if words[:1] == ["--"]:
            words = words[1:]
        if not words:
            raise UsageError("name a FILE to run, or a module with -m")
        if not is_module and not os.path.exists(words[0]):
            raise UsageError(f"cannot open {words[0]!r}: no such file")
        return cls(words[0], is_module, words[1:])

    @property
    def folder(self) -> str:
        """What python puts first on the import path."""
        return os.getcwd() if self.is_module else os.path.dirname(os.path.realpath(self.target))

    def run(self) -> int:
        """Return the script's exit status, having printed the error that ended it, if any."""
        _alias_language()
        sys.argv = [self.target, *self.args]
        sys.path.insert(0, self.folder)
        try:
            if self.is_module:
                _require_module(self.target)
                runpy.run_module(self.target, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(self.target, run_name="__main__")
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return request.code or 0
            print(request.code, file=sys.stderr)
            return 1
        except UsageError:
            raise
        except KernelError as error:
            print(describe_findings(error.report, sys.stderr), file=sys.stderr)
            return 1
        except Exception as error:
            hide_our_frames(error)
            traceback.print_exception(error)
            return 1
        return 0


class _Language:
    """Finds the modules below `asc` that the model had not loaded when the script started."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("asc.") or sys.modules.get("asc") is not ascendkit.asc:
            return None
        try:
            import_module(f"ascendkit.{name}")
        except ModuleNotFoundError:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        """An empty module will do, since `exec_module` replaces it."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = sys.modules[f"ascendkit.{module.__name__}"]


_LANGUAGE = _Language()


def _alias_language() -> None:
    prefix = ascendkit.asc.__name__
    for name, module in list(sys.modules.items()):
        if name == prefix or name.startswith(prefix + "."):
            sys.modules["asc" + name.removeprefix(prefix)] = module
    if _LANGUAGE not in sys.meta_path:
        sys.meta_path.insert(0, _LANGUAGE)


def _require_module(name: str) -> None:
    try:
        found = find_spec(name) is not None
    except (ImportError, ValueError):
        found = False
    if not found:
        raise UsageError(f"no module named {name!r}")
