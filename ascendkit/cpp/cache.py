"""Keeps what has been built, under a digest of all that went into it."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from ascendkit.cpp.errors import BuildError

_FORMAT = "cpp-1"
_MOST_ENTRIES = 2000
_IN_USE_SECONDS = 3600


def cache_folder() -> Path:
    chosen = os.environ.get("ASCENDKIT_CACHE_DIR")
    return Path(chosen or platformdirs.user_cache_dir("ascendkit")).absolute() / _FORMAT


def _entry_for(kind: str, key: Iterable[object]) -> Path:
    digest = hashlib.sha256()
    for part in key:
        data = part if isinstance(part, bytes) else os.fsencode(str(part))
        digest.update(b"%d:%b" % (len(data), data))
    return cache_folder() / f"{kind}-{digest.hexdigest()[:32]}"


def existing(kind: str, key: Iterable[object]) -> Path | None:
    """The folder for `key`, if it has been written. It counts as used now."""
    entry = _entry_for(kind, key)
    with suppress(OSError):  # A read-only cache still serves.
        os.utime(entry)
    return entry if os.path.isdir(entry) else None


def cached(kind: str, key: Sequence[object], fill: Callable[[Path], None]) -> Path:
    """The folder for `key`, which `fill` writes if there is none.

    A folder appears whole, by a rename, so runs that race at worst do the same work twice.
    """
    if found := existing(kind, key):
        return found
    root, entry = cache_folder(), _entry_for(kind, key)
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=root) as scratch:
            draft = Path(scratch, "entry")
            draft.mkdir()
            fill(draft)
            try:
                draft.rename(entry)
            except OSError:
                if not entry.is_dir():
                    raise
    except OSError as error:
        raise BuildError(
            f"cannot write the build cache in {root}: {error.strerror}. "
            "Set ASCENDKIT_CACHE_DIR to a folder that you can write."
        ) from None
    _drop_oldest(root)
    return entry


def _drop_oldest(root: Path) -> None:
    names = os.listdir(root)
    if len(names) <= _MOST_ENTRIES:
        return
    with suppress(FileNotFoundError):  # Another run is doing the same.
        by_age = sorted(((root / name).stat().st_mtime, name) for name in names)
        for used, name in by_age[: -_MOST_ENTRIES // 2]:
            if used < time.time() - _IN_USE_SECONDS:
                with tempfile.TemporaryDirectory(prefix="unfinished-", dir=root) as scratch:
                    (root / name).rename(Path(scratch, name))
