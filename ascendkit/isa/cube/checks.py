"""The checks that the Cube instructions share: field ranges, memories, types and features."""

from collections.abc import Collection, Mapping
from operator import attrgetter, index
from typing import Any

from ascendkit.hardware.architectures import ARCHITECTURES, Architecture
from ascendkit.hardware.cube import Feature
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import SUPPORTED_TYPE, InRange, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor, space_of
from ascendkit.machine.core import Core

RIGHT_MEMORY = Rule(
    "Each operand must be in a memory that the instruction can reach",
    consequence="The kernel does not compile, or the instruction addresses another memory",
    fix="give the tensor the TPosition of that memory",
)
MATCHING_TYPES = Rule(
    "The operands' types must be one of the combinations that the instruction has",
    consequence="The kernel does not compile",
)

_REMEMBERED = 4096


def field_range(
    name: str, low: int, high: int, architectures: tuple[Architecture, ...] = ARCHITECTURES
) -> InRange:
    return InRange(
        name,
        low,
        high,
        consequence="The field overflows, so another amount of data is handled",
        fix="check the unit in which the field counts, and split a larger block over several calls",
        architectures=architectures,
    )


class Fields:
    """Reads a struct's integer fields in the order given, checking those that have a range."""

    def __init__(self, *fields: str | InRange) -> None:
        self._fields = fields
        self._names = [field if isinstance(field, str) else field.subject for field in fields]
        self._get = attrgetter(*self._names)
        self.ranges = tuple(field for field in fields if isinstance(field, InRange))
        self._valid: set[tuple[int, ...]] = set()

    def read(self, core: Core, params: object) -> tuple[int, ...] | None:
        """The values, or None once one that is out of range has been reported."""
        given = self._get(params)
        try:
            values = tuple(map(index, given))
        except TypeError:
            values = tuple(map(_integer, given, self._names))
        if values not in self._valid:
            pairs = zip(self._fields, values, strict=True)
            held = [field.holds(core, value) for field, value in pairs if type(field) is InRange]
            if not all(held):
                return None
            if len(self._valid) < _REMEMBERED:
                self._valid.add(values)
        return values


def _integer(value: Any, name: str) -> int:
    try:
        return index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def expect(core: Core, params: object, *kinds: type) -> None:
    if not isinstance(params, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"{core.api.name} takes {wanted}, not {type(params).__name__}")


def needs(core: Core, feature: Feature) -> None:
    """End the launch, naming the migration step, if this architecture lacks `feature`."""
    instead = core.architecture.cube.lacks.get(feature)
    if instead is not None:
        message = f"{feature.value} is not available on architecture {core.architecture.name}"
        core.stop("unsupported", message, fix=instead, doc=core.api.doc)


def lies_in(core: Core, tensor: Tensor, role: str, spaces: Collection[Space]) -> bool:
    space = space_of(tensor, role)
    if space in spaces:
        return True
    wanted = " or ".join(space.name for space in spaces)
    return RIGHT_MEMORY.broken(core, f"{role} is in {space.name}, not {wanted}")


def takes(core: Core, dtype: DataType, types: Mapping[Architecture, Collection[DataType]]) -> bool:
    """`Api.accepts`, for a form that has fewer types than its API."""
    supported = types[core.architecture]
    return dtype in supported or SUPPORTED_TYPE.broken(
        core, f"got {dtype}; this form has {', '.join(map(str, supported)) or 'none'} here"
    )


def same_type(core: Core, dst: Tensor, src: Tensor) -> bool:
    return dst.dtype is src.dtype or MATCHING_TYPES.broken(
        core, f"dst is {dst.dtype} and src is {src.dtype}, but they must be the same"
    )
