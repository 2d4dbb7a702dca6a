"""The `doclint` command. Each subcommand's work is imported only when it runs."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from doclint.cli.arguments import build_parser
from doclint.errors import UsageError
from doclint.fs.tree import shown
from doclint.output.escape import one_line

__all__ = ["main"]

_USAGE_ERROR = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{shown(error.filename)}: {error.strerror}"
    if isinstance(error, OSError) and error.errno in (errno.EBADF, errno.ENOSPC):
        return f"the output can't be written: {error.strerror}"
    return str(error)


class _Closed(io.StringIO):
    """Stands for a standard output that the shell has closed, which only matters if it is used."""

    def write(self, text: str) -> int:
        if text:
            raise OSError(errno.EBADF, "standard output is closed")
        return 0


def _run(argv: Sequence[str] | None) -> int:
    try:
        options = build_parser().parse_args(argv)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Reports are UTF-8 in any locale, and a diff keeps the line ends of its pages.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        status: int = import_module(f"doclint.cli.{options.command}").execute(options)
        return status
    finally:
        sys.stdout.flush()


def _fail(message: str, status: int) -> int:
    with contextlib.suppress(OSError):
        print(message, end="", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def main(argv: Sequence[str] | None = None) -> int:
    sys.stdout, sys.stderr = sys.stdout or _Closed(), sys.stderr or io.StringIO()
    try:
        return _run(argv)
    except BrokenPipeError:
        return _fail("", _PIPE_CLOSED)
    except (UsageError, OSError) as error:
        return _fail(f"doclint: error: {one_line(_cause(error))}\n", _USAGE_ERROR)
    except KeyboardInterrupt:
        return _fail("doclint: interrupted\n", _INTERRUPTED)
