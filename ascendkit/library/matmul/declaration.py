"""What is fixed about a Matmul object when its kernel is compiled, and the checks on that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510, Architecture
from ascendkit.hardware.cube import Feature
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.dtypes import (
    FLOAT4,
    DataType,
    bfloat16,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    hifloat8,
    int4,
    int8,
    int32,
)
from ascendkit.isa.enums import BatchMode, IterateOrder, LayoutMode, ScheduleType
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.callbacks import Callbacks
from ascendkit.library.matmul.config import UNMODELLED_RESULTS, UNMODELLED_TIME, MatmulConfig
from ascendkit.library.matmul.enums import Format, Policy
from ascendkit.library.matmul.types import MatmulType, MatmulTypeWithScale, SparseMatmulType
from ascendkit.machine.core import Core

_Types = tuple[DataType, ...]
_FLOATS = (float32, float16, bfloat16)
_FP8 = (float8_e4m3fn, float8_e5m2)
_MX_INPUTS = (*_FP8, *FLOAT4)
_FROM_FLOATS = dict.fromkeys(_FLOATS, (*_FLOATS, int8))
RESULT_TYPES: Mapping[Architecture, Mapping[DataType, _Types]] = {
    ARCH_2201: {**_FROM_FLOATS, int8: (int32, float16, int8), int4: (int32, float16)},
    ARCH_3510: {
        **_FROM_FLOATS,
        int8: (int32, float16, bfloat16, int8),
        **dict.fromkeys(_FP8, (*_FLOATS, float8_e4m3fn)),
        hifloat8: (*_FLOATS, hifloat8),
        **dict.fromkeys(FLOAT4, _FLOATS),
    },
}
"""The types that C may have, for each type of A."""

_OPERAND_FORMATS = (Format.ND, Format.NZ, Format.COLUMN_MAJOR, Format.SCALAR)
_FORMATS = {
    "A": (*_OPERAND_FORMATS, Format.VECTOR),
    "B": _OPERAND_FORMATS,
    "C": (Format.ND, Format.NZ, Format.COLUMN_MAJOR, Format.ND_ALIGN),
}
_DEFAULT_CONFIG = MatmulConfig()


def reaches_ub(core: Core) -> bool:
    """Whether the architecture has paths between the Cube and UB."""
    return (Space.L0C, Space.UB) in core.architecture.paths


@dataclass(frozen=True)
class Declaration:
    """The arguments of the C++ template, or of the Python constructor."""

    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType | None
    config: MatmulConfig
    policy: Policy
    cube_only: bool
    constants: Mapping[str, int] = field(default_factory=dict)
    """The fields of the tiling that are known at compile time."""
    callbacks: Callbacks = field(default_factory=Callbacks)
    via_ssbuf: bool = False
    """Whether the kernel is built with ENABLE_CV_COMM_VIA_SSBUF."""

    def is_direct(self, core: Core) -> bool:
        """Whether it exchanges data with UB over the architecture's own paths, and not by GM."""
        return self.via_ssbuf and reaches_ub(core) and core.launch.spec.vectors_per_block > 1

    def reads_whole_from_l1(self, core: Core) -> bool:
        """Whether an operand in L1 is taken to have the whole matrix's shape, not the share's."""
        is_fixed = self.config.single_core_m and self.config.basic_m
        return self.config.do_multi_data_load and bool(
            is_fixed or (self.via_ssbuf and reaches_ub(core))
        )

    @property
    def shared(self) -> tuple[bool, bool]:
        return self.a.ib_share, self.b.ib_share

    @property
    def is_mdl(self) -> bool:
        return self.config.do_multi_data_load or self.config.do_special_mdl

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.b, SparseMatmulType)

    @property
    def scales(self) -> tuple[MatmulType, MatmulType] | None:
        """The types of A's and B's MX scales."""
        if isinstance(self.a, MatmulTypeWithScale) and isinstance(self.b, MatmulTypeWithScale):
            return self.a.scale, self.b.scale
        return None

    @property
    def accumulator(self) -> DataType:
        return int32 if self.a.dtype in (int8, int4) else float32

    def unshared(self) -> Self:
        """For a Cube core that works by itself, to which IBShare means nothing."""
        return replace(self, a=replace(self.a, ib_share=False), b=replace(self.b, ib_share=False))

    def check(self, core: Core) -> None:
        self._check_types(core)
        for role, matrix in (("A", self.a), ("B", self.b), ("C", self.c), ("the bias", self.bias)):
            if matrix is not None:
                self._check_place(core, role, matrix)
        for name in (*UNMODELLED_RESULTS, *UNMODELLED_TIME):
            if getattr(self.config, name) == getattr(_DEFAULT_CONFIG, name):
                continue
            if name in UNMODELLED_RESULTS:
                not_modelled(core, f"MatmulConfig's {name}")
            message = f"MatmulConfig's {name} is not modelled: the time is that without it"
            core.report("unsupported", message, severity="warning", doc=core.api.doc, topic=name)
        for is_on, is_supported, condition in self._modes(core):
            if is_on and not is_supported:
                rules.SUPPORTED_MODE.stop(core, condition)
        for is_on, is_allowed, condition in self._documented_uses(core):
            if is_on and not is_allowed:
                rules.DOCUMENTED_USE.broken(core, condition)

    def check_bias(self, core: Core) -> MatmulType:
        bias = self.bias or self.c
        allowed: _Types = (float32, float16)
        if self.accumulator is int32:
            allowed = (int32,)
        elif Feature.BFLOAT16_BIAS not in core.architecture.cube.lacks:
            allowed = _FLOATS
        if bias.dtype not in allowed:
            rules.TYPES.stop(core, f"A is {self.a.dtype} and the bias is {bias.dtype}")
        return bias

    def _check_types(self, core: Core) -> None:
        a, b, c = self.a.dtype, self.b.dtype, self.c.dtype
        matched = a is b or any(a in kind and b in kind for kind in (_FP8, FLOAT4))
        scaled_rightly = a in _MX_INPUTS and c in _FLOATS if self.scales else a not in FLOAT4
        if not (matched and scaled_rightly and c in RESULT_TYPES[core.architecture].get(a, ())):
            rules.TYPES.stop(core, f"A is {a}, B is {b} and C is {c}")

    def _check_place(self, core: Core, role: str, matrix: MatmulType) -> None:
        space, form = SPACE_OF.get(matrix.position), Format(matrix.format)
        in_own_l0c = space is Space.L0C and role == "C" and not reaches_ub(core)
        if not (space in (Space.GM, Space.UB, Space.L1) or (in_own_l0c and self.cube_only)):
            rules.POSITIONS.stop(core, f"{role} is in {matrix.position.name}")
        if role not in _FORMATS:
            return
        if (
            form not in _FORMATS[role]
            or (space in (Space.L1, Space.L0C) and form is not Format.NZ)
            or (form is Format.COLUMN_MAJOR and not (space is Space.GM and reaches_ub(core)))
        ):
            rules.FORMATS.stop(core, f"{role} is {form.name}, in {matrix.position.name}")

    def _works_alone(self, core: Core) -> bool:
        return self.cube_only or not core.launch.spec.vectors_per_block

    def _documented_uses(self, core: Core) -> Iterator[tuple[bool, bool, str]]:
        """As `_modes`, for what the library does not refuse."""
        a, config = self.a, self.config
        yield (
            config.do_basic_block or config.do_special_basic_block,
            a.dtype in _FLOATS and a.format not in (Format.SCALAR, Format.VECTOR),
            "the BasicBlock templates need matrices of 16-bit or 32-bit floats",
        )
        yield (
            self.policy in (Policy.UPPER_TRIANGLE, Policy.LOWER_TRIANGLE, Policy.SCALED),
            config.do_norm or config.do_multi_data_load,
            "this policy needs the Norm or the MDL template",
        )
        yield (
            config.schedule_type == ScheduleType.OUTER_PRODUCT,
            self._works_alone(core) or a.layout is not LayoutMode.NONE,
            "OUTER_PRODUCT needs a Cube-only kernel or a batch",
        )
        yield (
            all(self.shared) and not self._works_alone(core),
            config.do_norm or self.is_direct(core),
            "sharing both A and B needs the Norm template",
        )
        yield (
            all(self.shared) and SPACE_OF[self.c.position] is Space.UB,
            self.c.dtype is float32,
            "a result that is divided between the Vector cores must be float32",
        )
        yield (
            config.do_ib_share_norm,
            sum(self.shared) == 1 and not self._works_alone(core),
            "the IBShare template needs a mixed kernel, and ib_share on just one of A and B",
        )
        yield config.do_special_mdl, not config.do_multi_data_load, "SpecialMDL excludes MDL"
        yield (
            not config.is_bias_batch,
            a.layout is not LayoutMode.NONE,
            "is_bias_batch needs a batch",
        )
        yield (
            config.enable_l1_bank_conflict_optimise and reaches_ub(core),
            config.do_multi_data_load
            and all(SPACE_OF[m.position] is Space.GM for m in (a, self.b, self.bias or a)),
            "enable_l1_bank_conflict_optimise needs MDL, with A, B and the bias in GM",
        )
        yield (
            self.scales is not None,
            Format.COLUMN_MAJOR not in (a.format, self.b.format, self.c.format),
            "MX scales exclude COLUMN_MAJOR",
        )
        yield (
            self.bias is not None and SPACE_OF[self.bias.position] is Space.L1,
            reaches_ub(core),
            "a bias in L1 needs 3510",
        )

    def _modes(self, core: Core) -> Iterator[tuple[bool, bool, str]]:
        """Whether each mode is on, whether it may be, and its condition."""
        a, b, c, config, policy = self.a, self.b, self.c, self.config, self.policy
        c_space = SPACE_OF[c.position]
        from_gm = SPACE_OF[a.position] is SPACE_OF[b.position] is Space.GM
        alone = self._works_alone(core)
        yield (
            config.is_enable_channel_split,
            (c_space, c.format, c.dtype) == (Space.GM, Format.NZ, float32),
            "is_enable_channel_split needs a float32 C in NZ, in GM",
        )
        yield config.is_partial_output, self.is_mdl, "is_partial_output needs MDL"
        yield config.enable_relu, reaches_ub(core), "enable_relu needs 3510"
        yield config.enable_mix_dual_master, from_gm, "enable_mix_dual_master needs A and B in GM"
        yield (
            config.schedule_type == ScheduleType.OUTER_PRODUCT,
            c_space is Space.GM and config.iterate_order != IterateOrder.UNDEF,
            "OUTER_PRODUCT needs C in GM, and an iterate_order in the config",
        )
        yield (
            config.batch_mode in (BatchMode.BATCH_LARGE_THAN_L1, BatchMode.SINGLE_LARGE_THAN_L1),
            a.layout is b.layout is c.layout is LayoutMode.NORMAL,
            "a batch_mode for batches larger than L1 needs the NORMAL layout on A, B and C",
        )
        yield (
            policy is Policy.THREE_BY_THREE,
            self.is_mdl and from_gm and alone,
            "NBuffer33MatmulPolicy needs MDL, A and B in GM, and a Cube-only kernel",
        )
        yield (
            policy in (Policy.SPLIT_M, Policy.SPLIT_N),
            all(self.shared) and c_space is Space.UB and self.is_direct(core),
            "the SplitM and SplitN policies need 3510 with ENABLE_CV_COMM_VIA_SSBUF, IBShare on A "
            "and B, and C in UB",
        )
        yield (
            self.scales is not None,
            alone or self.is_direct(core),
            "MX scales need a Cube-only kernel, or ENABLE_CV_COMM_VIA_SSBUF",
        )
        yield (
            policy is Policy.SCALED or self.scales is not None,
            policy is Policy.SCALED and self.scales is not None,
            "MatmulWithScalePolicy and a MatmulTypeWithScale on both A and B go together",
        )
        yield (
            self.is_sparse,
            Feature.SPARSE not in core.architecture.cube.lacks
            and (b.dtype, b.is_trans, b.format) == (int8, True, Format.ND)
            and self.is_mdl
            and from_gm
            and alone,
            "a sparse B needs 2201, MDL, a Cube-only kernel, and int8 stored transposed in ND",
        )
        yield a.dtype is int4, not a.is_trans, "an int4 A cannot be transposed"
        yield (
            c_space is Space.L0C,
            c.dtype is self.accumulator,
            "a C in L0C must have the accumulators' type",
        )
