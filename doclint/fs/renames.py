"""Where git says that files have moved."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from doclint.fs.git import fields, git, untracked

RECENT_COMMITS = 2000
_UNCOMMITTED = ""


class Renames:
    """Paths are relative to the root. Git is asked only when a question comes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._moves: dict[str, tuple[dict[str, str], dict[str, str]]] = {}

    @cached_property
    def _changes(self) -> dict[tuple[str, str], str]:
        """For `A` or `D` and a path: the last commit that added or deleted it."""
        commits = git(self._root, "rev-list", f"--max-count={RECENT_COMMITS}", "HEAD") or b""
        options = "--relative", "--no-renames", "--name-status", "--diff-filter=AD"
        log = fields(self._root, "diff-tree", "--stdin", "-r", *options, given=commits)
        found: dict[tuple[str, str], str] = {}
        commit, words = (
            _UNCOMMITTED,
            iter([*fields(self._root, "diff-index", *options, "HEAD"), *log]),
        )
        for word in words:
            if word in ("A", "D"):
                found.setdefault((word, next(words)), commit)
            else:
                commit = word
        return found

    def _in(self, commit: str) -> tuple[dict[str, str], dict[str, str]]:
        """The renames of one commit, forwards and backwards."""
        if commit not in self._moves:
            options = "--relative", "--find-renames", "--name-status", "--diff-filter=R"
            if commit:
                words = fields(self._root, "diff-tree", "-r", "--no-commit-id", *options, commit)
            else:
                words = fields(self._root, "diff-index", *options, "HEAD")
            moves = dict(zip(words[1::3], words[2::3], strict=True))
            moves = moves if commit else self._unstaged() | moves
            self._moves[commit] = moves, {new: old for old, new in moves.items()}
        return self._moves[commit]

    def _unstaged(self) -> dict[str, str]:
        """Each deleted file whose very bytes are in one untracked file, as after a plain `mv`."""
        words = fields(self._root, "diff-index", "--relative", "--diff-filter=D", "HEAD")
        gone, came = defaultdict(list), defaultdict(list)
        for record, path in zip(words[::2], words[1::2], strict=True):
            gone[record.split()[2]].append(path)
        suffixes = {Path(path).suffix for path in words[1::2]}
        new = [
            path
            for path in (untracked(self._root) if gone else ())
            if Path(path).suffix in suffixes and "\n" not in path
            if (file := self._root / path).is_file() and file.stat().st_size
        ]
        listed = b"".join(os.fsencode(self._root / path) + b"\n" for path in new)
        hashes = git(self._root, "hash-object", "--stdin-paths", given=listed) or b""
        for blob, path in zip(hashes.decode().split(), new, strict=False):
            came[blob].append(path)
        return {
            old[0]: came[blob][0] for blob, old in gone.items() if len(old) == len(came[blob]) == 1
        }

    def now_at(self, path: str) -> str | None:
        """Where a file that is gone is today, after any number of moves."""
        seen = set()
        while not os.path.lexists(self._root / path):
            commit = self._changes.get(("D", path))
            if commit is None or path in seen or path not in self._in(commit)[0]:
                return None
            seen.add(path)
            path = self._in(commit)[0][path]
        return path

    def earlier(self, path: str) -> list[tuple[str, str]]:
        """Where a file was before each of its moves, latest first, and what it held there."""
        found: dict[str, str] = {}
        while self._changes:
            commit = self._changes.get(("A", path), _UNCOMMITTED)
            path = self._in(commit)[1].get(path, "")
            if not path or path in found:
                break
            before = f"{commit}^" if commit else "HEAD"
            data = git(self._root, "cat-file", "blob", f"{before}:./{path}") or b""
            found[path] = data.decode(errors="replace")
        return list(found.items())
