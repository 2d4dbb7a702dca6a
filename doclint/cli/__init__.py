"""The `doclint` command. Each subcommand's work is imported only when it runs."""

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
    return str(error)


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Reports are UTF-8 in any locale, and a diff keeps the line ends of its pages.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        status: int = import_module(f"doclint.cli.{options.command}").execute(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (UsageError, OSError) as error:
        print(f"doclint: error: {one_line(_cause(error))}", file=sys.stderr)
        return _USAGE_ERROR
    except KeyboardInterrupt:
        print("doclint: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return status
