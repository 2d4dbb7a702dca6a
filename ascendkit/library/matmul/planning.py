"""Checks a tiling against an object's declaration, and turns it into a blocking."""

from collections.abc import Mapping
from dataclasses import replace
from operator import index
from typing import NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Rule
from ascendkit.isa.enums import IterateOrder, ScheduleType
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import (
    IN_PLACE,
    MX_PAIR,
    ONE_MX_PANEL,
    Blocking,
    Shape,
    Staging,
    block_width,
    square,
)
from ascendkit.library.matmul.declaration import Declaration
from ascendkit.library.matmul.enums import Format, Policy
from ascendkit.library.matmul.host.search import deepened
from ascendkit.library.matmul.products import Order
from ascendkit.library.matmul.types import MatmulType, TCubeTiling
from ascendkit.machine.core import Core

Fields = dict[str, int]
_SIDES = (("a", "step_m"), ("b", "step_n"))
_MOST_BUFFERED = 3
"""The base blocks along M and along K that NBuffer33MatmulPolicy keeps in L1."""
_MX_FACTOR_BITS = 0x7F
_PRELOADS = {"a": 1, "b": 2}


class Plan(NamedTuple):
    """A tiling that has been checked."""

    fields: Mapping[str, int]
    share: Shape
    blocking: Blocking
    order: Order


def is_constant(declared: Declaration) -> bool:
    """Whether the object needs no tiling at run time."""
    return "single_core_m" in declared.constants


def make_plan(core: Core, declared: Declaration, tiling: TCubeTiling | None) -> Plan:
    config = declared.config
    fields = _merged(core, declared, tiling)
    _check_shapes(core, declared, fields)
    if is_constant(declared):
        _choose_depths(core, declared, fields)
    _check_steps(core, declared, fields)
    along_n = fields["iterate_order"] == IterateOrder.ORDER_N
    order = Order(
        along_n,
        fields["step_m" if along_n else "step_n"],
        rotate_k=config.enable_kdim_reorder_load and declared.is_mdl,
        constant=all((config.basic_m, config.basic_n, config.basic_k)),
        partial=config.is_partial_output,
        policy=declared.policy,
    )
    blocking = _blocking(declared, fields)
    if 0 in (fields["db_l0a"], fields["db_l0b"]) and blocking.overflow(_capacities(core)):
        blocking = _fitting(core, replace(blocking, l0_slots=1), rules.TILING_FITS)
        rules.FILLED_IN.broken(core, "db_l0a or db_l0b is 0")
    if config.is_a2b2_shared:
        _fitting(core, replace(blocking, l0_slots=2), rules.TILING_FITS)
    return Plan(
        fields, _shape(fields, "single_core_"), _fitting(core, blocking, rules.TILING_FITS), order
    )


def blocking_for(
    core: Core, declared: Declaration, plan: Plan, shape: Shape, bias: bool, scales: bool
) -> Blocking:
    """The plan's blocking, with room for a bias, scales and the whole of a shared operand."""
    blocking = plan.blocking
    if scales or bias > blocking.bias:
        blocking = replace(blocking, bias=bias or blocking.bias, scales=scales)
        _fitting(core, blocking, rules.TILING_FITS)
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


def _shape(fields: Fields, prefix: str) -> Shape:
    return Shape(*(fields[prefix + axis] for axis in "mnk"))


def _merged(core: Core, declared: Declaration, tiling: TCubeTiling | None) -> Fields:
    """The tiling's fields, under those that are fixed at compile time."""
    fields = dict.fromkeys((*TCubeTiling.struct_fields, "mx_type_para"), 0)
    if not is_constant(declared):
        if not isinstance(tiling, TCubeTiling):
            raise TypeError(f"the tiling must be a TCubeTiling, not {type(tiling).__name__}")
        fields |= {name: index(getattr(tiling, name)) for name in tiling.struct_fields}
    fields |= declared.constants
    config = declared.config
    for name in ("single_core_m", "single_core_n", "single_core_k", "step_m", "step_n"):
        fields[name] = index(getattr(config, name)) or fields[name]
    for axis in "mnk":
        fixed, given = index(getattr(config, f"basic_{axis}")), fields[f"base_{axis}"]
        if fixed and given not in (0, fixed):
            rules.AS_CONFIGURED.broken(core, f"basic_{axis} is {fixed} and base_{axis} is {given}")
        fields[f"base_{axis}"] = fixed or given
    if config.iterate_order != IterateOrder.UNDEF:
        # A tiling that was never given an order says 0, so only a 1 is a choice that is lost.
        if fields["iterate_order"] > config.iterate_order:
            rules.AS_CONFIGURED.broken(core, "the tiling walks along N and the config down M")
        fields["iterate_order"] = int(config.iterate_order)
    return fields


def _check_shapes(core: Core, declared: Declaration, fields: Fields) -> None:
    a, b = declared.a, declared.b
    transposes_on_load = _may_be_k_major(a) or not b.is_trans or b.format is Format.COLUMN_MAJOR
    k_unit = (square if transposes_on_load else block_width)(a.dtype.bitwidth)
    if declared.is_sparse or declared.scales:
        k_unit = MX_PAIR
    units = dict.fromkeys(("m", "n", "k_a", "k_b", *(f"single_core_{axis}" for axis in "mnk")), 1)
    units |= {"base_m": FRACTAL_ROWS, "base_n": FRACTAL_ROWS, "base_k": k_unit}
    for name, unit in units.items():
        if fields[name] < 1 or fields[name] % unit:
            rules.VALID_TILING.stop(core, f"{name} is {fields[name]}")
    if fields["iterate_order"] not in (0, 1):
        rules.VALID_TILING.stop(core, f"iterate_order is {fields['iterate_order']}")


def _choose_depths(core: Core, declared: Declaration, fields: Fields) -> None:
    """Complete a constant tiling by the host's search. What the kernel has set stays."""
    available = _capacities(core)
    available[Space.L1] = fields["share_l1_size"] or available[Space.L1]
    least = {"step_k_a": 1, "step_k_b": 1, "depth_a1": 2, "depth_b1": 2, "db_l0a": 2, "db_l0b": 2}
    blocking = _blocking(declared, fields | least)
    if blocking.overflow(available):
        blocking = replace(blocking, l0_slots=1)
    blocking = deepened(replace(blocking, bias=True), fields["single_core_k"], available)
    for (side, step), staging in zip(_SIDES, (blocking.a_l1, blocking.b_l1), strict=True):
        step_k = fields[f"step_k_{side}"] = fields[f"step_k_{side}"] or staging.blocks
        fields[f"depth_{side}1"] = fields[f"depth_{side}1"] or 2 * step_k * fields[step]
        fields[f"db_l0{side}"] = fields[f"db_l0{side}"] or blocking.l0_slots


def _check_steps(core: Core, declared: Declaration, fields: Fields) -> None:
    needed = ["depth_a1", "depth_b1", "step_m", "step_n"]
    needed += ["step_k_a", "step_k_b"] if declared.is_mdl else []
    for name in needed:
        if fields[name] < 0:
            rules.VALID_TILING.stop(core, f"{name} is {fields[name]}")
    if zeros := [name for name in needed if not fields[name]]:
        rules.FILLED_IN.broken(core, f"the tiling has 0 for {', '.join(zeros)}")
        fields.update(dict.fromkeys(zeros, 1))
    blocks = Shape(*map(ceil_div, _shape(fields, "single_core_"), _shape(fields, "base_")))
    if declared.is_mdl:
        _check_mdl(core, declared, fields, blocks.k)
        if declared.scales and not is_constant(declared) and fields["mx_type_para"] < ONE_MX_PANEL:
            rules.FILLED_IN.broken(core, f"mxTypePara is {fields['mx_type_para']:#x}")
    if declared.policy is Policy.THREE_BY_THREE and not (
        max(blocks.m, blocks.k, fields["step_m"]) <= _MOST_BUFFERED
        and fields["step_k_a"] == fields["step_k_b"] == blocks.k
    ):
        rules.SUPPORTED_MODE.stop(
            core, "NBuffer33MatmulPolicy needs at most 3 by 3 blocks of A, and steps that cover K"
        )
    if declared.config.schedule_type == ScheduleType.OUTER_PRODUCT and (
        fields["step_m" if fields["iterate_order"] else "step_n"] < 2
        or (declared.is_mdl and blocks.k > 1)
    ):
        rules.SUPPORTED_MODE.stop(
            core, "OUTER_PRODUCT needs a step of 2 across its order, and with MDL one block along K"
        )


def _check_mdl(core: Core, declared: Declaration, fields: Fields, blocks: int) -> None:
    copies = []
    for side, step in _SIDES:
        depth, step_k = fields[f"depth_{side}1"], fields[f"step_k_{side}"]
        panel = fields[step] * step_k
        if depth < panel:
            rules.VALID_TILING.stop(core, f"depth_{side}1 is {depth}, below {panel}")
        if depth not in (panel, 2 * panel):
            rules.MDL_DEPTH.broken(core, f"depth_{side}1 is {depth} and the product is {panel}")
        most = 2 if declared.config.do_special_mdl and side == "b" else 1
        if step_k < blocks and fields[step] > most:
            covered = f"step_k_{side} covers {step_k} of {blocks} blocks"
            rules.MDL_STEPS.broken(core, f"{step} is {fields[step]}, but {covered}")
        if step_k < blocks and declared.config.do_mte2_preload == _PRELOADS[side]:
            rules.DOCUMENTED_USE.broken(core, f"preloading needs step_k_{side} to cover K")
        copies.append(ceil_div(blocks, step_k))
    if max(copies) % min(copies):
        rules.MDL_STEPS.broken(core, f"A takes {copies[0]} copies along K and B takes {copies[1]}")


def _may_be_k_major(a: MatmulType) -> bool:
    return a.is_trans or a.format is Format.COLUMN_MAJOR


def _blocking(declared: Declaration, fields: Fields) -> Blocking:
    def staging(side: str, matrix: MatmulType) -> Staging:
        if SPACE_OF[matrix.position] is Space.L1:
            return IN_PLACE
        blocks = fields[f"step_k_{side}"] if declared.is_mdl else 1
        return Staging(fields[f"depth_{side}1"] // blocks, blocks)

    def mx_panels(side: int) -> int:
        if declared.scales is None or SPACE_OF[declared.scales[side].position] is Space.L1:
            return 0
        factor = fields["mx_type_para"] >> 8 * side & _MX_FACTOR_BITS
        return max(factor, 1) if declared.is_mdl else 1

    l0c_slots = 2 if fields["db_l0c"] == 2 else 1
    return Blocking(
        _shape(fields, "base_"),
        declared.a.dtype.bitwidth,
        _may_be_k_major(declared.a),
        staging("a", declared.a),
        staging("b", declared.b),
        l0_slots=1 if 1 in (fields["db_l0a"], fields["db_l0b"]) else 2,
        l0c_slots=0 if SPACE_OF[declared.c.position] is Space.L0C else l0c_slots,
        # A constant tiling says that there is a bias whenever the config allows one.
        bias=bool(fields["is_bias"]) and "is_bias" not in declared.constants,
        mx_panels=(mx_panels(0), mx_panels(1)),
    )


def _capacities(core: Core) -> dict[Space, int]:
    return {space: memory.size for space, memory in core.architecture.memories.items()}


def _fitting(core: Core, blocking: Blocking, rule: Rule) -> Blocking:
    if overflow := blocking.overflow(_capacities(core)):
        rule.stop(core, overflow[1])
    return blocking
