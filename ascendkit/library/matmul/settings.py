"""The operands, shapes and modes that have been set on a Matmul object."""

from operator import gt
from typing import NamedTuple, SupportsFloat

from ascendkit.hardware.cube import FRACTAL_ROWS, MAX_ROW_PITCH
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import Space
from ascendkit.isa.cube.drain import BY_COLUMNS, BY_ROWS
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.dtypes import FLOAT8, DataType, float16, float32, uint8, uint64
from ascendkit.isa.memory.operands import IN_BOUNDS, SPACE_OF, space_of
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import convert
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import MX_PAIR, Shape, block_width, square
from ascendkit.library.matmul.declaration import Declaration, reaches_ub
from ascendkit.library.matmul.drains import ATOMIC_MODES, CONVERSIONS, conversion
from ascendkit.library.matmul.enums import Format, Policy
from ascendkit.library.matmul.links import Link
from ascendkit.library.matmul.planning import Plan, blocking_for
from ascendkit.library.matmul.products import AnyTensor, Operand, Product, Target, UserData, in_l1
from ascendkit.library.matmul.types import MatmulType
from ascendkit.library.matmul.workspace import on_the_cube
from ascendkit.machine.core import Core

SCALE_ROLES = ("A's scale", "B's scale")
_INDEX, _BIAS, _QUANT = "the sparse index", "the bias", "quant_vector"


class _Given(NamedTuple):
    """A tensor as it was set. Its pitch is worked out when a product starts."""

    tensor: AnyTensor | None
    transposed: bool = False
    on_chip: bool = False
    """Whether it came from UB or L1, and so holds just the share."""
    constant: float = 0


class Whole(NamedTuple):
    """The sizes of the matrices in GM, which give their pitches."""

    m: int
    n: int
    k_a: int
    k_b: int
    c_n: int


class Settings:
    """Every value stays until it is set again, but for the bias of a mixed kernel."""

    def __init__(self, declared: Declaration, link: Link, number: int, plan: Plan) -> None:
        self.declared = declared
        self._link = link
        self._number = number
        self._given: dict[str, _Given] = {}
        self._scale: int | None = None
        self._summed = False
        """Whether a partial sum has switched the bias off since it was set."""
        self._unsent: dict[str, None] = {}
        """What has been set since the last message, in order."""
        self.user_data = UserData()
        self.is_fresh = True
        """Whether an operand has been set since a product last started."""
        self.in_flight = 0
        """How many products were left running. Each may still read the workspace."""
        self.adopt(plan)

    def adopt(self, plan: Plan) -> None:
        self.plan = plan
        self.share = plan.share
        self._per_column = False
        self.whole = Whole(*(plan.fields[name] for name in ("m", "n", "k_a", "k_b", "n")))

    def expect_all_sent(self, core: Core) -> None:
        """For a call that sends a message but starts no product."""
        if self._link.remote and self._unsent:
            rules.SET_LAST.broken(core, f"it comes after {next(iter(self._unsent))} was set")

    def resize(self, sizes: Shape) -> None:
        self._unsent["the tail"] = None
        pairs = zip(sizes, self.share, strict=True)
        self.share = Shape(*(old if new == -1 else new for new, old in pairs))

    def set_operand(
        self, core: Core, role: str, value: AnyTensor | SupportsFloat, transposed: bool
    ) -> None:
        declared = self.declared.a if role == "A" else self.declared.b
        if not isinstance(value, SupportsFloat):
            self.is_fresh = True
            self._set(core, role, value, declared, transposed)
            if declared.is_trans and not transposed and declared.dtype.bitwidth != 16:
                detail = f"a {declared.dtype} {role} with is_trans must be given transposed"
                rules.DOCUMENTED_USE.broken(core, detail)
            if transposed and declared.format is Format.VECTOR:
                rules.DOCUMENTED_USE.broken(core, "a VECTOR cannot be transposed")
        elif declared.dtype in (float16, float32):
            if role != "A" or declared.format != Format.SCALAR:
                rules.NUMBER_AS_A.broken(core, f"{role} is {Format(declared.format).name}")
            self._given[role] = _Given(None, constant=convert(value, float32))
        else:
            rules.AS_DECLARED.stop(core, f"{role} is {declared.dtype}, which a number cannot be")

    def set_mx_scale(self, core: Core, side: int, tensor: AnyTensor, transposed: bool) -> None:
        if self.declared.scales is None:
            rules.AS_DECLARED.stop(core, "A and B are not declared with scales")
        declared = self.declared.scales[side]
        if transposed and not declared.is_trans:
            rules.DOCUMENTED_USE.broken(core, f"{SCALE_ROLES[side]} is not declared transposed")
        if declared.format == Format.NZ and transposed != bool(side):
            rules.DOCUMENTED_USE.broken(core, "of NZ scales, B's must be transposed and A's not")
        self._keep(core, SCALE_ROLES[side], tensor, declared.dtype, transposed, declared)

    def set_sparse_index(self, core: Core, tensor: GlobalTensor) -> None:
        if not self.declared.is_sparse:
            rules.AS_DECLARED.stop(core, "B is not declared sparse")
        self._keep(core, _INDEX, tensor, uint8)

    def set_bias(self, core: Core, tensor: AnyTensor | None) -> None:
        if tensor is not None:
            if self.declared.config.is_partial_output:
                rules.SUPPORTED_MODE.stop(core, "is_partial_output takes no bias")
            self._set(core, _BIAS, tensor, self.declared.check_bias(core))
            self.is_fresh |= not self._link.remote
            self._summed = False
            if not self.declared.config.enable_set_bias:
                rules.ENABLED.broken(core, "enable_set_bias is off")
            elif not self.plan.fields["is_bias"]:
                rules.ENABLED.broken(core, "the tiling's is_bias is 0")
            else:
                return
        self._given.pop(_BIAS, None)
        self._unsent.pop(_BIAS, None)

    def set_quantisation(self, core: Core, scale: int | AnyTensor) -> None:
        if isinstance(scale, int):
            if self._per_column:
                rules.PER_COLUMN_STAYS.broken(core, "the object has had a scale for each column")
            self._scale, self._unsent["quant_scalar"] = scale, None
            self._given.pop(_QUANT, None)
        else:
            self._keep(core, _QUANT, scale, uint64)
            self._per_column = True

    def _set(
        self,
        core: Core,
        role: str,
        tensor: AnyTensor,
        declared: MatmulType,
        transposed: bool = False,
    ) -> None:
        if transposed and not declared.is_trans:
            rules.AS_DECLARED.stop(core, f"{role} is transposed")
        self._keep(core, role, tensor, declared.dtype, transposed, declared)

    def _keep(
        self,
        core: Core,
        role: str,
        tensor: AnyTensor,
        dtype: DataType,
        transposed: bool = False,
        declared: MatmulType | None = None,
    ) -> None:
        view = reachable(core, role, tensor, dtype, declared)
        space = view.buffer.memory.space
        # A bias is a single row, which passes through the workspace alike from either place.
        matters = role != _BIAS or self._link.direct
        if declared and matters and space is not SPACE_OF[declared.position]:
            detail = f"{role} is in {space.name}, and is declared in {declared.position.name}"
            rules.DECLARED_PLACE.broken(core, detail)
        self._given[role] = _Given(view, transposed, isinstance(view, LocalTensor))
        self._unsent[role] = None
        if not self._link.direct:
            self._stage(role)

    def _stage(self, role: str) -> None:
        """Bring a tensor in UB within the Cube's reach: when set, or on a direct link when used."""
        given = self._given[role]
        if isinstance(given.tensor, LocalTensor) and not in_l1(given.tensor):
            staged = self._link.workspace.stage((self._number, role, self.in_flight), given.tensor)
            self._given[role] = given._replace(tensor=staged)

    def product(self, core: Core, turn: int | None, add: bool) -> Product:
        """A snapshot of the settings. With `add` it goes on top of a tile, and needs no bias."""
        declared, shape, whole = self.declared, self.share, self.whole
        needed = ["A", "B", *SCALE_ROLES * bool(declared.scales), *[_INDEX] * declared.is_sparse]
        if missing := [role for role in needed if role not in self._given]:
            rules.OPERANDS_SET.stop(core, f"{missing[0]} is not set")
        if min(shape) < 1:
            rules.OPERANDS_SET.stop(core, f"the share is {shape.m} x {shape.n} x {shape.k}")
        self._check_share(core)
        self._check_constant_share(core)
        is_stale = _BIAS not in self._unsent if self._link.remote else self._summed and not add
        self._summed |= add
        if is_stale and _BIAS in self._given:
            del self._given[_BIAS]
            if not add:
                rules.BIAS_AGAIN.broken(core, "the bias was set for an earlier product")
        for role, given in self._given.items():
            if (
                given.transposed
                and self._link.remote
                and self._link.direct
                and role not in self._unsent
            ):
                rules.TRANSPOSED_AGAIN.broken(core, f"{role} was set for an earlier product")
        self._unsent.clear()
        as_set = dict(self._given)
        for role in as_set:
            self._stage(role)
        bias, scale = self._tensor(_BIAS), self._quantisation(core)
        halving = 2 if declared.is_sparse else 1
        b_share, b_whole = (ceil_div(shape.k, halving), shape.n), (whole.k_b // halving, whole.n)
        product = Product(
            blocking_for(
                core, declared, self.plan, shape, bool(bias), isinstance(scale, GlobalTensor)
            ),
            self.plan.order,
            shape,
            declared.accumulator,
            self._operand(core, "A", declared.a, (shape.m, shape.k), (whole.m, whole.k_a)),
            self._operand(core, "B", declared.b, b_share, b_whole),
            (self._mx_scale(0), self._mx_scale(1)) if declared.scales else None,
            self._sparse_index(core),
            bias,
            scale,
            declared.config.en_unit_flag,
            declared.config.enable_relu,
            declared.shared,
            self._number,
            self.user_data,
            turn=(self._number, turn),
            owner=object(),
        )
        self._given = as_set
        return product

    def _check_share(self, core: Core) -> None:
        config, share, base = self.declared.config, self.share, self.plan.blocking.base
        is_basic = config.do_basic_block or config.do_special_basic_block
        if is_basic and (share.m % base.m or share.n % base.n):
            rules.DOCUMENTED_USE.broken(core, "the BasicBlock templates need whole tiles")
        places = SPACE_OF[self.declared.a.position], SPACE_OF[self.declared.b.position]
        if is_basic and not reaches_ub(core):
            if share.k % base.k:
                rules.DOCUMENTED_USE.broken(core, "on 2201 BasicBlock needs whole blocks along K")
            for place, across, block in zip(places, share, base, strict=False):
                if place is Space.L1 and (across > block or share.k > base.k):
                    detail = "on 2201 BasicBlock reads only the first block of an operand in L1"
                    rules.DOCUMENTED_USE.broken(core, detail)
        if config.do_ib_share_norm and any(map(gt, share, self.plan.share)):
            rules.DOCUMENTED_USE.broken(core, "IBShare needs a tail within the tiling's share")
        if self.declared.policy is Policy.SPLIT_N and any(map(gt, share, base)):
            rules.DOCUMENTED_USE.broken(core, "SplitN needs a share of one base block")
        a = self.declared.a
        if a.format in (Format.VECTOR, Format.SCALAR) and share.m > 1:
            rules.DOCUMENTED_USE.broken(core, f"a {a.format.name} has one row, not {share.m}")
        from_gm = places == (Space.GM, Space.GM)
        if self.declared.scales and not from_gm and ceil_div(share.k, MX_PAIR // 2) % 2:
            rules.DOCUMENTED_USE.broken(core, "outside GM, MX scales must come in whole pairs")

    def _check_constant_share(self, core: Core) -> None:
        config = self.declared.config
        for axis, size in zip("mnk", self.share, strict=True):
            fixed, block = getattr(config, f"single_core_{axis}"), getattr(config, f"basic_{axis}")
            if not (fixed and block) or size == fixed:
                continue
            # Along K the library still counts the blocks, but may take the last to be whole.
            is_ignored = axis != "k" or (size % block and not fixed % block)
            if fixed <= block < size or (is_ignored and not config.enable_set_tail):
                rules.CONSTANT_SHARE.broken(core, f"{axis.upper()} is {size} instead of {fixed}")

    def check_pitch(self, core: Core, role: str, pitch: int) -> None:
        if pitch > MAX_ROW_PITCH and not self.declared.config.intrinsics_check:
            rules.LONG_ROWS.broken(core, f"those of {role} are {pitch} apart")

    def target(self, core: Core, tensor: AnyTensor, atomic: int, packed: bool) -> Target:
        """Where the tiles go if the kernel passes `tensor` for C."""
        declared, whole = self.declared, self.whole
        view = reachable(core, "C", tensor, declared.c.dtype, declared.c)
        if atomic and (isinstance(view, LocalTensor) or atomic not in ATOMIC_MODES):
            rules.ATOMIC_MODE.stop(core, f"en_atomic is {atomic}")
        if packed and declared.config.do_special_mdl:
            rules.DOCUMENTED_USE.broken(core, "SpecialMDL ignores en_sequential_write")
        form, split = Format(declared.c.format), declared.config.is_enable_channel_split
        pitch = whole.m if form in (Format.NZ, Format.COLUMN_MAJOR) else whole.c_n
        halving = 0
        if all(declared.shared) and view.buffer.memory.space is Space.UB:
            if not self._link.direct:
                rules.SHARE_BOTH_TO_GM.stop(core, "this result is in UB")
            if form is Format.NZ:
                not_modelled(core, "dividing an NZ result between the Vector cores", "use ND")
            halving = BY_COLUMNS if declared.policy is Policy.SPLIT_N else BY_ROWS
        pitch = round_up(pitch, FRACTAL_ROWS) if split else pitch
        return Target(view, pitch, form, packed, atomic, split, halving)

    def _tensor(self, role: str) -> AnyTensor | None:
        return self._given[role].tensor if role in self._given else None

    def _quantisation(self, core: Core) -> int | AnyTensor | None:
        """The scale that has been set, if the result's conversion takes one."""
        declared, scale = self.declared, self._tensor(_QUANT) or self._scale
        source, target = declared.accumulator, declared.c.dtype
        optional = scale is not None and declared.a.dtype in FLOAT8
        mode = CONVERSIONS.get(conversion(source, target, scale if optional else None))
        if mode is None or not mode.scaled:
            return None
        if scale is None:
            rules.QUANTISED.broken(core, f"A is {declared.a.dtype} and C is {target}")
        return scale

    def _operand(
        self,
        core: Core,
        role: str,
        declared: MatmulType,
        share: tuple[int, int],
        whole: tuple[int, int],
    ) -> Operand:
        tensor, transposed, on_chip, constant = self._given[role]
        transposed ^= declared.format is Format.COLUMN_MAJOR
        way, k_major = -1 if transposed else 1, transposed == (role == "A")
        (rows, columns), (height, pitch) = share[::way], (share if on_chip else whole)[::way]
        if on_chip and self.declared.reads_whole_from_l1(core):
            stored = whole[::way][0]
            if SPACE_OF[declared.position] is Space.L1:
                height = stored
            elif self._link.direct and ceil_div(stored, FRACTAL_ROWS) != ceil_div(
                rows, FRACTAL_ROWS
            ):
                detail = (
                    f"with MDL, set_org_shape must give {role} the {rows} rows that it has in UB"
                )
                rules.DOCUMENTED_USE.broken(core, detail)
        bits, nz = declared.dtype.bitwidth, declared.format == Format.NZ
        c0 = block_width(bits)
        if on_chip and self._link.direct:
            pitch = round_up(pitch, c0)
        end = (rows - 1) * pitch + columns
        if nz:
            pitch = round_up(height, square(bits) if k_major and in_l1(tensor) else FRACTAL_ROWS)
            end = ((ceil_div(columns, c0) - 1) * pitch + rows) * c0
        elif columns * bits % 8 or pitch * bits % 8:
            rules.SUPPORTED_MODE.stop(core, f"the rows of a 4-bit {role} must have an even length")
        else:
            self.check_pitch(core, role, pitch)
        # A callback may read the matrix in any way that it likes.
        if tensor is not None and not self.declared.callbacks.copy_in[role == "B"]:
            check_extent(core, role, tensor, end)
        return Operand(tensor, declared.dtype, k_major, pitch, nz, constant)

    def _mx_scale(self, side: int) -> Operand:
        """Its pitch counts pairs of scales, which are never parted."""
        assert self.declared.scales is not None
        declared = self.declared.scales[side]
        tensor, transposed, on_chip, _ = self._given[SCALE_ROLES[side]]
        across, depth = self.whole[side], self.whole[2 + side]
        if on_chip:
            across, depth = self.share[side], self.share.k
        nz = declared.format == Format.NZ
        k_major = transposed == (side == 0) and not nz
        pitch = across if k_major else ceil_div(depth, MX_PAIR)
        return Operand(tensor, declared.dtype, k_major, pitch, nz)

    def _sparse_index(self, core: Core) -> Operand | None:
        if not self.declared.is_sparse:
            return None
        if not self._given["B"].transposed:
            rules.SUPPORTED_MODE.stop(core, "a sparse B must be given transposed")
        return Operand(
            self._tensor(_INDEX), uint8, False, round_up(self.whole.n, FRACTAL_ROWS), True
        )


def reachable(
    core: Core, role: str, tensor: AnyTensor, dtype: DataType, declared: MatmulType | None = None
) -> AnyTensor:
    """A view of `tensor` that later calls on it do not change. One in L1 is the Cube core's."""
    space = space_of(tensor, role)
    misplaced = declared and (space is Space.L1) != (SPACE_OF[declared.position] is Space.L1)
    if misplaced or space not in (Space.GM, Space.UB, Space.L1):
        rules.POSITIONS.stop(core, f"{role} is in {space.name}")
    if tensor.dtype is not dtype:
        rules.AS_DECLARED.stop(core, f"{role} is {tensor.dtype}, not {dtype}")
    return (
        on_the_cube(core, tensor)
        if isinstance(tensor, LocalTensor) and in_l1(tensor)
        else tensor[0:]
    )


def check_extent(core: Core, role: str, tensor: AnyTensor, count: int) -> None:
    """Report a matrix that overruns its buffer, before the copies of its pieces do."""
    buffer, needed = tensor.buffer, tensor.dtype.bytes_of(count)
    if tensor.offset + needed > buffer.end:
        IN_BOUNDS.broken(
            core,
            f"{role} needs {needed} bytes from byte {tensor.offset - buffer.start} of "
            f"{buffer.name}, where {max(buffer.end - tensor.offset, 0)} are available",
        )
