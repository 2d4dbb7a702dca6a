"""The scalar unit's caches, and the reset of a core's registers."""

from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.isa.copies.atomics import AtomicMode
from ascendkit.isa.copies.loop_mode import LoopModes
from ascendkit.isa.cube.image_registers import ImageRegisters
from ascendkit.isa.cube.modes import Hf32
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.enums import CacheLine, DcciDst
from ascendkit.isa.memory.operands import Tensor, space_of
from ascendkit.isa.scalar.control import ControlRegister
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector.casts import ScaleRegister
from ascendkit.isa.vector.masks import MaskRegister
from ascendkit.isa.vector.params import expect
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import CLEAN_CACHE, Instruction

KNOWN_TARGET = Rule(
    "`dcci_dst` should not be `CACHELINE_ATOMIC`",
    consequence="The vendor does not support it here; the model takes it as `CACHELINE_OUT`",
    fix="pass CACHELINE_OUT",
    architectures=(ARCH_2201,),
    severity="warning",
)
FITS_THE_CACHE = Rule(
    "`pre_fetch_len`, which counts 2 KiB, should be below 16 on a Cube core and 8 on a Vector core",
    consequence="The instructions fetched do not fit the cache",
    severity="warning",
)

_PAGE = "memory/caches"
_DECIDED_BY = "impl/basic_api/dav_c220/kernel_operator_cache_impl.h"
_PRELOAD_DATA = Api("data_cache_preload", _PAGE, decided_by=_DECIDED_BY)
_PRELOAD_CODE = Api("icache_preload", _PAGE, constraints=(FITS_THE_CACHE,), decided_by=_DECIDED_BY)
_CLEAN = Api(
    "data_cache_clean_and_invalid",
    _PAGE,
    pipes=(Pipe.S,),
    constraints=(KNOWN_TARGET,),
    decided_by=_DECIDED_BY,
)
_INIT_SOC_STATE = Api(
    "init_soc_state", "kernel/init_soc_state", decided_by="impl/basic_api/kernel_utils.h"
)


@_CLEAN
def data_cache_clean_and_invalid(
    entire_type: CacheLine, dst: Tensor | DcciDst, dcci_dst: DcciDst | Tensor | None = None
) -> None:
    """Write back and drop the 64-byte line at `dst`, or the whole of the scalar data cache.

    `get_value` and `set_value` reach GM through this cache, so other cores and this core's copies
    see a scalar store only after this call.
    """
    core = _CLEAN.enter()
    tensor: Any = dcci_dst if isinstance(dst, DcciDst) else dst
    if DcciDst.CACHELINE_ATOMIC is dst or DcciDst.CACHELINE_ATOMIC is dcci_dst:
        KNOWN_TARGET.broken(core, "got CACHELINE_ATOMIC")
    if DcciDst.CACHELINE_UB is dst or DcciDst.CACHELINE_UB is dcci_dst:
        return  # The lines that hold GM stay as they are.
    if expect(entire_type, CacheLine, "entire_type") is CacheLine.ENTIRE_DATA_CACHE:
        core.issue(Instruction(CLEAN_CACHE, Pipe.S))
    elif space_of(tensor, "dst") is Space.GM:
        core.issue(Instruction(CLEAN_CACHE, Pipe.S, args=(tensor.buffer.memory, tensor.offset)))


@_PRELOAD_DATA
def data_cache_preload(src: Tensor, cache_offset: SupportsIndex) -> None:
    """A hint to fetch a line into the data cache. It changes no value and no modelled time."""


@_PRELOAD_CODE
def icache_preload(pre_fetch_len: SupportsIndex) -> None:
    """A hint to fetch the instructions that follow. It changes no value and no modelled time."""
    core = _PRELOAD_CODE.enter()
    if index(pre_fetch_len) >= (16 if core.kind is CoreKind.AIC else 8):
        FITS_THE_CACHE.broken(core, f"it is {pre_fetch_len} on an {core.kind.name}")


@_INIT_SOC_STATE
def init_soc_state() -> None:
    """Reset the mask, the atomic and loop modes, and the other registers of an earlier kernel.

    3510 also turns HF32 off, sets `set_deq_scale`'s factor to 1, and resets the control register
    but for bit 48.
    """
    reset_registers(_INIT_SOC_STATE.enter())


def reset_registers(core: Core) -> None:
    core.state(MaskRegister).reset()
    core.state(AtomicMode).dtype = None
    core.state(ImageRegisters).reset()
    core.state(LoopModes).clear()
    if core.architecture.init_rewrites_control:
        core.state(ControlRegister).reset()
        core.state(AtomicMode).operation = np.add
        hf32 = core.state(Hf32)
        hf32.enabled = hf32.ties_to_zero = False
        core.state(ScaleRegister).factor = 1.0


cpp(
    _CLEAN,
    """
    <T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
        void DataCacheCleanAndInvalid(Global<T> dst) => (entireType, dst, dcciDst);
    <T, CacheLine entireType, DcciDst dcciDst> void DataCacheCleanAndInvalid(Local<T> dst)
        => (entireType, dst, dcciDst);
    """,
)
cpp(_PRELOAD_DATA, "<T> void DataCachePreload(Global<uint64_t> src, T cacheOffset);")
cpp(_PRELOAD_CODE, "void ICachePreLoad(int64_t preFetchLen);")
cpp(_PRELOAD_CODE, "[[constant]] int64_t GetICachePreloadStatus() => 0;")  # It is always done.
cpp(_INIT_SOC_STATE, "void InitSocState();")
