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
_MARK = re.compile(r"(?<![^\s(`=])@(?!asc\.)(?=[A-Za-z])")
_FRAMES_TO_USER = 3
"""Above the locator are `Api.enter` and the API."""


class _Lines:
    """One function under one chain of calls."""

    def __init__(self, frame: FrameType) -> None:
        frames = _stack(frame)
        self.sites: dict[int, Site] = {}
        """By the offset of their bytecode."""
        self.callers = tuple(map(_line, filter(_is_users, frames[1:])))
        self.files = [frame.f_code.co_filename, *(caller.file for caller in self.callers)]
        self.callees: dict[tuple[int, ...], _Lines] = {}
        """By the calls that lead from this function to each."""
        # Calls are told apart by the addresses of their code, so that must stay alive.
        self._code = [each.f_code for each in frames]


class Python(FrontEnd):
    """Reads the running line from the interpreter's stack."""

    def __init__(self) -> None:
        self._outermost: dict[tuple[int, ...], _Lines] = {}
        self._files: dict[str, None] = {}

    def locator(self, core: Runner) -> Callable[[], None]:
        known: FrameType | None = None
        lines: _Lines
        running: dict[FrameType, _Lines] = {}
        """The user's frames that have made a call and may not have returned, outermost first."""

        def locate() -> None:
            nonlocal known, lines
            frame = _getframe(_FRAMES_TO_USER)
            if frame is not known:
                found = running.get(frame)
                if found is None and (found := self._enter(frame, running)) is None:
                    return
                known, lines = frame, found
            try:
                core.site = lines.sites[frame.f_lasti]
            except KeyError:
                core.site = lines.sites[frame.f_lasti] = _line(frame).called_from(lines.callers)
                core.site.column = _columns(frame.f_code)[frame.f_lasti // 2]

        return locate

    def _enter(self, frame: FrameType, running: dict[FrameType, _Lines]) -> _Lines | None:
        """Note a frame that is new. Only the calls since the nearest known one need reading."""
        if is_internal(frame.f_code.co_filename):
            return None
        calls: tuple[int, ...] = (id(frame.f_code),)
        outer = frame.f_back
        while outer is not None:
            if outer in running:
                calls += (outer.f_lasti,)
                callees = running[outer].callees
                while (last := running.popitem())[0] is not outer:
                    pass
                running[outer] = last[1]
                break
            calls += (id(outer.f_code) + outer.f_lasti,)
            outer = outer.f_back
        else:
            callees = self._outermost
            running.clear()
        lines = callees.get(calls)
        if lines is None:
            lines = callees[calls] = _Lines(frame)
            self._files.update(dict.fromkeys(lines.files))
        running[frame] = lines
        return lines

    def running_site(self, core: Runner) -> Site:
        site, *callers = [*map(_line, filter(_is_users, _stack(_getframe())))] or [core.site]
        return site.called_from(tuple(callers))

    def files(self) -> Iterable[str]:
        return self._files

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
