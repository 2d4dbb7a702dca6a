"""Writes a set of report files whole or not at all, and never over anything else."""

import errno
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TextIO

Writer = Callable[[TextIO], None]

_OUR_START = re.compile(rb'\{\s*"version": \d+,\s*"launches"')


def write_together(writers: Mapping[Path, Writer]) -> None:
    """Write every file under another name first, so that a failure leaves all the old ones."""
    drafts: dict[Path, Path] = {}
    # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    streams = [path for path in writers if path.exists() and not path.is_file()]
    try:
        for path, write in writers.items():
            if path in streams:
                _check_not_folder(path)
                continue
            final = path.resolve()
            final.parent.mkdir(parents=True, exist_ok=True)
            drafts[final] = final.with_name(f".{final.name}.{os.getpid()}.part")
            _write(drafts[final], write, path)
        for final, draft in drafts.items():
            draft.replace(final)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    for path in streams:
        _write(path, writers[path], path)


def _write(path: Path, write: Writer, known_as: Path) -> None:
    try:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            write(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(known_as)) from None


def check_folder(folder: str | os.PathLike[str]) -> Path:
    """Make `folder` if need be and return its absolute path. Raise OSError if it takes no files."""
    path = Path(folder).absolute()
    if path.exists() and not path.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    path.mkdir(parents=True, exist_ok=True)
    if not os.access(path, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
    return path


def check_file(file: str | os.PathLike[str], keys: Iterable[str]) -> Path:
    """The absolute path for a JSON report that has `keys`. Raise OSError if it can't go there."""
    path = Path(file).absolute()
    _check_not_folder(path)
    if path.is_file() or not path.exists():
        check_folder(path.resolve().parent)
        if holds_something(path) and not is_report(path, keys):
            raise not_ours(file)
    return path


def holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_report(path: Path, keys: Iterable[str]) -> bool:
    try:
        text = path.read_bytes()
        return bool(_OUR_START.match(text)) or {*keys} <= json.loads(text).keys()
    except (OSError, ValueError, RecursionError, AttributeError):
        return False


def not_ours(file: str | os.PathLike[str]) -> FileExistsError:
    reason = "it is not an earlier report, so move it or choose another name"
    return FileExistsError(errno.EEXIST, reason, str(file))


def _check_not_folder(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
