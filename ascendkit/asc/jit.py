"""`@asc.jit`: kernels, their helpers, and the launch syntax `kernel[cores, stream](...)`."""

import functools
import inspect
from collections.abc import Callable
from operator import index
from types import FunctionType
from typing import Any, NamedTuple, overload

from ascendkit.asc.arguments import Arguments
from ascendkit.asc.front_end import Python
from ascendkit.asc.jit_options import ALL_OPTIONS, MODEL_OPTIONS, Options
from ascendkit.asc.kernel_code import KernelCode
from ascendkit.asc.kernel_inference import MATMUL_NAMES, infer_kernel_type
from ascendkit.asc.loop_rewriting import rewrite
from ascendkit.asc.portability import portability_of
from ascendkit.isa.declarations import Api
from ascendkit.isa.kernel_types import (
    CORES_PER_BLOCK,
    KernelType,
    MatmulMode,
)
from ascendkit.isa.launching import launch
from ascendkit.isa.scalar.values import materialize
from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.runaway import pace_whole_launch
from ascendkit.machine.tracebacks import hide_our_frames

_PLAIN = frozenset({int, float, bool})


class Request(NamedTuple):
    """A launch as the host asked for it."""

    kernel: "JITFunction"
    arguments: dict[str, Any]
    options: dict[str, Any]
    extensions: list[str]
    """What it uses that pyasc lacks."""


LAUNCH_LISTENERS: list[Callable[[Request], None]] = []
"""Each hears of every launch before it runs."""


class JITFunction(KernelCode):
    """A function in the kernel language. Index it to launch it; call it from another kernel."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"asc.jit takes a function, not {type(function).__name__}")
        if unknown := sorted(set(options) - ALL_OPTIONS):
            raise TypeError(f"asc.jit has no option {', '.join(unknown)}")
        functools.update_wrapper(self, function)
        super().__init__(function, options)
        self._run_time_positions = [
            position
            for position, name in enumerate(self.signature.parameters)
            if name not in self.constants
        ]

    @functools.cached_property
    def _body(self) -> FunctionType:
        body = rewrite(self.fn)
        if body.__defaults__:
            names = body.__code__.co_varnames[: body.__code__.co_argcount]
            body.__defaults__ = tuple(
                value if name in self.constants else materialize(value)
                for name, value in zip(
                    names[-len(body.__defaults__) :], body.__defaults__, strict=True
                )
            )
        return body

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if RUNNING_CORE.get() is None:
            name = self.fn.__name__
            raise RuntimeError(f"{name} is a kernel: launch it with {name}[cores](...)")
        if not _PLAIN.isdisjoint(map(type, args)):
            values = list(args)
            for position in self._run_time_positions:
                if position < len(values) and type(values[position]) in _PLAIN:
                    values[position] = materialize(values[position])
            args = tuple(values)
        if kwargs:
            for name in kwargs.keys() - self.constants:
                kwargs[name] = materialize(kwargs[name])
            result = self._body(*args, **kwargs)
        else:
            result = self._body(*args)
        if result is None:
            return None
        return tuple(map(materialize, result)) if type(result) is tuple else materialize(result)

    def __getitem__(self, launch_options: Any) -> Callable[..., None]:
        blocks = launch_options[0] if isinstance(launch_options, tuple) else launch_options
        try:
            return functools.partial(self._launch, index(blocks))
        except TypeError:
            raise TypeError(f"the number of cores must be an integer, not {blocks!r}") from None

    def __repr__(self) -> str:
        return f"<asc.jit function {self.fn.__name__}>"

    def _launch(self, blocks: int, /, *args: Any, **kwargs: Any) -> None:
        try:
            self._run(blocks, args, kwargs)
        except (Exception, KeyboardInterrupt) as error:
            hide_our_frames(error)
            raise

    def _run(self, blocks: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        name = self.fn.__name__
        if RUNNING_CORE.get() is not None:
            raise RuntimeError(f"a kernel cannot launch another: call {name}(...) as a helper")
        given = dict(self.options)
        for option in ALL_OPTIONS - set(self.signature.parameters):
            if option in kwargs:
                given[option] = kwargs.pop(option)
        options = Options(**{key: given[key] for key in MODEL_OPTIONS & given.keys()})
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{name}: {error}") from None
        bound.apply_defaults()
        arguments = Arguments(bound.arguments, self.constants)

        names = self.mentioned_names()
        kernel_type = KernelType(
            options.kernel_type or infer_kernel_type(names, options.matmul_cube_only)
        )
        insert_sync = options.insert_sync
        cubes, _ = CORES_PER_BLOCK[kernel_type]
        # pyasc 1.1.1 infers Cube cores from the Matmul API alone.
        misread = cubes and options.kernel_type is None and MATMUL_NAMES.isdisjoint(names)
        misread_type = kernel_type if misread else None
        for listener in LAUNCH_LISTENERS:
            _, extensions = portability_of(self, arguments.values, misread_type)
            listener(Request(self, bound.arguments, given, extensions))

        def run_core(core: Core) -> None:
            if core.id.slot == 0:
                self._start(core, arguments, misread_type)
            call = inspect.BoundArguments(self.signature, arguments.for_core(core))
            core.state(MatmulMode).cube_only = options.matmul_cube_only
            try:
                self._body(*call.args, **call.kwargs)
            except Exception as error:
                from ascendkit.asc.python_errors import explained  # Most runs never need it.

                if (better := explained(error, core)) is error:
                    raise
                raise better from None

        try:
            launch(
                Python(),
                name,
                self.site,
                kernel_type,
                blocks,
                arguments.memory.buffers.values(),
                run_core,
                given=bound.arguments,
                auto_sync=bool(options.auto_sync),
                insert_sync="LocalTensorAuto" in names if insert_sync is None else insert_sync,
            )
        finally:
            arguments.memory.write_back()

    def _start(self, core: Core, arguments: Arguments, misread_type: KernelType | None) -> None:
        log = core.launch.findings
        if self.tree is None:  # Its loops cannot be paced one by one.
            pace_whole_launch(core)
        if core.launch.spec.checked:
            findings, extensions = portability_of(self, arguments.values, misread_type)
            for finding in findings:
                log.add(finding, topic=finding.message)
            if extensions:
                log.remarks.append(f"cannot be exported, as pyasc lacks {', '.join(extensions)}")


@overload
def jit(fn: Callable[..., Any], /) -> JITFunction: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], JITFunction]: ...
@Api("jit", "kernel/jit", decided_by="pyasc/python/asc/runtime/jit.py")
def jit(fn: Any = None, /, **options: Any) -> Any:
    """Mark a function as kernel code. Options may also be given at the launch, as keywords."""
    if fn is None:
        return lambda function: JITFunction(function, options)
    return JITFunction(fn, options)
