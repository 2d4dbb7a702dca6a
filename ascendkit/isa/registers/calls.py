"""The start and end of a vector function, its barriers, and its own scalar unit."""

from dataclasses import replace

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.registers import MASKING
from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.registers.declaring import MIGRATION, declare, instruction, refuse
from ascendkit.isa.registers.enums import MemType
from ascendkit.isa.registers.forms import Form
from ascendkit.isa.registers.function import IN_FUNCTION, ONLY_REGISTERS, VectorFunction, running
from ascendkit.isa.registers.ordering import BARRIER_BETWEEN
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import RUNNING_CORE

BARRIER_SIDES = Rule(
    "A barrier must have a store on one side and a vector access on one side, or `VEC_ALL` on one "
    "side and `VEC_ALL` or `SCALAR_ALL` on the other",
    consequence="The kernel does not compile",
)

_CALL = Api(
    "asc_vf_call",
    "registers/functions",
    pipes=(Pipe.V,),
    constraints=(IN_FUNCTION, ONLY_REGISTERS),
    architectures=(ARCH_3510,),
    migration=MIGRATION.replace("`", ""),
    decided_by="include/basic_api/kernel_common.h",
)
_BARRIER = instruction("local_mem_bar", "barriers", "membar", (), (BARRIER_BETWEEN, BARRIER_SIDES))
_CLEAR = instruction("clear_spr", "address_register", "gather_mask")
_GET = instruction("get_spr", "address_register", "gather_mask")

_FENCE = Form(_BARRIER, (), (), MASKING, lambda: None, lambda _: None, access=MemType.VEC_ALL)
_LOOP = replace(_FENCE, api=_CALL)
"""Like a barrier, it computes nothing. The planner knows it by its lack of sides."""


@_CALL
def asc_vf_call() -> None:
    """Run a `__simd_vf__` function on the Vector unit: `asc_vf_call<Function>(arguments...)`.

    Its arguments are numbers and `__ubuf__` pointers, and its registers last until it returns.
    Calling the function directly, `VF_CALL` and a `__VEC_SCOPE__` block do the same.
    """
    core = _CALL.enter()
    core.state(VectorFunction).begin(core)


def _end() -> None:
    core = RUNNING_CORE.get()
    if core is not None and (function := core.state(VectorFunction)).site is not None:
        core.site, core.api = function.site, _CALL
        function.end(core)


def _loop() -> None:
    core, function = running(_CALL)
    function.record(core, _LOOP, (), ())


def _assign(target: int, source: int) -> None:
    core = RUNNING_CORE.get()
    if core is not None:
        held = core.state(VectorFunction).held
        held[target] = held.get(source, 0)


@_BARRIER
def local_mem_bar(src: MemType, dst: MemType) -> None:
    """Start no access to UB of kind `dst` until the earlier ones of kind `src` are complete."""
    core, function = running(_BARRIER)
    names = f"{src.name} {dst.name}"
    if "VEC" not in names or not (names.count("ALL") == 2 or ("STORE" in names) > ("ALL" in names)):
        refuse(BARRIER_SIDES, f"got {src.name} and {dst.name}")
    function.record(core, _FENCE, (), (), (src, dst))


@_CLEAR
def clear_spr() -> None:
    """Set the address register AR, which counts the bytes that `Squeeze` has kept, to 0."""
    function = _CLEAR.enter().state(VectorFunction)
    function.address_register, function.is_cleared = 0, True


@_GET
def get_spr() -> int:
    """The address register AR, once the Vector unit has finished."""
    core = _GET.enter()
    core.order(Pipe.V, Pipe.S, "barrier")
    return core.state(VectorFunction).address_register


declare(_CALL, "void BeginFunction();", namespace="ascendkit")
cpp(_end, "void EndFunction();", namespace="ascendkit", header="registers")
cpp(_loop, "void BeginLoop();", namespace="ascendkit", header="registers")
cpp(_assign, "void Assign(uint64_t to, uint64_t from);", namespace="ascendkit", header="registers")
declare(_BARRIER, "<MemType src, MemType dst> void LocalMemBar();")
for _namespace in ("AscendC", "AscendC::Reg"):
    declare(_CLEAR, "<SpecialPurposeReg spr> void ClearSpr() => target();", namespace=_namespace)
declare(_GET, "<SpecialPurposeReg spr> int64_t GetSpr() => target();", namespace="AscendC")
