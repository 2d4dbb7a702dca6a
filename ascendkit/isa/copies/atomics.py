"""The atomic mode, in which a core's stores to GM combine with what is there."""

import numpy as np

from ascendkit.isa import dtypes
from ascendkit.isa.declarations import Api, Rule, everywhere
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site

ATOMIC_TYPE = Rule(
    "While an atomic mode is set, every store to GM must have that mode's data type",
    consequence="The bytes are combined as the wrong type",
    fix="call @set_atomic_none after the atomic stores",
)
ATOMIC_CLEARED = Rule(
    "An atomic mode should be switched off before the kernel ends",
    consequence="The setting can outlive the kernel and change the stores of the next one",
    fix="call @set_atomic_none after the atomic stores",
    severity="warning",
)

# In the order of their codes in the control register.
_TYPES = (dtypes.float32, dtypes.float16, dtypes.int16, dtypes.int32, dtypes.int8, dtypes.bfloat16)
_OPERATIONS = (np.add, np.maximum, np.minimum)


def _declare(name: str, *constraints: Rule, typed: bool = True) -> Api:
    return Api(
        name,
        "copy/atomics",
        dtypes=everywhere(*_TYPES) if typed else {},
        constraints=constraints,
        decided_by="impl/basic_api/dav_c220/kernel_operator_set_atomic_impl.h",
    )


_ADD = _declare("set_atomic_add", ATOMIC_TYPE, ATOMIC_CLEARED)
_MAX = _declare("set_atomic_max", ATOMIC_TYPE, ATOMIC_CLEARED)
_MIN = _declare("set_atomic_min", ATOMIC_TYPE, ATOMIC_CLEARED)
_TYPE = _declare("set_atomic_type", ATOMIC_TYPE, ATOMIC_CLEARED)
_NONE = _declare("set_atomic_none", typed=False)


class AtomicMode:
    """Two fields of the control register. Naming a type is what switches the mode on."""

    def __init__(self) -> None:
        self.operation: np.ufunc = np.add
        self.dtype: DataType | None = None
        self._set_by: tuple[Site, Api] | None = None

    @property
    def bits(self) -> int:
        code = 0 if self.dtype is None else _TYPES.index(self.dtype) + 1
        return _OPERATIONS.index(self.operation) << 3 | code

    def set_bits(self, core: Core, bits: int) -> None:
        operation, code = divmod(bits, 8)
        if operation >= len(_OPERATIONS) or code > len(_TYPES):
            raise ValueError(f"no atomic mode has operation {operation} and type {code}")
        self.set(core, _OPERATIONS[operation], _TYPES[code - 1] if code else None)

    def set(self, core: Core, operation: np.ufunc, dtype: DataType | None) -> None:
        self.operation, self.dtype = operation, dtype
        if self._set_by is None:
            core.at_exit.append(lambda: self._check_cleared(core))
        self._set_by = core.site, core.api

    def combining(self, core: Core, dtype: DataType) -> np.ufunc | None:
        """How a store of `dtype` meets what GM holds; None if it replaces it."""
        if self.dtype is None:
            return None
        if self.dtype is not dtype:
            ATOMIC_TYPE.broken(core, f"dst is {dtype} and the atomic mode is {self.dtype}")
        return self.operation

    def _check_cleared(self, core: Core) -> None:
        if self.dtype is not None and self._set_by is not None:
            core.site, core.api = self._set_by
            ATOMIC_CLEARED.broken(core, "the mode is still set when the kernel ends")


def _switch_on(core: Core, operation: np.ufunc | None, dtype: DataType) -> None:
    if core.api.accepts(core, dtype):
        mode = core.state(AtomicMode)
        mode.set(core, operation or mode.operation, dtype)


@_ADD
def set_atomic_add(dtype: DataType = dtypes.float32) -> None:
    """Make this core's later stores to GM add to what is there."""
    _switch_on(_ADD.enter(), np.add, dtype)


@_MAX
def set_atomic_max(dtype: DataType = dtypes.float32) -> None:
    """Make this core's later stores to GM keep the larger value."""
    _switch_on(_MAX.enter(), np.maximum, dtype)


@_MIN
def set_atomic_min(dtype: DataType = dtypes.float32) -> None:
    """Make this core's later stores to GM keep the smaller value."""
    _switch_on(_MIN.enter(), np.minimum, dtype)


@_TYPE
def set_atomic_type(dtype: DataType = dtypes.float32) -> None:
    """Switch the atomic mode on for `dtype`, with the operation last chosen, or else addition."""
    _switch_on(_TYPE.enter(), None, dtype)


@_NONE
def set_atomic_none() -> None:
    """Make stores to GM overwrite again."""
    _NONE.enter().state(AtomicMode).dtype = None


cpp(_ADD, "<T> void SetAtomicAdd() => (T);")
cpp(_MAX, "<T> void SetAtomicMax() => (T);")
cpp(_MIN, "<T> void SetAtomicMin() => (T);")
cpp(_TYPE, "<T> void SetAtomicType() => (T);")
cpp(_NONE, "void SetAtomicNone(); void DisableDmaAtomic();")
