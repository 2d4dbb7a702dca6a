"""Standard output, which may be missing, closed or full."""

import os
import sys


def flush_output() -> None:
    """Raise OSError if what was printed cannot be written, and then discard it."""
    if sys.stdout is None or sys.stdout.closed:
        return
    try:
        sys.stdout.flush()
    except OSError:
        discard_output()
        raise


def discard_output() -> None:
    """Or Python would complain at its exit of what it cannot flush."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
