"""Gives a launch the lines, variables and spelling of a Python kernel."""

import linecache
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from sys import _getframe
from types import CodeType, FrameType

from ascendkit.machine.findings import Site
from ascendkit.machine.front_end import FrontEnd, Runner
from ascendkit.machine.tracebacks import is_internal

_ASSIGNMENT = re.compile(r"(?:^|[;:])\s*([\w.]+)\s*(?::[^=;]+)?=\s*$")
_MARK = re.compile(r"(?<![^\s(`])@(?!asc\.)(?=[A-Za-z])")
_FRAMES_TO_USER = 3
"""Above the locator are `Api.enter` and the API."""


class _Lines(dict[int, Site]):
    """The sites of one function under one chain of calls, by the offset of their bytecode."""

    def __init__(self, frame: FrameType) -> None:
        frames = _stack(frame)
        self.callers = tuple(map(_line, filter(_is_users, frames[1:])))
        self.files = [frame.f_code.co_filename, *(caller.file for caller in self.callers)]
        # Chains are told apart by the addresses of their code, so that must stay alive.
        self._code = [each.f_code for each in frames]


class Python(FrontEnd):
    """Reads the running line from the interpreter's stack."""

    def __init__(self) -> None:
        self._chains: dict[tuple[int, ...], _Lines] = {}

    def locator(self, core: Runner) -> Callable[[], None]:
        known: FrameType | None = None
        lines: _Lines

        def locate() -> None:
            nonlocal known, lines
            frame = _getframe(_FRAMES_TO_USER)
            if frame is not known:
                if is_internal(frame.f_code.co_filename):
                    return
                known, lines = frame, self._lines_of(frame)
            try:
                core.site = lines[frame.f_lasti]
            except KeyError:
                core.site = lines[frame.f_lasti] = _line(frame).called_from(lines.callers)
                core.site.column = _columns(frame.f_code)[frame.f_lasti // 2]

        return locate

    def _lines_of(self, frame: FrameType) -> _Lines:
        chain = [id(frame.f_code)]
        outer = frame.f_back
        while outer is not None:
            chain.append(id(outer.f_code) + outer.f_lasti)
            outer = outer.f_back
        key = tuple(chain)
        lines = self._chains.get(key)
        if lines is None:
            lines = self._chains[key] = _Lines(frame)
        return lines

    def running_site(self, core: Runner) -> Site:
        site, *callers = [*map(_line, filter(_is_users, _stack(_getframe())))] or [core.site]
        return site.called_from(tuple(callers))

    def files(self) -> Iterable[str]:
        return dict.fromkeys(file for lines in self._chains.values() for file in lines.files)

    def variable_at(self, site: Site) -> str:
        return _assigned(linecache.getline(*site), site.column)

    def spell(self, text: str) -> str:
        return _MARK.sub("asc.", text)


def _stack(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


def _is_users(frame: FrameType) -> bool:
    return not is_internal(frame.f_code.co_filename)


def _line(frame: FrameType) -> Site:
    return Site(frame.f_code.co_filename, frame.f_lineno)


@lru_cache(maxsize=256)
def _columns(code: CodeType) -> list[int | None]:
    return [column for _, _, column, _ in code.co_positions()]


@lru_cache(maxsize=1024)
def _assigned(line: str, column: int | None) -> str:
    """The variable to which the call that starts at `column` is assigned."""
    match = _ASSIGNMENT.search(line.encode()[: column or 0].decode(errors="replace"))
    return match[1] if match else ""
