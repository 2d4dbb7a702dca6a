"""Runs a C++ program's `main`, and the kernels that it launches."""

import signal
import struct
import sys
from collections.abc import Sequence
from typing import NoReturn

from ascendkit.cpp import wire
from ascendkit.cpp.acl.codes import RefusedError
from ascendkit.cpp.acl.runtime import RUNTIME, Runtime
from ascendkit.cpp.acl.streams import Task, Ticket
from ascendkit.cpp.building import Recipe, build_program
from ascendkit.cpp.contexts import Caller, describe_crash
from ascendkit.cpp.errors import BuildError, ChannelError
from ascendkit.cpp.kernels import Kernel, kinds_of
from ascendkit.cpp.session import HOST_FIBER, MISUSE, RESUME, Entry, Session
from ascendkit.device import current_device
from ascendkit.report.text import short_path

_QUIET_SIGNALS = (signal.SIGINT, signal.SIGPIPE)


class _Ended(Exception):  # noqa: N818
    """The program cannot go on. Its argument is the exit status."""


class _Host(Caller):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.runtime = Runtime(session)

    def serve(self) -> NoReturn:
        raise BuildError(
            "the program has no `main`. To call its kernels from Python, use ascendkit.load."
        )

    def crash(self, cause: str, number: int, detail: int, frames: list[int]) -> NoReturn:
        _complain(self.session, f"the program {describe_crash(cause, number, detail)}", frames)
        raise _Ended(128 + number)

    def launch(self, staged: list[int], blocks: int, stream: int) -> None:
        session, take = self.session, iter(staged).__next__
        if not staged:
            raise ValueError("only a function marked __global__ can be launched")
        name, symbol, thunk = wire.read_text(take), session.host_function_at(take()), take()
        arguments = [(take(), wire.read_bytes(take)) for _ in range(take())]
        kernel, entries = self._find(name, symbol, thunk)
        names = [*kernel.parameters, *[""] * len(arguments)]
        pointers = {
            names[number] or str(number + 1): struct.unpack("Q", data)[0]
            for number, (is_pointer, data) in enumerate(arguments)
            if is_pointer
        }
        values = [data for _, data in arguments]
        heap, streams = self.runtime.heap, self.runtime.streams

        def run(ticket: Ticket) -> None:
            buffers = heap.arguments(pointers, ticket)
            report = session.launch(kernel, blocks, entries, values, buffers, heap.bind)
            if session.broken:
                raise _Ended(1)
            streams.elapsed_us += report.time_us
            if not report.completed:
                ticket.stream.failure = f"{kernel.name} did not complete"

        try:
            streams.submit(stream, Task(kernel.name, run))
        except RefusedError as refusal:
            raise ValueError(f"cannot launch {kernel.name}: {refusal.args[1]}") from None

    def _find(self, name: str, symbol: str, thunk: int) -> tuple[Kernel, dict[str, Entry]]:
        """The host's stand-in for a kernel has the symbol that the kernel has on each core."""
        build = self.session.build
        namesakes = [each for each in build.kernels if each.name.rpartition("::")[2] == name]
        if len(namesakes) > 1:
            host = build.modules["host"]
            line = host.line_at(host.functions[symbol][0])
            before = [k for k in namesakes if line and k.site.file == line.file and k.site <= line]
            namesakes = sorted(before, key=lambda kernel: kernel.site) or namesakes
        try:
            kernel = namesakes[-1]
            kinds = kinds_of(kernel.kernel_type)
            return kernel, {k: Entry(thunk, self.session.entry_named(k, symbol)) for k in kinds}
        except LookupError:
            raise ValueError(
                f"this form of {name} exists only where __NPU_ARCH__ is not defined, so no core "
                "has its code"
            ) from None


def run_program(recipe: Recipe, arguments: Sequence[str], *, auto_sync: bool) -> int:
    """Return its exit status. A launch with an error finding raises KernelError."""
    build = build_program(recipe, current_device().part.architecture.name)
    session = Session(build, [str(recipe.sources[0]), *arguments], auto_sync)
    try:
        return _serve(session)
    except _Ended as ending:
        status: int = ending.args[0]
        return status
    finally:
        session.close()


def _serve(session: Session) -> int:
    host, command = _Host(session), None
    token = RUNTIME.set(host.runtime)
    try:
        while True:
            answer = session.run_host_calls(host, session.exchange(command))
            command = [RESUME, HOST_FIBER, *answer]
    except ChannelError as error:
        status = session.child.wait() if session.child.has_ended else None
        if status is None or (status > 128 and status - 128 not in _QUIET_SIGNALS):
            print(f"error: the program {error}", file=sys.stderr)
        return 1 if status is None else status
    except MISUSE as error:
        _complain(session, session.front_end.spell(str(error)))
        return 1
    finally:
        RUNTIME.reset(token)


def _complain(session: Session, message: str, frames: list[int] | None = None) -> None:
    site = session.host_site if frames is None else session.sites.site_of(frames)
    where = f"{short_path(site.file)}:{site.line}: " if site else ""
    print(f"{where}error: {message}", file=sys.stderr)
