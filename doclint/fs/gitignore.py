"""What the repository's .gitignore files leave out."""

import contextlib
import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from doclint.fs import git
from doclint.fs.textfile import read_text


class IgnoreFile(NamedTuple):
    folder: str
    """Absolute, with a closing slash."""
    spec: GitIgnoreSpec


def ignore_file(folder: Path) -> tuple[IgnoreFile, ...]:
    """The .gitignore of a folder, if it has one."""
    patterns: list[GitIgnoreSpecPattern] = []
    with contextlib.suppress(OSError, UnicodeDecodeError):
        for line in read_text(folder / ".gitignore")[0].splitlines():
            with contextlib.suppress(ValueError, re.error):  # As git does with a faulty line.
                patterns.append(GitIgnoreSpecPattern(line))
    patterns = [pattern for pattern in patterns if pattern.include is not None]  # No comments.
    spec = GitIgnoreSpec(patterns, backend="simple")
    return (IgnoreFile(folder.as_posix().rstrip("/") + "/", spec),) if patterns else ()


class Ignored:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = root.as_posix().rstrip("/") + "/"

    def files_above(self, folder: str) -> tuple[IgnoreFile, ...]:
        """Those that hold in a folder. One that ignores all of it gives way to who asked for it."""
        start = Path(os.path.normpath(self._root / folder))
        folders = [start, *start.parents]
        tops = (n for n, above in enumerate(folders) if (above / ".git").exists())
        top = next(tops, folders.index(self._root) if self._root in folders else 0)
        return tuple(
            file
            for above in reversed(folders[1 : top + 1])
            for file in ignore_file(above)
            if not file.spec.match_file(start.relative_to(above).as_posix() + "/")
        )

    @cached_property
    def _tracked(self) -> set[str]:
        """The files that were added in spite of a pattern, and their folders."""
        files = git.fields(self._root, "ls-files", "--cached", "--ignored", "--exclude-standard")
        return {part.as_posix() for file in map(Path, files) for part in (file, *file.parents)}

    def has(self, path: str, files: tuple[IgnoreFile, ...], *, is_folder: bool) -> bool:
        whole = self._prefix + path + "/" * is_folder
        for folder, spec in reversed(files):
            if (ignored := spec.check_file(whole.removeprefix(folder)).include) is not None:
                return ignored and path not in self._tracked
        return False
