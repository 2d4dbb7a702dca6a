"""The files that a run was asked to leave."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ascendkit.report import json_report, sarif
from ascendkit.report.files import Writer, check_file, holds_something, write_together
from ascendkit.report.launch import LaunchReport


class Outputs:
    """Tries every place first: the run may change folder, or go on for a long time."""

    def __init__(self, json: str | None, sarif_log: str | None, profile: str | None = None) -> None:
        self._json = None if json is None else check_file(json, json_report.KEYS)
        self._sarif = None if sarif_log is None else check_file(sarif_log, sarif.KEYS)
        self._root = Path.cwd()
        self._folder = self.page = None
        if profile is not None:
            from ascendkit.report.profile import PAGE_NAME, check_profile_folder

            self._folder = check_profile_folder(profile)
            self.page = self._folder / PAGE_NAME
        others = self._writers([], with_sarif=False)
        if self._sarif and self._sarif.resolve() in map(Path.resolve, others):
            raise ValueError(f"{sarif_log} is named for two reports")

    def replaced(self) -> list[Path]:
        """The files that writing would replace."""
        return [path for path in self._writers([]) if holds_something(path)]

    def write(self, reports: Sequence[LaunchReport]) -> None:
        write_together(self._writers(reports))

    def _writers(
        self, reports: Sequence[LaunchReport], with_sarif: bool = True
    ) -> dict[Path, Writer]:
        writers: dict[Path, Writer] = {}
        if self._json is not None:
            writers[self._json] = partial(json_report.write_json, reports)
        if self._folder is not None:
            from ascendkit.report.profile import profile_files

            writers |= profile_files(reports, self._folder)
        if self._sarif is not None and with_sarif:
            writers[self._sarif] = partial(sarif.write_sarif, reports, self._root)
        return writers
