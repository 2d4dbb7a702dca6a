"""Making masks, and computing with them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ascendkit.hardware.registers import MASKING, REGISTER_BYTES
from ascendkit.isa.declarations import Api, InRange
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.registers.declaring import ANY, declare, instruction, refuse, require
from ascendkit.isa.registers.enums import HighLowPart, MaskPattern
from ascendkit.isa.registers.forms import MASK, Form, clean, lanewise, moving
from ascendkit.isa.registers.function import VectorFunction, running
from ascendkit.isa.registers.types import B16_B32
from ascendkit.isa.vector.masks import MaskRegister
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array

MASK_PART = InRange(
    "offset",
    0,
    31,
    consequence="The kernel does not compile",
    fix="a 16-bit type has only 16 parts",
)

_CREATE = instruction("create_mask", "masks", "maskreg")
_UPDATE = instruction("update_mask", "masks", "maskreg")
_FROM_SPR = instruction("move_mask", "masks", "maskreg", B16_B32)
_FROM_BITS = instruction("mask_gen_with_reg_tensor", "masks", "maskreg", B16_B32, (MASK_PART,))
_SINGLY = MASKING._replace(paired=False)


def _fill(mask: Array, bits: Array) -> None:
    mask[...] = bits


def _stacked(masks: list[bytes]) -> Array:
    return np.frombuffer(b"".join(masks), np.uint8).reshape(len(masks), REGISTER_BYTES)


_CONSTANTS = {
    api: Form(api, (MASK,), (), MASKING, _fill, clean, _stacked)
    for api in (_CREATE, _UPDATE, _FROM_SPR)
}


def _set(core: Core, function: VectorFunction, mask: int, bits: bytes) -> None:
    function.masks[function.rows] = bits
    function.record(core, _CONSTANTS[core.api], (mask,), (), bits)


@cache
def _lanes(step: int, count: int, every: int = 1) -> bytes:
    bits = np.zeros(REGISTER_BYTES, np.uint8)
    bits[: count * step : every * step] = 1
    return bits.tobytes()


@_CREATE
def create_mask(mask: int, lanes: int, pattern: MaskPattern) -> None:
    """A mask of a fixed pattern: `MaskReg CreateMask<T, pattern = ALL, trait = RegTraitNumOne>()`.

    A mask has a bit for each byte of a register, and a lane obeys the lowest bit of its bytes.
    """
    name = pattern.name
    fractions = {"ALLF": 0, "H": lanes // 2, "Q": lanes // 4}
    count = int(name[2:]) if name.startswith("VL") else fractions.get(name, lanes)
    every = int(name[1]) if name.startswith("M") else 1
    _set(*running(_CREATE), mask, _lanes(REGISTER_BYTES // lanes, count, every))


@_UPDATE
def update_mask(mask: int, lanes: int, count: int) -> None:
    """A mask of the first `count` lanes: `MaskReg UpdateMask<T, trait>(uint32_t& count)`.

    It takes a register's lanes off `count`, down to 0, so the next call gives the next mask.
    """
    _set(*running(_UPDATE), mask, _lanes(REGISTER_BYTES // lanes, min(count, lanes)))


@_FROM_SPR
def move_mask(mask: int, dtype: DataType) -> None:
    """The mask that `SetVectorMask` left: `MaskReg MoveMask<T>()`."""
    core, function = running(_FROM_SPR)
    require(dtype, B16_B32)
    value, size = core.state(MaskRegister).value, dtype.itemsize
    _set(core, function, mask, bytes(value >> bit // size & 1 for bit in range(REGISTER_BYTES)))


@cache
def _bits_form(dtype: DataType, offset: int) -> Form:
    require(dtype, B16_B32)
    size = REGISTER_BYTES // 8 // dtype.itemsize
    if not 0 <= offset < REGISTER_BYTES // size:
        refuse(MASK_PART, f"it is {offset} for {dtype}")
    part = np.s_[:, offset * size : (offset + 1) * size]

    def kernel(mask: Array, src: Array) -> None:
        mask[...] = np.unpackbits(src[part], axis=1, bitorder="little").repeat(dtype.itemsize, 1)

    def flow(mask: Array, src: Array, _: object) -> None:
        mask[...] = src[part].repeat(8 * dtype.itemsize, 1)

    cost = _SINGLY._replace(interval=4)
    return Form(_FROM_BITS, (MASK,), (MASK,), cost, kernel, flow, reach=(offset + 1) * size)


@_FROM_BITS
def mask_gen_with_reg_tensor(dtype: DataType, width: int, offset: int, dst: int, src: int) -> None:
    """A mask from part `offset` of a register, which holds one bit for each lane."""
    core, function = running(_FROM_BITS)
    function.record(core, _bits_form(dtype, offset), (dst,), (src,))


def _bitwise(api: Api, test: Callable[..., Array], sources: int) -> Callable[..., None]:
    def kernel(dst: Array, *operands: Array) -> None:
        dst[...] = test(*operands)

    form = lanewise(api, kernel, (MASK,), (MASK,) * sources, MASKING)

    def run(dst: int, *operands: int) -> None:
        core, function = running(api)
        function.record(core, form, (dst,), operands)

    return run


def declare_logic(api: Api, name: str, test: Callable[..., Array], sources: int) -> None:
    """The overload of a bitwise instruction that works on masks."""
    names = ["src"] if sources == 1 else ["src0", "src1"]
    declare(
        api,
        f"void {name}(MaskReg& dst, {''.join(f'MaskReg& {n}, ' for n in names)}MaskReg& mask)"
        f" => on_masks(#dst, {''.join(f'#{n}, ' for n in names)}#mask);",
        also="MaskMov" if name == "Move" else f"Mask{name}",
        on_masks=_bitwise(api, test, sources),
    )


def declare_resizing(api: Api, name: str, *, packs: bool) -> None:
    """The overload of `Pack` or `UnPack` that works on masks."""

    @cache
    def form(part: HighLowPart) -> Form:
        half = np.s_[:, part * REGISTER_BYTES // 2 : (part + 1) * REGISTER_BYTES // 2]
        target, source = (half, np.s_[:, ::2]) if packs else (np.s_[:, ::2], half)

        def kernel(dst: Array, src: Array) -> None:
            dst[...] = 0
            dst[target] = src[source]

        return moving(api, kernel, (MASK,), (MASK,), _SINGLY)

    def run(part: HighLowPart, dst: int, src: int) -> None:
        core, function = running(api)
        function.record(core, form(part), (dst,), (src,))

    declare(
        api,
        f"<HighLowPart part = HighLowPart::LOWEST> void {name}(MaskReg& dst, MaskReg& src)"
        " => on_masks(part, #dst, #src);",
        also=f"Mask{name}",
        on_masks=run,
    )


declare(
    _CREATE,
    "void CreateMask(uint64_t mask, int lanes, Reg::MaskPattern pattern);",
    namespace="ascendkit",
)
declare(
    _UPDATE, "void UpdateMask(uint64_t mask, int lanes, uint32_t count);", namespace="ascendkit"
)
declare(_FROM_SPR, "<T> void MoveMask(uint64_t mask) => (mask, T);", namespace="ascendkit")
declare(
    _FROM_BITS,
    f"""<{ANY}, int16_t offset, U> void MaskGenWithRegTensor(MaskReg& dst, U& srcReg)
        => (@U, offset, #dst, #srcReg);""",
)
