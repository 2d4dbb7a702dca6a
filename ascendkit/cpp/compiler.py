"""Finds a C++ compiler, and runs it."""

import os
import platform
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from ascendkit.cpp.errors import BuildError

T = TypeVar("T")
_WORKER = threading.local()
_POLL_SECONDS = 0.01
_EVERY_PASS = (
    *("-std=gnu++20", "-fPIC", "-fvisibility=hidden", "-w", "-fno-strict-aliasing"),
    *("-ffunction-sections", "-fdata-sections", "-ffp-contract=off"),
    # Lines are found by walking the stack.
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
)
_GCC = ("-fpermissive", "-fmax-errors=5", "-ftrack-macro-expansion=0")
_CLANG = ("-Wno-c++11-narrowing", "-ferror-limit=5", "-fno-sanitize=undefined")
_HOOKS = ("-fsanitize=thread,signed-integer-overflow", "-fno-threadsafe-statics")
_GCC_HOOKS = ("--param=tsan-instrument-func-entry-exit=0",)
_CLANG_HOOKS = (
    *("-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-instrument-atomics=0"),
    *("-mllvm", "-tsan-instrument-read-before-write"),
)


class CompilerError(BuildError):
    """The compiler refused its input. The message is what it printed."""


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def flags(self) -> tuple[str, ...]:
        return _EVERY_PASS + (_CLANG if self.is_clang else _GCC)

    @property
    def hook_flags(self) -> tuple[str, ...]:
        """Make a core's code call the runtime before each access to memory, and on overflow."""
        return _HOOKS + (_CLANG_HOOKS if self.is_clang else _GCC_HOOKS)

    @property
    def line_flags(self) -> tuple[str, ...]:
        return ("-gline-tables-only",) if self.is_clang else ("-g1",)

    @property
    def type_flags(self) -> tuple[str, ...]:
        return ("-g2", "-fstandalone-debug" if self.is_clang else "-femit-class-debug-always")

    def run(self, *arguments: str | Path, scratch: Path | None = None) -> bytes:
        """Its output. Its temporary files go in `scratch`."""
        return _run([*self.command, *arguments], scratch)


def _run(command: Sequence[str | Path], scratch: Path | None = None) -> bytes:
    environment = {**os.environ, "LC_ALL": "C", **({"TMPDIR": str(scratch)} if scratch else {})}
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        process_group=0,
    ) as process:
        started = getattr(_WORKER, "processes", [])
        started.append(process)
        try:
            output, errors = process.communicate()
        except BaseException:
            _kill(process)
            raise
    if process.returncode:
        message = errors.decode(errors="replace").strip()
        raise CompilerError(message or f"{command[0]} ended with status {process.returncode}")
    return output


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # The driver has children of its own.


def side_by_side(jobs: Iterable[Callable[[], T]]) -> list[T]:
    """The results of jobs that mostly wait for the compiler. If one fails, the others are ended."""
    processes: list[subprocess.Popen[bytes]] = []
    workers = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(workers, "build", setattr, (_WORKER, "processes", processes)) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            return [future.result() for future in futures]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in futures):
                for process in processes:
                    _kill(process)
                time.sleep(_POLL_SECONDS)


def find_compiler() -> Compiler:
    """`CXX`, else g++ or clang++ on the PATH, else the `ziglang` package."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise BuildError(
            f"C++ kernels run only on x86-64 Linux, and this is {platform.machine()} "
            f"{platform.system()}. Use a container or WSL; Python kernels run anywhere."
        )
    if chosen := os.environ.get("CXX", "").strip():
        try:
            return _identify(tuple(shlex.split(chosen)))
        except (OSError, ValueError, CompilerError) as error:
            raise BuildError(f"CXX is {chosen!r}, which does not run: {error}") from None
    if found := shutil.which("g++") or shutil.which("clang++"):
        return _identify((found,))
    if (package := find_spec("ziglang")) and package.origin:
        return _identify((str(Path(package.origin).with_name("zig")), "c++"))
    raise BuildError(
        "C++ kernels need a compiler, and none was found. Install g++ 12 or later, or run "
        "`pip install 'ascendkit-npu[cpp]'`, or name one in CXX."
    )


@cache
def _identify(command: tuple[str, ...]) -> Compiler:
    return Compiler(command, _run([*command, "--version"]).decode(errors="replace"))
