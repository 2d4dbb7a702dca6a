"""Finds the user's source line behind a call into the model."""

import linecache
import os
import re
import sys
from functools import lru_cache
from types import CodeType, FrameType

from ascendkit.machine.findings import Site

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# These hold kernels, whose own lines are the useful ones to report.
_KERNEL_FOLDERS = (_PACKAGE + "blocks" + os.sep, _PACKAGE + "examples" + os.sep)
_MOST_CACHED = 1 << 16
_ASSIGNMENT = re.compile(r"\s*([\w.]+)\s*(?::[^=]+)?=\s*[\w.]*(?:Tensor|TQue|TBuf)\w*\(")

SITES: dict[int, tuple[Site | None, CodeType]] = {}
"""By the address of the calling bytecode, which lies inside its code object, since hashing that is
slow. The entry keeps the object alive."""


@lru_cache(maxsize=1024)
def is_internal(file: str) -> bool:
    return file.startswith(_PACKAGE) and not file.startswith(_KERNEL_FOLDERS)


def site_of(frame: FrameType) -> Site | None:
    """The line that `frame` is running, or None if the frame is the model's own."""
    code = frame.f_code
    key = id(code) + frame.f_lasti
    entry = SITES.get(key)
    if entry is None:
        if len(SITES) >= _MOST_CACHED:
            SITES.clear()
        file = code.co_filename
        entry = SITES[key] = (None if is_internal(file) else Site(file, frame.f_lineno), code)
    return entry[0]


def user_site() -> Site | None:
    """The innermost line on the stack that is not the model's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if site := site_of(frame):
            return site
        frame = frame.f_back
    return None


def name_at(site: Site, noun: str, position: str) -> str:
    """What to call the thing that `site` creates: by its variable, or else by its line."""
    variable = _assigned(linecache.getline(*site))
    if variable in ("", noun):
        return f"the {position} {noun} of line {site.line}"
    return f"{noun} {variable}"


@lru_cache(maxsize=1024)
def _assigned(line: str) -> str:
    match = _ASSIGNMENT.match(line)
    return match[1] if match else ""
