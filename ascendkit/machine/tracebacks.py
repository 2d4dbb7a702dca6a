"""Cuts the model's own frames out of a traceback, so that it ends at the user's line."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import TracebackType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
BLOCKS_FOLDER = _PACKAGE + "blocks" + os.sep
# These hold kernels, whose own lines are the useful ones to report.
_KERNEL_FOLDERS = (BLOCKS_FOLDER, _PACKAGE + "examples" + os.sep)
_LIBRARIES = frozenset({*sys.stdlib_module_names, "numpy", "ml_dtypes"})


@lru_cache(maxsize=1024)
def is_internal(file: str) -> bool:
    return file.startswith(_PACKAGE) and not file.startswith(_KERNEL_FOLDERS)


def entries(error: BaseException) -> Iterator[tuple[TracebackType, bool]]:
    """Each entry of the traceback, and whether it is the model's or a library's on its behalf."""
    entry, is_ours = error.__traceback__, False
    while entry is not None:
        frame = entry.tb_frame
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_ours = is_internal(frame.f_code.co_filename) or (is_ours and package in _LIBRARIES)
        yield entry, is_ours or package == "enum"
        entry = entry.tb_next


def hide_our_frames(error: BaseException) -> None:
    """Do so for `error` and for the errors that led to it."""
    if os.environ.get("ASCENDKIT_FULL_TRACEBACK"):
        return
    seen = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        kept = None
        for entry, is_ours in reversed(list(entries(link))):
            if not is_ours:
                kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
        link.__traceback__ = kept
        link = link.__cause__ or link.__context__
