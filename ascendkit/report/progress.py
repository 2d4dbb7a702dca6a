"""Shows on a terminal how far a long run has come, at no cost for each instruction.

The bar is rich's, but not its live display, which would erase a line that the user has half
printed. So it is put to the right of the cursor, which stays where it is, and only while a launch
runs. Anything that a kernel prints erases it first.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from math import inf
from typing import TYPE_CHECKING, Any, TextIO

from ascendkit.machine.core import Core
from ascendkit.machine.launch import Launch
from ascendkit.report.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

Body = Callable[[Core], None]

_BAR_WIDTH = 16
_TICK_SECONDS = 0.25
_QUIET_SECONDS = 1.0
"""A run shows nothing for this long. A pause of this length between launches ends a run."""
_ERASE = "\x1b[K"
_IN_PLACE = "\x1b7\x1b[?7l{}\x1b[?7h\x1b8"
"""Saves the cursor and stops wrapping, then undoes both."""


@dataclass
class _Run:
    """Launches that follow one another closely."""

    since: float = -inf
    until: float = -inf
    launches: int = 0
    instructions: int = 0
    """Of the launches that have ended."""
    status: str = ""
    worded_at: float = -inf


_run = _Run()


def progress_bar(terminal: TextIO, *columns: "ProgressColumn") -> "Progress":
    """A task's name and its bar, and then `columns`. It starts no thread, so it is safe to fork."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(_BAR_WIDTH),
        *columns,
        console=Console(file=terminal),
        auto_refresh=False,
        redirect_stdout=False,
    )


@contextmanager
def progress(launch: Launch, body: Body) -> Iterator[Body]:
    """Give the body to run, and show a status once launches have gone on for a second."""
    global _run
    if not _owns_terminal():
        yield body
        return
    now = time.monotonic()
    if now - _run.until > _QUIET_SECONDS:
        _run = _Run(since=now)
    _run.launches += 1
    status = _Status(launch, _run, sys.stderr)

    def counted(core: Core) -> None:
        body(core)
        status.finished += 1

    done = threading.Event()
    watcher = threading.Thread(target=status.watch, args=(done,), daemon=True)
    with ExitStack() as undo:
        undo.callback(status.erase)
        undo.enter_context(redirect_stderr(_Erasing(sys.stderr, status)))
        if (stdout := sys.__stdout__) is not None and sys.stdout is stdout:
            undo.enter_context(redirect_stdout(_Erasing(stdout, status)))
        watcher.start()
        try:
            status.draw()
            yield counted
        finally:
            done.set()
            watcher.join()
            _run.instructions += _issued(launch)
            _run.until = time.monotonic()


def _owns_terminal() -> bool:
    # Workers stay quiet, and so does a launch under another bar, which has replaced stderr.
    multiprocessing = sys.modules.get("multiprocessing")
    return (
        sys.stderr is sys.__stderr__
        and sys.stderr is not None
        and sys.stderr.isatty()
        and threading.current_thread() is threading.main_thread()
        and not (multiprocessing and multiprocessing.parent_process())
    )


def _issued(launch: Launch) -> int:
    return sum(core.issued for core in launch.cores)


class _Status:
    """The status line during one launch."""

    def __init__(self, launch: Launch, run: _Run, terminal: TextIO) -> None:
        self.finished = 0
        """How many cores have."""
        self.printed = False
        """Whether the kernel has printed since the last tick."""
        self.lock = threading.RLock()
        self._launch = launch
        self._run = run
        self._terminal = terminal
        self._shown = False

    def watch(self, done: threading.Event) -> None:
        issued = 0
        while not done.wait(_TICK_SECONDS):
            before, issued = issued, _issued(self._launch)
            # A launch that stands still, or has just printed, may be at a debugger's prompt.
            moved = issued > before or self.finished == len(self._launch.cores)
            with self.lock:
                if moved and not self.printed:
                    self.draw()
                self.printed = False

    def draw(self) -> None:
        run, now = self._run, time.monotonic()
        if now - run.since < _QUIET_SECONDS:
            return
        # Wording it costs more than a short launch does.
        if now - run.worded_at >= _TICK_SECONDS:
            run.status, run.worded_at = self._worded(now - run.since), now
        with self.lock:
            if run.status:
                self._shown = True
                self._write(_ERASE + _IN_PLACE.format(run.status))

    def erase(self) -> None:
        with self.lock:
            if self._shown:
                self._write(_ERASE)
                self._shown = False

    def _write(self, text: str) -> None:
        self._terminal.write(text)
        self._terminal.flush()

    def _worded(self, seconds: float) -> str:
        """Empty on a terminal that cannot move its cursor."""
        from rich.progress import TextColumn

        bar = progress_bar(self._terminal, TextColumn("{task.fields[facts]}"))
        console = bar.console
        if not console.is_interactive or console.legacy_windows:
            return ""
        run, cores = self._run, len(self._launch.cores)
        facts = [
            *[f"launch {run.launches:,}"] * (run.launches > 1),
            "modelling time" if self.finished == cores else f"{self.finished}/{cores} cores",
            f"{run.instructions + _issued(self._launch):,} instructions",
            str(timedelta(seconds=int(seconds))),
        ]
        # The last step of the bar is the cycle model's, which runs when the cores are done.
        name = printable(self._launch.spec.kernel)
        bar.add_task(name, total=cores + 1, completed=self.finished, facts=", ".join(facts))
        with console.capture() as capture:
            console.print(bar)
        return capture.get().rstrip()


class _Erasing:
    """A standard stream that takes the status off the terminal before it writes."""

    def __init__(self, stream: TextIO, status: _Status) -> None:
        self._stream = stream
        self._status = status

    def write(self, text: str) -> int:
        with self._status.lock:
            self._status.erase()
            self._status.printed = True
            return self._stream.write(text)

    def flush(self) -> None:
        self.write("")  # What was buffered before the status was drawn appears only now.
        self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
