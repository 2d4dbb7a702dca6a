"""The project as it was at a commit, laid out in a scratch folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from doclint.errors import UsageError
from doclint.fs.git import fields, git, untracked

_SYMLINK, _SUBMODULE = "120000", "160000"


def _base(top: Path, reference: str) -> str | None:
    """Where today's work branched off from `reference`. None before the first commit."""
    commit = git(top, "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}")
    if commit is None and reference == "HEAD":
        return None
    if commit is None:
        raise UsageError(f"--since: git knows no commit '{reference}'; a shallow clone may lack it")
    return (git(top, "merge-base", commit.decode().strip(), "HEAD") or commit).decode().strip()


def _blobs(top: Path, names: list[str]) -> Iterator[bytes]:
    batch = git(top, "cat-file", "--batch", given="".join(f"{n}\n" for n in names).encode()) or b""
    at = 0
    for name in names:
        start = batch.find(b"\n", at) + 1
        size = batch[at:start].rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise UsageError(f"--since: the clone lacks the object {name}")
        yield batch[start : start + int(size)]
        at = start + int(size) + 1


def _lay_out(top: Path, commit: str, copy: Path) -> None:
    """Write what has changed since the commit, and link to the working files for the rest."""
    changed = {*fields(top, "diff", "--name-only", "--no-renames", commit, "--"), *untracked(top)}
    own: dict[str, tuple[str, str]] = {}
    for row in fields(top, "ls-tree", "-r", commit):
        facts, _, path = row.partition("\t")
        mode, _, blob = facts.split()
        if mode == _SUBMODULE:
            changed.discard(path)
        elif path in changed or mode == _SYMLINK:  # A symlink must lead to the old file too.
            own[path] = mode, blob
    for (path, (mode, _)), data in zip(
        own.items(), _blobs(top, [blob for _, blob in own.values()]), strict=True
    ):
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        if mode == _SYMLINK:
            (copy / path).symlink_to(os.fsdecode(data))
        else:
            (copy / path).write_bytes(data)
    touched = {PurePosixPath(path) for path in (*changed, *own)}
    folders = {folder for path in touched for folder in path.parents} or {PurePosixPath()}
    for folder in folders - touched:
        if touched.isdisjoint(folder.parents) and (top / folder).is_dir():
            for name in os.listdir(top / folder):
                if (entry := folder / name) not in touched and entry not in folders:
                    (copy / folder).mkdir(parents=True, exist_ok=True)
                    (copy / entry).symlink_to(top / entry, (top / entry).is_dir())


@contextmanager
def snapshot(root: Path, reference: str) -> Iterator[Path]:
    """The folder that stands for `root` at the point where today's work left `reference`."""
    found = git(root, "rev-parse", "--show-toplevel")
    if not found:
        raise UsageError("--since needs git, and a project that is in a git repository")
    top = Path(os.fsdecode(found.removesuffix(b"\n")))
    with tempfile.TemporaryDirectory(prefix="doclint-") as scratch:
        if commit := _base(top, reference):
            _lay_out(top, commit, Path(scratch))
        yield Path(scratch, root.resolve().relative_to(top.resolve()))
