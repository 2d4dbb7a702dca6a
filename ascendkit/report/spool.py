"""Carries a run's settings to the processes that it starts, and their reports back."""

import json
import os
import pickle
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ascendkit.report.launch import LaunchReport

_VARIABLE = "ASCENDKIT_RUN"


class Spool(NamedTuple):
    """A private folder with a file for each launch in another process."""

    folder: Path

    def add(self, report: LaunchReport) -> None:
        draft = self.folder / f"{time.time_ns():020}-{os.getpid()}-{id(report)}.part"
        with suppress(FileNotFoundError):  # The process has outlived the run.
            draft.write_bytes(pickle.dumps(report))
            draft.rename(draft.with_suffix(".launch"))

    def reports(self) -> list[LaunchReport]:
        return [pickle.loads(path.read_bytes()) for path in sorted(self.folder.glob("*.launch"))]


@contextmanager
def offering(settings: Mapping[str, Any]) -> Iterator[Spool]:
    """Give `settings` and a spool to every process that starts within the block."""
    from tempfile import TemporaryDirectory

    outer = os.environ.get(_VARIABLE)
    with TemporaryDirectory(prefix="ascendkit-", ignore_cleanup_errors=True) as folder:
        os.environ[_VARIABLE] = json.dumps([folder, settings])
        try:
            yield Spool(Path(folder))
        finally:
            os.environ.pop(_VARIABLE, None)
            if outer is not None:
                os.environ[_VARIABLE] = outer


def inherited() -> tuple[Spool, dict[str, Any]] | None:
    """What the run that started this process offers, if there is one."""
    if _VARIABLE not in os.environ:
        return None
    folder, settings = json.loads(os.environ[_VARIABLE])
    return Spool(Path(folder)), settings
