"""Runs a user's script as `python` would, with `import asc` meaning the model."""

import argparse
import os
import runpy
import sys
import threading
import traceback
from importlib.util import find_spec
from typing import NamedTuple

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
        from ascendkit.asc.aliasing import alias_language  # A C++ program does without it.

        alias_language()
        sys.argv = [self.target, *self.args]
        sys.path.insert(0, self.folder)
        earlier = set(threading.enumerate())
        status = self._run_main()
        _await_workers(earlier)
        return status

    def _run_main(self) -> int:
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


def _await_workers(earlier: set[threading.Thread]) -> None:
    """Wait for what python itself would at its exit, since that may still launch kernels."""
    if any(not thread.daemon for thread in {*threading.enumerate()} - earlier):
        threading._shutdown()  # type: ignore[attr-defined]  # Only this ends idle executors.
    if multiprocessing := sys.modules.get("multiprocessing"):
        for child in multiprocessing.active_children():
            # A manager serves until it is told to stop, which happens only at exit.
            if not child.daemon and "Manager-" not in child.name:
                child.join()


def _require_module(name: str) -> None:
    try:
        found = find_spec(name) is not None
    except (ImportError, ValueError):
        found = False
    if not found:
        raise UsageError(f"no module named {name!r}")
