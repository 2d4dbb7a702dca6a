"""Builds and runs a user's C++ program."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ascendkit.cli.errors import UsageError
from ascendkit.cli.script import Script
from ascendkit.device import KernelError
from ascendkit.report.findings import describe_findings

_SUFFIXES = (".asc", ".cpp", ".cc")


class Program(NamedTuple):
    sources: list[str]
    args: list[str]
    include_dirs: list[str]
    defines: list[str]
    auto_sync: bool

    @classmethod
    def from_options(cls, options: argparse.Namespace, script: Script) -> "Program | None":
        """None if the script is Python."""
        if script.is_module or not script.target.endswith(_SUFFIXES):
            if options.defines or options.include_dirs or options.source or options.no_auto_sync:
                raise UsageError(
                    "-D, -I, --source and --no-auto-sync are for a C++ program, whose name ends "
                    f"in {', '.join(_SUFFIXES)}"
                )
            return None
        sources, folders = [script.target, *(options.source or ())], options.include_dirs or []
        for source in sources:
            if not os.path.isfile(source):
                raise UsageError(f"cannot open {source!r}: no such file")
        for folder in folders:
            if not os.path.isdir(folder):
                raise UsageError(f"-I {folder}: no such folder")
        return cls(sources, script.args, folders, options.defines or [], not options.no_auto_sync)

    def run(self) -> int:
        """Return the program's exit status, having printed the error that ended it, if any."""
        from ascendkit.cpp.building import Recipe
        from ascendkit.cpp.errors import BuildError
        from ascendkit.cpp.program import run_program

        sources, folders = (
            tuple(Path(os.path.abspath(path)) for path in paths)
            for paths in (self.sources, self.include_dirs)
        )
        parts = [define.partition("=") for define in self.defines]
        try:
            recipe = Recipe(
                sources, folders, {name: v if is_set else "1" for name, is_set, v in parts}
            )
        except ValueError as error:
            raise UsageError(error) from None
        try:
            with _unwinding_on_termination():
                return run_program(recipe, self.args, auto_sync=self.auto_sync)
        except BuildError as error:
            raise UsageError(f"cannot build {self.sources[0]}:\n{error}") from None
        except KernelError as error:
            print(describe_findings(error.report, sys.stderr), file=sys.stderr)
            return 1


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Python would end at once, and leave the compiler running and its files in the cache."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
