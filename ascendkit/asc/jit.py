"""`@asc.jit`: kernels, their helpers, and the launch syntax `kernel[cores, stream](...)`."""

import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from operator import index
from types import CodeType, FunctionType, ModuleType
from typing import Any, overload

from ascendkit.asc.arguments import Arguments
from ascendkit.asc.declarations import Api
from ascendkit.asc.kernel_types import (
    CORES_PER_BLOCK,
    KernelType,
    check_block_count,
    infer_kernel_type,
)
from ascendkit.asc.rewrite import rewrite
from ascendkit.asc.scalars import materialize
from ascendkit.device import current_device
from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.findings import Site
from ascendkit.machine.launch import LaunchSpec
from ascendkit.machine.sites import is_internal

_PLAIN = frozenset({int, float, bool})

# pyasc's options that steer only its compiler.
_COMPILER_OPTIONS = frozenset(
    {
        "always_compile",
        "auto_sync_log",
        "bisheng_options",
        "capture_exceptions",
        "debug",
        "ir_multithreading",
        "opt_level",
        "print_ir_before_all",
        "run_passes",
        "strip_loc",
        "verify_sync",
    }
)


@dataclass(frozen=True)
class Options:
    """The options of `asc.jit` that change what a kernel does."""

    kernel_type: KernelType | None = None
    auto_sync: bool | None = True
    insert_sync: bool | None = None
    matmul_cube_only: bool = False


_MODEL_OPTIONS = frozenset(field.name for field in fields(Options))


class JITFunction:
    """A function in the kernel language. Index it to launch it; call it from another kernel."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"asc.jit takes a function, not {type(function).__name__}")
        if unknown := sorted(set(options) - _MODEL_OPTIONS - _COMPILER_OPTIONS):
            raise TypeError(f"asc.jit has no option {', '.join(unknown)}")
        functools.update_wrapper(self, function)
        self.fn = function
        self.options = options
        self.signature = inspect.signature(function)
        # Annotations may be strings, so they are recognised by their text.
        self.constants = frozenset(
            name
            for name, parameter in self.signature.parameters.items()
            if "ConstExpr" in str(parameter.annotation)
        )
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
        values = list(args)
        for position in self._run_time_positions:
            if position < len(values) and type(values[position]) in _PLAIN:
                values[position] = materialize(values[position])
        for name in kwargs.keys() - self.constants if kwargs else ():
            kwargs[name] = materialize(kwargs[name])
        result = self._body(*values, **kwargs)
        if result is None:
            return None
        return tuple(map(materialize, result)) if type(result) is tuple else materialize(result)

    def __getitem__(self, launch_options: Any) -> Callable[..., None]:
        blocks = launch_options[0] if isinstance(launch_options, tuple) else launch_options
        try:
            return functools.partial(self._launch, index(blocks))
        except TypeError:
            raise TypeError(f"the number of cores must be an integer, not {blocks!r}") from None

    def reachable(self) -> list["JITFunction | FunctionType"]:
        """This function and every helper that it may call, decorated or not."""
        found: list[JITFunction | FunctionType] = [self]
        for function in found:
            for callee in _callees(function.fn if isinstance(function, JITFunction) else function):
                if not any(callee is known for known in found):
                    found.append(callee)
        return found

    def _launch(self, blocks: int, /, *args: Any, **kwargs: Any) -> None:
        name = self.fn.__name__
        if RUNNING_CORE.get() is not None:
            raise RuntimeError(f"a kernel cannot launch another: call {name}(...) as a helper")
        given = dict(self.options)
        for option in (_MODEL_OPTIONS | _COMPILER_OPTIONS) - set(self.signature.parameters):
            if option in kwargs:
                given[option] = kwargs.pop(option)
        options = Options(**{key: given[key] for key in _MODEL_OPTIONS & given.keys()})
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{name}: {error}") from None
        bound.apply_defaults()
        arguments = Arguments(bound.arguments, self.constants)

        names = {
            name
            for function in self.reachable()
            for name in _names(getattr(function, "fn", function).__code__)
        }
        kernel_type = KernelType(
            options.kernel_type or infer_kernel_type(names, options.matmul_cube_only)
        )
        insert_sync = options.insert_sync
        device = current_device()
        check_block_count(name, kernel_type, blocks, device.part)
        cubes, vectors = CORES_PER_BLOCK[kernel_type]
        spec = LaunchSpec(
            kernel=name,
            site=Site(self.fn.__code__.co_filename, self.fn.__code__.co_firstlineno),
            part=device.part,
            blocks=blocks,
            cubes_per_block=cubes,
            vectors_per_block=vectors,
            arguments=tuple(arguments.memory.buffers.values()),
            auto_sync=bool(options.auto_sync),
            insert_sync="LocalTensorAuto" in names if insert_sync is None else insert_sync,
        )

        def run_core(_: Core) -> None:
            call = inspect.BoundArguments(self.signature, arguments.for_core())  # type: ignore[arg-type]
            self._body(*call.args, **call.kwargs)

        try:
            device._launch(spec, run_core)
        finally:
            arguments.memory.write_back()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _callees(function: FunctionType) -> Iterator[JITFunction | FunctionType]:
    names = list(dict.fromkeys(_names(function.__code__)))
    values = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # The enclosing function has not bound it yet.
            continue
    seen_owners = set()
    for value in values:
        if isinstance(value, JITFunction):
            yield value
        elif isinstance(value, FunctionType):
            if not is_internal(value.__code__.co_filename):
                yield value
        elif isinstance(value, ModuleType | type) and id(value) not in seen_owners:
            seen_owners.add(id(value))
            members = vars(value)
            values.extend(members.values() if isinstance(value, type) else map(members.get, names))


@overload
def jit(fn: Callable[..., Any], /) -> JITFunction: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], JITFunction]: ...
@Api("jit", "kernel/jit")
def jit(fn: Any = None, /, **options: Any) -> Any:
    """Mark a function as kernel code. Options may also be given at the launch, as keywords."""
    if fn is None:
        return lambda function: JITFunction(function, options)
    return JITFunction(fn, options)
