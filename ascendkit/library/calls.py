"""How a high-level vector API is declared, and the checks with which each call starts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from operator import index
from typing import Any, ParamSpec, SupportsIndex, TypeVar

from ascendkit.hardware.architectures import ARCH_3510, Architecture
from ascendkit.hardware.units import BLOCK_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Constraint, Rule, everywhere
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.masks import MaskRegister
from ascendkit.library import scratch
from ascendkit.library.scratch import Need
from ascendkit.machine.core import RUNNING_CORE

P = ParamSpec("P")
R = TypeVar("R")
Number = float | Scalar
Types = Mapping[Architecture, Sequence[DataType]]

DESTINATION_APART = Rule(
    "The destination should not overlap a source",
    consequence="The vendor does not support it, since the library may keep temporaries there",
    fix="write to another buffer",
    severity="warning",
)
WHOLE_BLOCK_ROWS = Rule(
    "The shape must be given, and its last axis must fill whole 32-byte blocks",
    consequence="Rows start at the wrong elements",
    fix="pad the rows, and give their true length as the original shape",
)
TILING_COVERS = Rule(
    "The tiling must describe exactly the rows of the operands",
    consequence="The library does only what the tiling says, and leaves other rows unwritten",
    fix="fill the tiling with the API's host function, for this shape and enough scratch space",
)
PACKED_ROWS = Rule(
    "`srcInnerPad` should be false, and the rows packed",
    consequence="The library ignores it, and so takes the padding for elements",
    fix="pack the rows and pass false, or give the padded length as the shape",
    architectures=(ARCH_3510,),
    severity="warning",
)
KEEPS_SOURCE = Rule(
    "A call whose source the library changes should set `isReuseSource`",
    consequence="The source is lost, although the model keeps it",
    fix="set isReuseSource, and work on a copy if the source is needed again",
    architectures=(ARCH_3510,),
    severity="warning",
)
ALIGNED_ROWS = Rule(
    "Each row of a mask or of int8 results should fill whole 32-byte blocks",
    consequence="The library reaches the later rows with instructions that need aligned addresses",
    fix="pad the rows",
    architectures=(ARCH_3510,),
    severity="warning",
)
FLOATS = everywhere(*rules.FLOATS)
_SOURCES = "impl/adv_api/detail/"


class Refused(Exception):  # noqa: N818 - It is no error of ours: the finding has been made.
    """Leaves a call that broke a constraint, or that this core does not run."""


def only_3510(*dtypes: DataType) -> Types:
    return {ARCH_3510: dtypes}


def library_api(
    name: str,
    page: str,
    decided_by: str,
    dtypes: Types = FLOATS,
    constraints: Sequence[Constraint] = (),
    *,
    doc: str = "",
    module: str = "adv.",
    migration: str = "build it from the basic vector instructions",
) -> Callable[[Callable[P, R]], Callable[P, R | None]]:
    """Declare an API that exists where it has `dtypes`. A family passes each member's `doc`."""
    api = Api(
        module + name,
        f"adv/{page}",
        pipes=(Pipe.V,),
        dtypes=dtypes,
        constraints=(SAME_TYPE, *constraints, *rules.TENSOR_RULES),
        architectures=tuple(dtypes),
        migration=migration if len(dtypes) == 1 else "",
        decided_by=decided_by if decided_by.startswith("impl/") else _SOURCES + decided_by,
    )

    def declare(function: Callable[P, R]) -> Callable[P, R | None]:
        function.__name__ = function.__qualname__ = name
        function.__doc__ = doc or function.__doc__

        @wraps(function)
        def entered(*args: P.args, **kwargs: P.kwargs) -> R | None:
            api.enter()
            with suppress(Refused):
                return function(*args, **kwargs)
            return None

        return api(entered)

    return declare


def require(holds: object) -> None:
    if not holds:
        raise Refused


def _meet(one: Tensor, size: int, other: Tensor, other_size: int) -> bool:
    return one.offset < other.offset + other_size and other.offset < one.offset + size


class Call:
    """One running call. Its operands are given by their roles; None and numbers are passed over."""

    def __init__(self, **operands: object) -> None:
        core = RUNNING_CORE.get()
        assert core is not None
        self.core, self._api = core, core.api
        self._operands: dict[str, Any] = {
            role: operand
            for role, operand in operands.items()
            if role in ("dst", "src") or not isinstance(operand, int | float | Scalar | None)
        }
        require(rules.on_vector_core(core, [*self._operands], [*self._operands.values()]))
        self._counts: dict[str, int] = {}
        self.private = scratch.Private(core)
        self.share = 1.0
        """The part of the work for which the scratch space has room at once."""

    def check(self, holds: object, rule: Constraint, detail: str) -> None:
        require(holds or rule.broken(self.core, detail))

    def alike(self, *roles: str) -> None:
        """These operands must have one type, which the API supports."""
        given = [role for role in roles if role in self._operands]
        require(rules.of_one_type(self.core, given, [self._operands[role] for role in given]))

    def typed(self, roles: str, *allowed: DataType) -> None:
        for role in roles.split():
            if role in self._operands:
                require(rules.has_type(self.core, self._operands[role], role, *allowed))

    def count(self, given: SupportsIndex | None, whole: LocalTensor) -> int:
        count = index(whole.get_size() if given is None else given)
        require(rules.COUNT.holds(self.core, count) and count)
        return count

    def rows(self, rows: int, pitch: int, length: int, dtype: DataType) -> None:
        """There must be `rows` rows of `length` elements, `pitch` apart on the grid of blocks."""
        valid = rows > 0 and 0 < length <= pitch and pitch * dtype.itemsize % BLOCK_BYTES == 0
        self.check(valid, WHOLE_BLOCK_ROWS, f"got {rows} rows of {length} elements, {pitch} apart")

    def covers(self, covered: int, rows: int) -> None:
        self.check(
            covered == rows, TILING_COVERS, f"the tiling's rounds do {covered} rows of {rows}"
        )

    def sized(self, **counts: int) -> None:
        """The elements of operands that are not as long as `dst` and `src`, for `claim`."""
        self._counts |= counts

    def apart(
        self,
        count: int,
        sources: int | None = None,
        rule: Rule = DESTINATION_APART,
        of: str = "src",
    ) -> None:
        """`count` elements of `dst` should not meet as many, or `sources`, of each `src`."""
        for role in self._operands:
            if role.startswith(of) and self._meets_dst(count, role, sources or count):
                rule.broken(self.core, f"dst and {role} share bytes")

    def _meets_dst(self, count: int, role: str, other_count: int) -> bool:
        dst, other = self._operands.get("dst"), self._operands[role]
        return dst is not None and _meet(
            dst, count * dst.dtype.itemsize, other, other_count * other.dtype.itemsize
        )

    def room(self, given: LocalTensor | None) -> int:
        """The bytes of scratch space: those of the tensor, or else of the stack."""
        space = scratch.stack(self.core) if given is None else given
        # C++ may pass a tensor that was never given memory.
        if space is None or not hasattr(space, "buffer"):
            return 0
        require(rules.on_vector_core(self.core, ("the scratch space",), (space,)))
        return min(space.size, space.buffer.end - space.offset)

    def _scratch(self, given: LocalTensor | None) -> LocalTensor | None:
        space = scratch.stack(self.core) if given is None else given
        if space is None:
            scratch.STACK_HAS_PIPE.broken(self.core, "there is no TPipe to take scratch space from")
        return space

    def expect_room(self, given: LocalTensor | None, size: int) -> None:
        """The library writes `size` bytes of scratch space, whatever its host function says."""
        space = self._scratch(given)
        if space is not None and (room := self.room(space)) < size:
            scratch.ROOM_FOR_ALL.broken(self.core, f"it writes {size} bytes and there are {room}")

    def claim(
        self, given: LocalTensor | None, need: Need, count: int = 0, *, spread: bool = False
    ) -> None:
        """Use the scratch space as the device would. `dst` and each `src` have `count` elements.

        A library that is to `spread` its temporaries shares out all of a given tensor among them.
        """
        if not need.least or (space := self._scratch(given)) is None:
            return
        size = self.room(space)
        self.check(
            size >= need.least,
            scratch.ROOM_FOR_TEMPORARIES,
            f"{need.least} bytes of scratch space are needed and there are {size}",
        )
        if given is None or not spread:
            size = min(size, max(need))
        for role, operand in self._operands.items():
            elements = self._counts.get(role, count if role.startswith(("dst", "src")) else 0)
            free = not _meet(space, size, operand, max(elements * operand.dtype.itemsize, 1))
            self.check(free, scratch.SCRATCH_APART, f"the scratch space overlaps {role}")
        self.share = min(size / max(need), 1)
        scratch.overwrite(self.core, space, size)

    def spoil(self, roles: str, count: int) -> None:
        """The library leaves temporaries in these operands, other than one that is also `dst`."""
        for role in roles.split():
            operand = self._operands.get(role)
            if operand is not None and not self._meets_dst(1, role, count):
                scratch.overwrite(self.core, operand, count * operand.dtype.itemsize, role)

    def step(self, instruction: Callable[..., object], *operands: object) -> None:
        """Issue a basic instruction on which the next one depends, with the default mask."""
        mask = self.core.state(MaskRegister)
        before = mask.value, mask.counting, mask.held_value, mask.held_counting
        mask.reset()
        instruction(*operands)
        mask.reset()
        if self.core.architecture.library_uses_registers:  # Such a library leaves the mask alone.
            mask.value, mask.counting, mask.held_value, mask.held_counting = before
        self.core.barrier(Pipe.V)
        self.core.api = self._api

    def read(self, tensor: LocalTensor, position: int) -> float:
        """One element, on the Scalar unit, once the Vector unit has finished."""
        self.core.order(Pipe.V, Pipe.S, "library")
        value: float = tensor.get_value(position).value
        self.core.api = self._api
        return value
