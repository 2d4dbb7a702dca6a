"""Checks an object's types, config and tiling, and turns them into a blocking."""

from dataclasses import dataclass, replace
from operator import index
from typing import NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS, square_side
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, Space
from ascendkit.isa.declarations import Rule, not_modelled
from ascendkit.isa.dtypes import bfloat16, float16, float32, int8, int32
from ascendkit.isa.enums import CubeFormat, IterateOrder
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import Blocking, Shape, Staging
from ascendkit.library.matmul.config import UNMODELLED_RESULTS, UNMODELLED_TIME, MatmulConfig
from ascendkit.library.matmul.products import Order
from ascendkit.library.matmul.types import MatmulType, TCubeTiling
from ascendkit.machine.core import Core

_FLOAT_RESULTS = ((float32, float16, bfloat16, int8), (float32, float16))
_RESULT_AND_BIAS_TYPES = {
    float16: _FLOAT_RESULTS,
    bfloat16: _FLOAT_RESULTS,
    float32: _FLOAT_RESULTS,
    int8: ((int32, float16, int8), (int32,)),
}
_DEFAULT_CONFIG = MatmulConfig()


@dataclass(frozen=True)
class Declaration:
    """What is fixed about a Matmul object when the kernel is compiled."""

    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType | None
    config: MatmulConfig

    @property
    def shared(self) -> tuple[bool, bool]:
        return self.a.ib_share, self.b.ib_share

    def check(self, core: Core) -> None:
        a, b, c = self.a, self.b, self.c
        results, _ = _RESULT_AND_BIAS_TYPES.get(a.dtype, ((), ()))
        if a.dtype is not b.dtype or c.dtype not in results:
            rules.TYPES.stop(core, f"A is {a.dtype}, B is {b.dtype} and C is {c.dtype}")
        for role, matrix in (("A", a), ("B", b), ("C", c), ("the bias", self.bias or c)):
            space = SPACE_OF.get(matrix.position)
            if space in (Space.L1, Space.L0C):
                not_modelled(core, f"a Matmul with {role} in {matrix.position.name}")
            if space not in (Space.GM, Space.UB):
                rules.POSITIONS.stop(core, f"{role} is in {matrix.position.name}")
        if c.format is CubeFormat.NZ and c.dtype is int8:
            not_modelled(core, "an int8 C in the NZ format", "use CubeFormat.ND")
        for name in (*UNMODELLED_RESULTS, *UNMODELLED_TIME):
            if getattr(self.config, name) == getattr(_DEFAULT_CONFIG, name):
                continue
            if name in UNMODELLED_RESULTS:
                not_modelled(core, f"MatmulConfig's {name}")
            message = f"MatmulConfig's {name} is not modelled: the time is that without it"
            core.report("unsupported", message, severity="warning", doc=core.api.doc, topic=name)

    def check_bias(self, core: Core) -> MatmulType:
        bias = self.bias or self.c
        if bias.dtype not in _RESULT_AND_BIAS_TYPES[self.a.dtype][1]:
            rules.TYPES.stop(core, f"A is {self.a.dtype} and the bias is {bias.dtype}")
        return bias


class Plan(NamedTuple):
    """A tiling that has been checked."""

    fields: dict[str, int]
    share: Shape
    blocking: Blocking
    order: Order


def make_plan(core: Core, declared: Declaration, tiling: TCubeTiling) -> Plan:
    if not isinstance(tiling, TCubeTiling):
        raise TypeError(f"the tiling must be a TCubeTiling, not {type(tiling).__name__}")
    config = declared.config
    fields = {name: index(getattr(tiling, name)) for name in tiling.struct_fields}
    for axis in "mnk":
        for name, fixed in (("base_", "basic_"), ("single_core_", "single_core_")):
            fields[name + axis] = index(getattr(config, fixed + axis)) or fields[name + axis]
    for name in ("step_m", "step_n"):
        fields[name] = index(getattr(config, name)) or fields[name]
    for name in ("step_m", "step_n", "step_k_a", "step_k_b", "depth_a1", "depth_b1"):
        fields[name] = fields[name] or 1
    _check_fields(core, declared, fields)
    along_n = fields["iterate_order"] == IterateOrder.ORDER_N
    rotate_k = config.enable_kdim_reorder_load and config.do_multi_data_load
    constant = all((config.basic_m, config.basic_n, config.basic_k))
    return Plan(
        fields,
        Shape(*(fields[f"single_core_{axis}"] for axis in "mnk")),
        _blocking(core, declared, fields),
        Order(along_n, fields["step_m" if along_n else "step_n"], rotate_k, constant),
    )


def _check_fields(core: Core, declared: Declaration, fields: dict[str, int]) -> None:
    itemsize = declared.a.dtype.itemsize
    transposes_on_load = declared.a.is_trans or not declared.b.is_trans
    k_unit = square_side(itemsize) if transposes_on_load else BLOCK_BYTES // itemsize
    units = {"base_m": FRACTAL_ROWS, "base_n": FRACTAL_ROWS, "base_k": k_unit}
    for name, value in fields.items():
        sized = name.startswith(("single_core_", "base_", "step_", "depth_a1", "depth_b1"))
        if (sized or name in ("m", "n", "k_a", "k_b")) and (
            value < 1 or value % units.get(name, 1)
        ):
            rules.VALID_TILING.stop(core, f"{name} is {value}")
    if declared.config.do_multi_data_load:
        for side, step in (("a", "step_m"), ("b", "step_n")):
            depth, needed = fields[f"depth_{side}1"], fields[step] * fields[f"step_k_{side}"]
            if depth < needed:
                rules.VALID_TILING.stop(core, f"depth_{side}1 is {depth}, below {needed}")


def _blocking(core: Core, declared: Declaration, fields: dict[str, int]) -> Blocking:
    def staging(side: str) -> Staging:
        blocks = fields[f"step_k_{side}"] if declared.config.do_multi_data_load else 1
        return Staging(fields[f"depth_{side}1"] // blocks, blocks)

    doubling = (fields["db_l0a"], fields["db_l0b"])
    blocking = Blocking(
        Shape(*(fields[f"base_{axis}"] for axis in "mnk")),
        declared.a.dtype.itemsize,
        declared.a.is_trans,
        staging("a"),
        staging("b"),
        l0_slots=1 if 1 in doubling else 2,
        l0c_slots=2 if fields["db_l0c"] == 2 else 1,
        bias=bool(fields["is_bias"]),
    )
    if 0 in doubling and blocking.overflow(_capacities(core)):
        blocking = replace(blocking, l0_slots=1)
    return _fitting(core, blocking, rules.TILING_FITS)


def blocking_for(
    core: Core, declared: Declaration, plan: Plan, shape: Shape, scales: bool
) -> Blocking:
    """The plan's blocking, with room for the scales and for the whole of a shared operand."""
    blocking = plan.blocking
    if scales:
        blocking = _fitting(core, replace(blocking, scales=True), rules.TILING_FITS)
    if not any(declared.shared):
        return blocking
    blocks = Shape(*map(ceil_div, map(max, shape, plan.share), blocking.base))
    a_l1, b_l1 = (
        Staging(across * ceil_div(blocks.k, own.blocks), own.blocks) if shared else own
        for own, shared, across in zip(
            (blocking.a_l1, blocking.b_l1), declared.shared, blocks, strict=False
        )
    )
    return _fitting(core, replace(blocking, a_l1=a_l1, b_l1=b_l1), rules.SHARE_FITS)


def _capacities(core: Core) -> dict[Space, int]:
    return {space: memory.size for space, memory in core.architecture.memories.items()}


def _fitting(core: Core, blocking: Blocking, rule: Rule) -> Blocking:
    if overflow := blocking.overflow(_capacities(core)):
        rule.stop(core, overflow[1])
    return blocking
