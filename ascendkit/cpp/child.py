"""The child process, and the channel to it."""

import os
import signal
import socket
import struct
import subprocess
from array import array
from collections.abc import Sequence

from ascendkit.cpp.addresses import SharedMemory
from ascendkit.cpp.building import HOST, Build
from ascendkit.cpp.errors import BuildError, ChannelError

_HEADER = struct.Struct("QQ")
_WORD = 8
_MOST_WORDS = 1 << 27
_USUAL_BYTES = 1 << 16


class Child:
    """A program shares our terminal and dies with us. A library's child hears only of us."""

    def __init__(self, build: Build, command_line: Sequence[str] | None) -> None:
        try:
            self.memory = SharedMemory()
        except OSError as error:
            raise BuildError(
                f"cannot reserve the device's address space: {error.strerror}. "
                "It takes no memory, but `ulimit -v` and `ulimit -f` must be unlimited."
            ) from None
        self._socket, theirs = socket.socketpair()
        is_program = command_line is not None
        environment = {f"ASCENDKIT_{kind}": str(m.path) for kind, m in build.modules.items()}
        environment["ASCENDKIT_CHANNEL"] = f"{theirs.fileno()} {self.memory.file} {is_program:d}"
        with theirs:
            self._process = subprocess.Popen(
                command_line or ["ascendkit-kernels"],
                executable=build.modules[HOST].path,
                env={**os.environ, **environment},
                stdin=None if is_program else subprocess.DEVNULL,
                pass_fds=(theirs.fileno(), self.memory.file),
                start_new_session=not is_program,
            )

    def send(self, words: Sequence[int]) -> None:
        """Each word must be from 0 to 2**64 - 1."""
        try:
            self._socket.sendall(array("Q", (len(words), *words)))
        except ConnectionError:
            raise ChannelError(self.ending()) from None

    def receive(self) -> tuple[list[int], list[int]]:
        """The definitions and the calls of the next message, as signed words."""
        data = self._read(_USUAL_BYTES)
        while len(data) < _HEADER.size:
            data += self._read(_USUAL_BYTES)
        defined, called = _HEADER.unpack_from(data)
        size = _HEADER.size + _WORD * (defined + called)
        if defined + called > _MOST_WORDS or len(data) > size:
            raise ChannelError("sent a message of an impossible length")
        while len(data) < size:
            data += self._read(size - len(data), socket.MSG_WAITALL)
        words = memoryview(data)[_HEADER.size :].cast("q")
        return words[:defined].tolist(), words[defined:].tolist()

    def _read(self, size: int, flags: int = 0) -> bytes:
        try:
            data = self._socket.recv(size, flags)
        except ConnectionError:
            data = b""
        if not data:
            raise ChannelError(self.ending())
        return data

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    def wait(self) -> int:
        """Its exit status, as a shell gives it."""
        status = self._process.wait()
        return status if status >= 0 else 128 - status

    def ending(self) -> str:
        status = self._process.wait()
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def close(self) -> None:
        if self._socket.fileno() >= 0:
            self._process.kill()
            self._process.wait()
            self._socket.close()
            self.memory.close()
