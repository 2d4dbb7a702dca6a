"""Shows on a terminal how far a long launch has come, at no cost for each instruction."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ascendkit.machine.core import Core
from ascendkit.machine.launch import Launch
from ascendkit.report.text import printable

Body = Callable[[Core], None]

_TICK_SECONDS = 0.25
_TICKS_BEFORE_SHOWING = 4


@contextmanager
def progress(launch: Launch, body: Body) -> Iterator[Body]:
    """Give the body to run, and show a bar once the block has run for a second."""
    if not _owns_terminal():
        yield body
        return
    finished: list[Core] = []

    def counted(core: Core) -> None:
        body(core)
        finished.append(core)

    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(launch, finished, done), daemon=True)
    watcher.start()
    try:
        yield counted
    finally:
        done.set()
        watcher.join()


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


def _watch(launch: Launch, finished: list[Core], done: threading.Event) -> None:
    ticks = _ticks(launch, finished, done)
    moving = 0
    for moved in ticks:
        moving = moving + 1 if moved else 0
        if moving == _TICKS_BEFORE_SHOWING:
            _show(launch, finished, ticks)
            moving = 0


def _ticks(launch: Launch, finished: list[Core], done: threading.Event) -> Iterator[bool]:
    """Whether the launch moved in each tick. One that did not may be at a debugger's prompt."""
    issued = 0
    while not done.wait(_TICK_SECONDS):
        before, issued = issued, _issued(launch)
        yield issued > before or len(finished) == len(launch.cores)


def _issued(launch: Launch) -> int:
    return sum(core.issued for core in launch.cores)


def _show(launch: Launch, finished: list[Core], ticks: Iterator[bool]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    cores = len(launch.cores)
    # The last step of the bar is the cycle model's, which runs when the cores are done.
    task = bar.add_task(printable(launch.spec.kernel), total=cores + 1, status="")
    with bar:
        for moved in ticks:
            if not moved:
                break
            done = len(finished)
            stage = "modelling time" if done == cores else f"{done}/{cores} cores"
            status = f"{stage}, {_issued(launch):,} instructions"
            bar.update(task, completed=done, status=status, refresh=True)
