"""`ascendkit.load`: the kernels of a C++ file, launched from Python."""

import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from operator import index
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ascendkit.cpp.addresses import Allocation
from ascendkit.cpp.arguments import Parameter, bind_arguments
from ascendkit.cpp.bindings.operators import ELEMENT_TYPES
from ascendkit.cpp.building import EXPORTS, HOST, Build, Recipe, build_library
from ascendkit.cpp.child import Child
from ascendkit.cpp.contexts import Caller
from ascendkit.cpp.errors import BuildError, ChannelError
from ascendkit.cpp.kernels import Kernel
from ascendkit.cpp.lending import lent
from ascendkit.cpp.session import RESUME, Entry, Session
from ascendkit.cpp.structs import struct_dtype
from ascendkit.cpp.tensor_lists import TensorList
from ascendkit.device import current_device
from ascendkit.isa.dtypes import DataType
from ascendkit.machine.core import RUNNING_CORE
from ascendkit.machine.host_memory import HostMemory
from ascendkit.machine.memory import Buffer
from ascendkit.machine.tracebacks import hide_our_frames

_Path = str | PathLike[str]
_EXPORT_SECONDS = 10
_turns = threading.RLock()
"""A launch may work on copies of its arrays, so two at once could undo each other's writes."""


def _renew_turns() -> None:
    global _turns
    _turns = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_turns)


class _Exports(Caller):
    """Hears what a module's kernels take."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.entries: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        self.parameters: dict[str, list[Parameter]] = {}
        for self._kind in session.build.modules.keys() - {HOST}:
            thunk = session.entry_named(self._kind, EXPORTS)
            command = session.start_command(0, self._kind, True, 0, 0, 1, _EXPORT_SECONDS, thunk, 0)
            self.finished = False
            while not self.finished:
                session.run_host_calls(self, session.exchange(command))
                command = [RESUME, command[1]]

    def export(self, name: str, thunk: int, function: int) -> None:
        self.entries[name][self._kind] = Entry(thunk, function)
        self._latest = self.parameters[name] = []

    def parameter(self, kind: str, dtype: DataType, size: int) -> None:
        self._latest.append(Parameter(kind, dtype, size))


class _Server:
    """A child process that waits to run the kernels of one build."""

    def __init__(self, build: Build, auto_sync: bool) -> None:
        self.session = Session(build, None, auto_sync)
        self.owner = os.getpid()
        self.close = weakref.finalize(self, _close, self.session.child, self.owner)
        try:
            self.session.exchange(None)
            self.exports = _Exports(self.session)
        except ChannelError as error:
            self.close()
            raise BuildError(f"the process for the kernels {error} as it started") from None

    def launch(self, name: str, kernel: Kernel, blocks: int, arguments: tuple[Any, ...]) -> None:
        shared = self.session.child.memory
        values = bind_arguments(kernel, self.exports.parameters[name], arguments)
        given = dict(zip(values, arguments, strict=True))
        lists = {key: v for key, v in values.items() if isinstance(v, TensorList)}
        arrays = {key: v for key, v in values.items() if isinstance(v, np.ndarray)}
        for key, each in lists.items():
            arrays |= {key: each.words, **each.members}
        host = HostMemory(arrays)
        buffers, entries = host.buffers.values(), self.exports.entries[name]
        try:
            with lent(shared, buffers):
                at = {key: shared.address_of(b.memory, b.start) for key, b in host.buffers.items()}
                for key, each in lists.items():
                    pointers, buffer = each.pointers(at), host.buffers[key]
                    buffer.memory.data[buffer.end - pointers.size : buffer.end] = pointers
                sent = [
                    value if isinstance(value, bytes) else at[key].to_bytes(8, "little")
                    for key, value in values.items()
                ]
                self.session.launch(kernel, blocks, entries, sent, buffers, _unreachable, given)
        finally:
            host.write_back()


def _close(child: Child, owner: int) -> None:
    if os.getpid() == owner:  # After a fork, the child is still the first process's.
        child.close()


def _unreachable(allocation: Allocation) -> list[Buffer]:
    raise ValueError("the pointer is not into one of the arguments")


class CppKernel:
    """A kernel of a `Library`. Index it with the number of blocks to launch it."""

    def __init__(self, library: "Library", name: str, instance: str) -> None:
        self._library, self._instance = library, instance
        self.__name__ = name

    def __repr__(self) -> str:
        return f"<C++ kernel {self.__name__}>"

    def __call__(self, *_: Any) -> None:
        raise TypeError(f"{self.__name__} is a kernel: launch it with [blocks](...)")

    def __getitem__(self, blocks: Any) -> Callable[..., None]:
        try:
            return partial(self._launch, index(blocks[0] if isinstance(blocks, tuple) else blocks))
        except TypeError:
            raise TypeError(f"the number of blocks must be an integer, not {blocks!r}") from None

    def _launch(self, blocks: int, /, *arguments: Any) -> None:
        try:
            if RUNNING_CORE.get() is not None:
                raise RuntimeError("a kernel cannot launch another")
            kernel = self._library._find(self.__name__, self._instance)
            with self._library._server(self._instance) as server:
                server.launch(self.__name__, kernel, blocks, arguments)
        except (Exception, KeyboardInterrupt) as error:
            hide_our_frames(error)
            raise


class Library:
    """The kernels of one C++ file, as attributes. It is built for each architecture it runs on."""

    def __init__(self, recipe: Recipe, auto_sync: bool) -> None:
        self._recipe, self._auto_sync = recipe, auto_sync
        self._builds: dict[tuple[str, str], Build] = {}
        self._servers: dict[tuple[str, str], _Server] = {}
        self._dtypes: dict[tuple[str, str], np.dtype[np.void]] = {}

    def __repr__(self) -> str:
        return f"<ascendkit library of {self._recipe.sources[0]}>"

    def __reduce__(self) -> tuple[type["Library"], tuple[Recipe, bool]]:
        return Library, (self._recipe, self._auto_sync)

    def __dir__(self) -> Iterable[str]:
        return ["dtype", "kernel", *(kernel.name for kernel in self._build("").kernels)]

    def __getattr__(self, name: str) -> CppKernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self.kernel(name)
        except LookupError as error:
            raise AttributeError(*error.args) from None

    def kernel(self, name: str) -> CppKernel:
        """A kernel by its C++ name, which may have namespaces and template arguments."""
        instance = name if "<" in name else ""
        self._find(name, instance)
        return CppKernel(self, name, instance)

    def dtype(self, name: str) -> np.dtype[np.void]:
        """The NumPy structured type that has the layout of the struct `name`."""
        key = _architecture(), name
        if key not in self._dtypes:
            self._dtypes[key] = struct_dtype(self._recipe, *key)
        return self._dtypes[key]

    def _find(self, name: str, instance: str) -> Kernel:
        kernels, bare = self._build(instance).kernels, name.partition("<")[0].strip()
        found = [kernel for kernel in kernels if kernel.name == bare]
        if not found:
            known = ", ".join(dict.fromkeys(kernel.name for kernel in kernels)) or "none"
            file = self._recipe.sources[0].name
            raise LookupError(f"{file} has no kernel {bare}; its kernels are: {known}")
        if not instance and found[0].is_template:
            raise LookupError(f'{name} is a template: name an instance with kernel("{name}<...>")')
        if not instance and len(found) > 1:
            raise LookupError(f"{name} is overloaded, so its name does not say which to launch")
        return found[0]

    def _build(self, instance: str) -> Build:
        key = _architecture(), instance
        with _turns:
            if key not in self._builds:
                self._builds[key] = build_library(self._recipe, *key)
        return self._builds[key]

    @contextmanager
    def _server(self, instance: str) -> Iterator[_Server]:
        """The process for one launch. After a crash or a fork, it is a new one."""
        key = _architecture(), instance
        with _turns:
            server = self._servers.get(key)
            if server is None or server.owner != os.getpid():
                server = self._servers[key] = _Server(self._build(instance), self._auto_sync)
            try:
                yield server
            finally:
                if server.session.broken:
                    self._servers.pop(key).close()


def _architecture() -> str:
    return current_device().part.architecture.name


def load(
    file: _Path,
    *,
    include_dirs: Iterable[_Path] = (),
    defines: Mapping[str, object] | None = None,
    auto_sync: bool = True,
    tiling_key: int | None = None,
) -> Library:
    """Build the kernels of an Ascend C file, to launch them as `lib.NAME[blocks](*arguments)`.

    `include_dirs` and `defines` are the compiler's -I and -D; a macro whose value is None is
    defined as 1, and a NumPy type stands for its C++ name.
    `tiling_key` selects the branches of `TILING_KEY_IS`. With `auto_sync=False`
    the kernel must order its Scalar pipe itself, as in a build without automatic flags.
    """
    source = Path(os.path.abspath(file))
    if not source.is_file():
        raise FileNotFoundError(f"cannot open {os.fspath(file)!r}: no such file")
    if isinstance(include_dirs, str | PathLike):
        raise TypeError("include_dirs must be a list of folders, not one folder")
    folders = tuple(Path(os.path.abspath(folder)) for folder in include_dirs)
    macros = {name: _macro_value(value) for name, value in (defines or {}).items()}
    for name, value in list(macros.items()):
        if name.startswith("DTYPE_") and value in ELEMENT_TYPES:
            macros.setdefault(f"ORIG_{name}", ELEMENT_TYPES[value][1])
    macros["ASCENDKIT_LOADED"] = "1"
    key = None if tiling_key is None else index(tiling_key)
    library = Library(Recipe((source,), folders, macros, key), auto_sync)
    try:
        library._build("")
    except BuildError as error:
        raise error.with_traceback(None) from None
    return library


def _macro_value(value: object) -> str:
    if isinstance(value, type | np.dtype | DataType):
        wanted = value.name if isinstance(value, DataType) else np.dtype(value).name
        for name, (python, _, _) in ELEMENT_TYPES.items():
            if python == wanted:
                return name
        raise TypeError(f"the device has no type {wanted}")
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)
