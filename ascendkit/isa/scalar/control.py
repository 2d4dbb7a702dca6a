"""The control register, whose bits choose how results saturate and how stores combine."""

from enum import IntEnum

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.isa.copies.atomics import AtomicMode
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.signatures import cpp, cpp_enum
from ascendkit.machine.core import Core

HIFLOAT8_PRODUCTS = 45
"""When set, Mmad reads two E4M3 operands as HiFloat8."""
FLOATS_OVERFLOW = 48
"""When clear, a 16-bit or 8-bit float result saturates, and NaN becomes 0."""
FLOAT8_KEEPS_NAN = 50
INTEGERS_SATURATE = 53
CASTS_WRAP = 59
"""When clear, a conversion to an integer saturates."""
GLOBAL_SATURATION = 60
"""When set, bits 48 and 59 override the saturation that a register cast asks for."""

_ATOMIC_FIRST, _ATOMIC_LAST = 6, 10
_ATOMIC_BITS = 0b11111 << _ATOMIC_FIRST
_DEFAULT = 1 << GLOBAL_SATURATION | 1 << 3

KNOWN_BITS = Rule(
    "A write must name bit 48, or on 3510 one of bits 45, 48, 50, 53, 59 and 60 or a range within "
    "bits 6 to 10, and its value must fit",
    consequence="The kernel does not compile, or other settings change",
)
HAS_FLOAT8 = Rule(
    "`mode` must not be `FLOAT8`",
    consequence="The kernel does not compile",
    fix="leave the call out: this architecture has no 8-bit floats",
    architectures=(ARCH_2201,),
)
_PAGE, _DECIDED_BY = "kernel/control_register", "impl/basic_api/kernel_operator_common_intf_impl.h"
_SET = Api("set_ctrl_spr", _PAGE, constraints=(KNOWN_BITS,), decided_by=_DECIDED_BY)
_GET = Api("get_ctrl_spr", _PAGE, decided_by=_DECIDED_BY)
_RESET = Api(
    "reset_ctrl_spr",
    _PAGE,
    constraints=(KNOWN_BITS,),
    architectures=(ARCH_3510,),
    migration="write the default with @set_ctrl_spr",
    decided_by=_DECIDED_BY,
)
_SET_SATURATION, _GET_SATURATION = (
    Api(f"{verb}_saturation_flag", _PAGE, constraints=(HAS_FLOAT8,), decided_by=_DECIDED_BY)
    for verb in ("set", "get")
)
_WRITABLE = {
    ARCH_2201: {FLOATS_OVERFLOW},
    ARCH_3510: {
        *(HIFLOAT8_PRODUCTS, FLOATS_OVERFLOW, FLOAT8_KEEPS_NAN, INTEGERS_SATURATE),
        *(CASTS_WRAP, GLOBAL_SATURATION, *range(_ATOMIC_FIRST, _ATOMIC_LAST + 1)),
    },
}


class SaturationMode(IntEnum):
    """A kind of result whose saturation can be switched."""

    FLOAT = 0
    FLOAT8 = 1
    INT = 2
    CAST = 3


class OverrideStrategy(IntEnum):
    """Whether a register cast saturates as it asks, or as the control register says."""

    USE_API = 0
    USE_GLOBAL = 1


_SATURATION_BITS = (FLOATS_OVERFLOW, FLOAT8_KEEPS_NAN, INTEGERS_SATURATE, CASTS_WRAP)


class ControlRegister:
    """A core's bits, apart from those that its `AtomicMode` holds."""

    __slots__ = ("value",)

    def __init__(self) -> None:
        self.value = _DEFAULT

    def bit(self, position: int) -> bool:
        return bool(self.value >> position & 1)

    def reset(self) -> None:
        """What `init_soc_state` does on 3510, which leaves the floats' saturation alone."""
        self.value = _DEFAULT | self.value & 1 << FLOATS_OVERFLOW


def _read(core: Core) -> int:
    return core.state(ControlRegister).value | core.state(AtomicMode).bits << _ATOMIC_FIRST


def _write(core: Core, first: int, last: int, value: int) -> None:
    ones = (1 << last - first + 1) - 1
    whole = _read(core) & ~(ones << first) | (value & ones) << first
    core.state(ControlRegister).value = whole & ~_ATOMIC_BITS
    if ones << first & _ATOMIC_BITS:
        core.state(AtomicMode).set_bits(core, (whole & _ATOMIC_BITS) >> _ATOMIC_FIRST)


def _checked_write(core: Core, first: int, last: int, value: int) -> None:
    bits = range(first, last + 1)
    single_or_atomic = len(bits) == 1 or last <= _ATOMIC_LAST
    known = bits and single_or_atomic and _WRITABLE[core.architecture].issuperset(bits)
    if known and 0 <= value < 1 << len(bits):
        _write(core, first, last, value)
    else:
        KNOWN_BITS.broken(core, f"it writes {value} to bits {first} to {last}")


def _field(whole: int, first: int, last: int) -> int:
    if not 0 <= first <= last < 64:
        raise ValueError(f"the control register has no bits {first} to {last}")
    return whole >> first & (1 << last - first + 1) - 1


@_SET
def set_ctrl_spr(value: int, start_bit: int, end_bit: int) -> None:
    """Write `value` to the control register's bits from `start_bit` to `end_bit`."""
    _checked_write(_SET.enter(), start_bit, end_bit, value)


@_GET
def get_ctrl_spr(start_bit: int, end_bit: int) -> int:
    """The control register's bits from `start_bit` to `end_bit`."""
    return _field(_read(_GET.enter()), start_bit, end_bit)


@_RESET
def reset_ctrl_spr(start_bit: int, end_bit: int) -> None:
    """Give the control register's bits from `start_bit` to `end_bit` their defaults."""
    _checked_write(_RESET.enter(), start_bit, end_bit, _field(_DEFAULT, start_bit, end_bit))


def _saturation_bit(core: Core, mode: SaturationMode) -> int:
    if mode is SaturationMode.FLOAT8:
        HAS_FLOAT8.broken(core, "got FLOAT8")
    return _SATURATION_BITS[mode]


@_SET_SATURATION
def set_saturation_flag(enable_sat: bool, mode: SaturationMode) -> None:
    """Choose whether results of one kind saturate."""
    core = _SET_SATURATION.enter()
    bit = _saturation_bit(core, mode)
    _write(core, bit, bit, bool(enable_sat) == (mode is SaturationMode.INT))


@_GET_SATURATION
def get_saturation_flag(mode: SaturationMode) -> bool:
    """Whether results of one kind saturate."""
    core = _GET_SATURATION.enter()
    bit = _saturation_bit(core, mode)
    return core.state(ControlRegister).bit(bit) == (mode is SaturationMode.INT)


cpp_enum(SaturationMode, "enum class SaturationMode : uint8_t")
cpp_enum(OverrideStrategy, "enum class OverrideStrategy : uint8_t")
cpp(
    _SET,
    """
    <int8_t startBit, int8_t endBit> void SetCtrlSpr(int64_t value);
    [[3510]] <OverrideStrategy strategy> void SetSaturationStrategy() => (int(strategy), 60, 60);
""",
)
cpp(
    _GET,
    """
    <int8_t startBit, int8_t endBit> int64_t GetCtrlSpr();
    [[3510]] OverrideStrategy GetSaturationStrategy() => strategy(target(60, 60));
""",
    strategy=OverrideStrategy,
)
cpp(_RESET, "<int8_t startBit, int8_t endBit> void ResetCtrlSpr();")
cpp(_SET_SATURATION, "<SaturationMode mode> void SetSaturationFlag(bool enableSat);")
cpp(_GET_SATURATION, "<SaturationMode mode> bool GetSaturationFlag();")


cpp(
    _SET,
    "void SetOverflow(uint64_t ctrlValue) => (int(ctrlValue == 1), 48, 48);",
    namespace="ascendkit",
)
