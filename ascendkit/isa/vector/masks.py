"""The mask register, and the span that a call's count or mask selects."""

from operator import index
from typing import Any

from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import MaskMode
from ascendkit.isa.memory.operands import IN_BOUNDS
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rules import COUNT, MASK, REPEATS
from ascendkit.isa.vector.spans import Span, counted, masked
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site

_WORD = (1 << 64) - 1
_ALL_LANES = (1 << 128) - 1
# Far more than UB holds: listing that many lanes one by one would exhaust the host.
_MOST_LANES = 1 << 22

MODE_RESTORED = Rule(
    "A kernel must return to normal mode with `set_mask_norm` before it ends",
    consequence="The next kernel on this core reads its masks as counts",
    fix="call set_mask_norm and reset_mask after the last use",
    severity="warning",
)

_PAGE = "vector/masks"
_SET_MASK_COUNT = Api("set_mask_count", _PAGE, constraints=(MODE_RESTORED,))
_SET_MASK_NORM = Api("set_mask_norm", _PAGE)
_SET_VECTOR_MASK = Api("set_vector_mask", _PAGE, constraints=(MASK,))
_RESET_MASK = Api("reset_mask", _PAGE)


class MaskRegister:
    """One bit for each lane of a repeat; in counter mode, the number of elements."""

    __slots__ = ("counting", "counting_since", "value")

    def __init__(self) -> None:
        self.counting_since: Site | None = None
        self.reset()

    def reset(self) -> None:
        self.value = _ALL_LANES
        self.counting = False


def count_span(core: Core, count: Any, width: int) -> Span | None:
    """The span of a call with a count, which leaves the register reset. None if it is empty."""
    if count is None:
        raise TypeError(f"{core.api.name} needs a count, or a mask with repeats and strides")
    core.state(MaskRegister).reset()
    return _counted(core, index(count), width)


def mask_span(
    core: Core, mask: Any, repeats: Any, width: int, is_set_mask: Any = True, limited: bool = True
) -> Span | None:
    """The span of a call with a mask and repeats. None if it is empty.

    Unless it is `limited`, the library splits the call, so that any number of repeats will do.
    """
    if repeats is None or (mask is None and is_set_mask):
        raise TypeError(f"{core.api.name} needs a mask and a number of repeats with its strides")
    register = core.state(MaskRegister)
    if is_set_mask:
        register.value = _register_value(core, mask, width, register.counting)
    if register.counting:
        return _counted(core, register.value & _WORD, width)
    repeats = index(repeats)
    if not (REPEATS if limited else COUNT).holds(core, repeats):
        return None
    span = masked(repeats, width, register.value & (1 << width) - 1)
    return _bounded(core, span) if span.size else None


def _counted(core: Core, count: int, width: int) -> Span | None:
    if 0 < count <= _MOST_LANES:
        return counted(count, width)
    return _bounded(core, counted(count, width)) if count and COUNT.holds(core, count) else None


def _bounded(core: Core, span: Span) -> Span:
    if span.size > _MOST_LANES:
        IN_BOUNDS.stop(core, f"it covers {span.size:,} elements, far more than UB holds")
    return span


def _register_value(core: Core, mask: Any, width: int, counting: bool) -> int:
    if isinstance(mask, list | tuple):
        if not 1 <= len(mask) <= 2:
            raise ValueError(f"a bit mask is [low 64 bits, high 64 bits], not {len(mask)} words")
        # A repeat of up to 64 lanes has one word of mask, and the device ignores the other.
        words = mask if width > 64 else mask[:1]
        return sum((index(word) & _WORD) << 64 * place for place, word in enumerate(words))
    lanes = index(mask)
    if counting:
        return lanes
    if not 0 <= lanes <= width:
        MASK.broken(core, f"mask is {lanes}, and a repeat has {width} lanes")
        lanes = width
    return (1 << lanes) - 1


@_SET_MASK_COUNT
def set_mask_count() -> None:
    """Switch to counter mode, where a mask is the total number of elements.

    The number of repeats then follows from the mask, and `repeat_times` is ignored. Any call
    with a count switches back to normal mode.
    """
    core = _SET_MASK_COUNT.enter()
    register = core.state(MaskRegister)

    def check_restored() -> None:
        if register.counting and register.counting_since:
            core.api, core.site = _SET_MASK_COUNT, register.counting_since
            MODE_RESTORED.broken(core, "the kernel ends in counter mode")

    if register.counting_since is None:
        core.at_exit.append(check_restored)
    register.counting, register.counting_since = True, core.site


@_SET_MASK_NORM
def set_mask_norm() -> None:
    """Switch to normal mode, the default, where a mask selects the lanes of every repeat."""
    _SET_MASK_NORM.enter().state(MaskRegister).counting = False


@_SET_VECTOR_MASK
def set_vector_mask(*mask: Any, dtype: DataType, mode: MaskMode) -> None:
    """Set the mask for the calls that pass `is_set_mask=False`.

    Give a length, or the high and then the low 64 bits. `mode` says how to read a length; it
    does not switch the mode. Every call that sets its own mask overwrites this one.
    """
    core = _SET_VECTOR_MASK.enter()
    if not 1 <= len(mask) <= 2:
        raise TypeError("set_vector_mask takes a length, or mask_high and mask_low")
    counting = expect(mode, MaskMode, "mode") is MaskMode.COUNTER
    width = REPEAT_BYTES // max(expect(dtype, DataType, "dtype").itemsize, 2)
    value = mask[0] if len(mask) == 1 else mask[::-1]
    core.state(MaskRegister).value = _register_value(core, value, width, counting)


@_RESET_MASK
def reset_mask() -> None:
    """Make every lane live again."""
    _RESET_MASK.enter().state(MaskRegister).value = _ALL_LANES
