"""Asking git. Nothing here changes a repository or fetches."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}


def git(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    """What the command prints, or None if it fails, as it does outside a repository."""
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=os.environ | _ENVIRONMENT,
            input=given,
            capture_output=True,
        )
    except OSError:
        return None
    return None if done.returncode else done.stdout


def fields(folder: Path, command: str, *arguments: str, given: bytes = b"") -> list[str]:
    """The output of a command that has the option -z. Empty if it fails."""
    return os.fsdecode(git(folder, command, "-z", *arguments, given=given) or b"").split("\0")[:-1]


def untracked(folder: Path) -> list[str]:
    return fields(folder, "ls-files", "--others", "--exclude-standard")
