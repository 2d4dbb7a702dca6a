"""Catching all that an example writes, also through a child process or a C library."""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def captured(printed: io.StringIO) -> Iterator[None]:
    """Add to `printed` what goes to standard output and standard error, in order."""
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    # It stays open, as a logging handler may keep it for a later example.
    raw = io.FileIO(1, "w", closefd=False)
    unbuffered = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
    with tempfile.TemporaryFile() as file:
        saved = {number: os.dup(number) for number in (1, 2)}
        try:
            for number in saved:
                os.dup2(file.fileno(), number)
            with contextlib.redirect_stdout(unbuffered), contextlib.redirect_stderr(unbuffered):
                yield
        finally:
            for number, copy in saved.items():
                os.dup2(copy, number)
                os.close(copy)
            file.seek(0)
            printed.write(file.read().decode(errors="replace"))
