"""The kernel's own functions that replace Matmul's copies into L1 and out of L0C."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ascendkit.isa.signatures import cpp_struct
from ascendkit.machine.core import Core

Callback = Callable[..., None]


class Callbacks(NamedTuple):
    copy_out: Callback | None = None
    copy_in: tuple[Callback | None, Callback | None] = (None, None)


class Registered:
    """The callbacks of a core's objects, by number. A server runs its own, not its client's."""

    def __init__(self) -> None:
        self.callbacks: list[Callbacks] = []


@dataclass
class CopyOutParams:
    """What a callback is told of the tile that it is to write."""

    c_burst_num: int
    burst_len: int
    src_stride: int
    dst_stride: int
    ori_n_size: int
    en_unit_flag: bool
    quant_scalar: int
    cbuf_workspace_addr: int
    cur_m: int
    cur_n: int


cpp_struct(
    CopyOutParams,
    """struct DataCopyOutParams {
    uint16_t cBurstNum => c_burst_num;
    uint16_t burstLen, srcStride;
    uint32_t dstStride;
    uint16_t oriNSize => ori_n_size;
    bool enUnitFlag;
    uint64_t quantScalar, cbufWorkspaceAddr;
    int32_t curM, curN;
}""",
    header="matmul",
)


def call_back(core: Core, callback: Callback, *arguments: object) -> None:
    site, api = core.site, core.api
    callback(*arguments)
    core.site, core.api = site, api
