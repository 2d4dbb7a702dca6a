"""The mask register, and the span that a call's count or mask selects."""

from operator import index
from typing import Any, SupportsIndex

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import MaskMode
from ascendkit.isa.memory.operands import IN_BOUNDS
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rules import (
    COUNT,
    MASK,
    MASK_KNOWN,
    MODE_KNOWN,
    NORMAL_MODE,
    REPEATS,
    SOME_ELEMENTS,
    TOTAL_IN_A_LIST,
    library_file,
)
from ascendkit.isa.vector.spans import Span, counted, masked
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site

_WORD = (1 << 64) - 1
ALL_LANES = (1 << 128) - 1
_LEFT_OVER = -1
"""Stands for a mask that a library call left behind. It selects every lane."""
# Far more than UB holds: listing that many lanes one by one would exhaust the host.
_MOST_LANES = 1 << 22

MODE_RESTORED = Rule(
    "A kernel must return to normal mode with `set_mask_norm` before it ends",
    consequence="The next kernel on this core reads its masks as counts",
    fix="call set_mask_norm and reset_mask after the last use",
    severity="warning",
)

_PAGE, _DECIDED_BY = "vector/masks", "impl/basic_api/kernel_reg.h"
_SET_MASK_COUNT = Api(
    "set_mask_count",
    _PAGE,
    constraints=(MODE_RESTORED,),
    decided_by=library_file("vec_template", ARCH_3510),
)
_SET_MASK_NORM = Api("set_mask_norm", _PAGE, decided_by=_DECIDED_BY)
_SET_VECTOR_MASK = Api("set_vector_mask", _PAGE, constraints=(MASK,), decided_by=_DECIDED_BY)
_RESET_MASK = Api("reset_mask", _PAGE, decided_by=_DECIDED_BY)


class MaskRegister:
    """One bit for each lane of a repeat; in counter mode, the number of elements.

    `value` and `counting` follow the API reference, in which every call writes the register. The
    `held` pair is what a library that mostly leaves it alone has there.
    """

    __slots__ = ("counting", "counting_since", "held_counting", "held_value", "value")

    def __init__(self) -> None:
        self.counting_since: Site | None = None
        self.reset()

    def reset(self) -> None:
        self.value = self.held_value = ALL_LANES
        self.counting = self.held_counting = False

    def after_count(self) -> None:
        self.value = ALL_LANES
        self.counting = False


def in_counter_mode(core: Core) -> bool:
    register = core.state(MaskRegister)
    return (
        register.counting if core.architecture.vector.calls_write_mask else register.held_counting
    )


def leave_mask(core: Core, everywhere: bool = False) -> None:
    """Note a library call that leaves a mask of its own on 2201, or `everywhere`."""
    register = core.state(MaskRegister)
    if everywhere or core.architecture.vector.calls_write_mask:
        register.value = register.held_value = _LEFT_OVER


def count_span(core: Core, count: Any, width: int, by_masks: bool = False) -> Span | None:
    """The span of a call with a count. None if it is empty.

    If 2201 issues it `by_masks`, it needs normal mode and does not restore the register.
    """
    if count is None:
        raise TypeError(f"{core.api.name} needs a count, or a mask with repeats and strides")
    register = core.state(MaskRegister)
    if not (by_masks and core.architecture.vector.calls_write_mask):
        register.after_count()
    elif register.counting:
        NORMAL_MODE.broken(core, "the core is in counter mode")
    return _counted(core, index(count), width)


def _mask_in_force(core: Core, mask: Any, width: int, is_set_mask: bool, counting: bool) -> int:
    register = core.state(MaskRegister)
    if counting and not register.counting:
        MODE_KNOWN.broken(core, "the core is still in counter mode")
    if is_set_mask:
        register.value = _register_value(core, mask, width, counting)
        if not isinstance(mask, list | tuple):
            if counting and register.value > 1:
                TOTAL_IN_A_LIST.broken(core, f"mask is {register.value}")
        elif not counting:
            register.held_value = register.value
        return register.value
    value = register.value if core.architecture.vector.calls_write_mask else register.held_value
    if value == _LEFT_OVER:
        MASK_KNOWN.broken(core, "an earlier call has overwritten the mask")
    elif (value ^ register.value) & (_WORD if counting else (1 << width) - 1):
        MASK_KNOWN.broken(core, "the register holds an older mask")
    return value


def mask_span(
    core: Core, mask: Any, repeats: Any, width: int, is_set_mask: bool = True, limited: bool = True
) -> Span | None:
    """The span of a call with a mask and repeats. None if it is empty.

    Unless it is `limited`, the library splits the call, so that any number of repeats will do.
    """
    if repeats is None or (mask is None and is_set_mask):
        raise TypeError(f"{core.api.name} needs a mask and a number of repeats with its strides")
    counting = in_counter_mode(core)
    value = _mask_in_force(core, mask, width, is_set_mask, counting)
    if counting:
        return _counted(core, value & _WORD, width)
    repeats = index(repeats)
    if not (REPEATS if limited else COUNT).holds(core, repeats):
        return None
    if not repeats:
        SOME_ELEMENTS.broken(core, "it has no repeats")
    span = masked(repeats, width, value & (1 << width) - 1)
    return _bounded(core, span) if span.size else None


def _counted(core: Core, count: int, width: int) -> Span | None:
    if 0 < count <= _MOST_LANES:
        return counted(count, width)
    if not count:
        SOME_ELEMENTS.broken(core, "its count is 0")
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

    The number of repeats then follows from the mask, and `repeat_times` is ignored. On 2201 a call
    must get its total as `[total, 0]`, or from `set_vector_mask`. End the mode with
    `set_mask_norm`: on 2201 most calls with a count also do, but on 3510 none does.
    """
    core = _SET_MASK_COUNT.enter()
    register = core.state(MaskRegister)

    def check_restored() -> None:
        if in_counter_mode(core) and register.counting_since:
            core.api, core.site = _SET_MASK_COUNT, register.counting_since
            MODE_RESTORED.broken(core, "the kernel ends in counter mode")

    if register.counting_since is None:
        core.at_exit.append(check_restored)
    register.counting = register.held_counting = True
    register.counting_since = core.site


@_SET_MASK_NORM
def set_mask_norm() -> None:
    """Switch to normal mode, the default, where a mask selects the lanes of every repeat."""
    register = _SET_MASK_NORM.enter().state(MaskRegister)
    register.counting = register.held_counting = False


@_SET_VECTOR_MASK
def set_vector_mask(*mask: SupportsIndex, dtype: DataType, mode: MaskMode) -> None:
    """Set the mask for the calls that pass `is_set_mask=False`.

    Give a length, or the high and then the low 64 bits. `mode` says how to read a length; it
    does not switch the mode. Set it again after any call that has a mask or count of its own.
    """
    core = _SET_VECTOR_MASK.enter()
    if not 1 <= len(mask) <= 2:
        raise TypeError("set_vector_mask takes a length, or mask_high and mask_low")
    counting = expect(mode, MaskMode, "mode") is MaskMode.COUNTER
    width = REPEAT_BYTES // max(expect(dtype, DataType, "dtype").itemsize, 2)
    # Both words reach the register whatever the type, for later calls on narrower ones.
    value, width = (mask[0], width) if len(mask) == 1 else (mask[::-1], ALL_LANES.bit_length())
    register = core.state(MaskRegister)
    register.value = register.held_value = _register_value(core, value, width, counting)


@_RESET_MASK
def reset_mask() -> None:
    """Make every lane live again."""
    register = _RESET_MASK.enter().state(MaskRegister)
    register.value = register.held_value = ALL_LANES


cpp(_SET_MASK_COUNT, "void SetMaskCount();")
cpp(_SET_MASK_NORM, "void SetMaskNorm();")
cpp(_RESET_MASK, "void ResetMask();")
cpp(
    _SET_VECTOR_MASK,
    """
    <T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(uint64_t maskHigh, uint64_t maskLow)
        => (maskHigh, maskLow, dtype=T, mode=mode);
    <T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(int32_t len)
        => (len, dtype=T, mode=mode);
""",
)
