"""The half of a Matmul object that collects a product's operands, shapes and modes."""

from operator import index
from typing import Any, NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS, MAX_ROW_PITCH
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.cube.mmad import ACCUMULATOR_OF
from ascendkit.isa.cube.quantization import MODES
from ascendkit.isa.declarations import Api, Constraint
from ascendkit.isa.dtypes import DataType, float16, float32, uint64
from ascendkit.isa.enums import CubeFormat
from ascendkit.isa.memory.operands import IN_BOUNDS, space_of
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import convert
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import Shape
from ascendkit.library.matmul.engine import conversion
from ascendkit.library.matmul.links import Link
from ascendkit.library.matmul.planning import Declaration, Plan, blocking_for, make_plan
from ascendkit.library.matmul.products import AnyTensor, Operand, Product
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.sharing import Pairing
from ascendkit.library.matmul.types import MatmulType, TCubeTiling
from ascendkit.library.matmul.workspace import global_tensor
from ascendkit.machine.core import Core


def method(name: str, page: str, *constraints: Constraint, pipes: tuple[Pipe, ...] = ()) -> Api:
    """Declare a method of `Matmul`, which like every other needs a registered object."""
    constraints = (rules.REGISTERED, *constraints)
    return Api(f"adv.Matmul.{name}", f"matmul/{page}", pipes=pipes, constraints=constraints)


_TENSOR_RULES = (rules.AS_DECLARED, rules.POSITIONS, rules.WORKSPACE)
_INIT = method("init", "register_matmul", rules.VALID_TILING, rules.TILING_FITS)
_SET_A = method("set_tensor_a", "operands", *_TENSOR_RULES)
_SET_B = method("set_tensor_b", "operands", *_TENSOR_RULES)
_SET_BIAS = method("set_bias", "operands", rules.TYPES, rules.ENABLED, *_TENSOR_RULES)
_DISABLE_BIAS = method("disable_bias", "operands")
_SET_TAIL = method("set_tail", "shapes", rules.ENABLED)
_SET_SINGLE_SHAPE = method("set_single_shape", "shapes")
_SET_ORG_SHAPE = method("set_org_shape", "shapes", rules.ENABLED, rules.VALID_TILING)
_SET_HF32 = method("set_hf32", "precision")
_SET_QUANT_SCALAR = method("set_quant_scalar", "precision", rules.ENABLED)
_SET_QUANT_VECTOR = method("set_quant_vector", "precision", rules.ENABLED, *_TENSOR_RULES)
_SET_WORKSPACE = method("set_workspace", "iterate")


class _Given(NamedTuple):
    """An operand as it was set. Its pitch is worked out when a product starts."""

    tensor: GlobalTensor | None
    transposed: bool = False
    from_ub: bool = False
    constant: Any = None


class Settings:
    """Every value that is set stays until it is set again."""

    def __init__(self, declared: Declaration) -> None:
        self._declared = declared
        self._connection: Link | None = None
        self._number = 0
        self._tiling: Plan | None = None
        self._pairing: Pairing | None = None
        self._operands: dict[str, _Given] = {}
        self._bias: GlobalTensor | None = None
        self._scale: int | GlobalTensor | None = None
        self._hf32 = (False, False)
        self._cache: GlobalTensor | None = None
        self._unawaited = 0
        """How many products were left running. Each may still read the workspace."""

    def _connect(self, link: Link, number: int, tiling: TCubeTiling | None) -> None:
        self._connection, self._number = link, number
        if any(self._declared.shared):
            self._pairing = Pairing.of(link.core, number)
        if tiling is not None:
            self._adopt(link.core, tiling)

    def _adopt(self, core: Core, tiling: TCubeTiling) -> None:
        self._tiling = plan = make_plan(core, self._declared, tiling)
        self._share = plan.share
        self._whole = {name: plan.fields[name] for name in ("m", "n", "k_a", "k_b")}

    def _usable(self, core: Core, switch: str = "") -> Core:
        if self._connection is None:
            rules.REGISTERED.stop(core, "the object is not registered")
        if self._tiling is None and core.api is not _INIT:
            rules.REGISTERED.stop(core, "the object has no tiling")
        if switch and not getattr(self._declared.config, switch):
            rules.ENABLED.broken(core, f"{switch} is off")
        return core

    @property
    def _link(self) -> Link:
        assert self._connection is not None
        return self._connection

    @property
    def _plan(self) -> Plan:
        assert self._tiling is not None
        return self._tiling

    @_INIT
    def init(self, tiling: TCubeTiling) -> None:
        """Give the object its tiling, or a new one. In a mixed kernel that costs a message."""
        self._adopt(self._usable(_INIT.enter(), "enable_init"), tiling)
        self._link.post(Session.set_up)

    @_SET_A
    def set_tensor_a(self, tensor: Any = None, transpose: Any = False, scalar: Any = None) -> None:
        """Set A, from the corner of this core's share. A number stands for a constant matrix.

        A tensor in UB holds just the share, and is copied to the workspace now.
        """
        core = self._usable(_SET_A.enter())
        self._set_operand(
            core, "A", self._declared.a, tensor if scalar is None else scalar, transpose
        )

    @_SET_B
    def set_tensor_b(self, tensor: Any = None, transpose: Any = False, scalar: Any = None) -> None:
        """Set B, in the same ways as A."""
        core = self._usable(_SET_B.enter())
        self._set_operand(
            core, "B", self._declared.b, tensor if scalar is None else scalar, transpose
        )

    def _set_operand(
        self, core: Core, role: str, declared: MatmulType, value: Any, transpose: Any
    ) -> None:
        if transpose and not declared.is_trans:
            rules.AS_DECLARED.stop(core, f"{role} is transposed")
        if not hasattr(type(value), "__float__"):
            tensor = self._in_gm(core, role, value, declared.dtype)
            self._operands[role] = _Given(tensor, bool(transpose), isinstance(value, LocalTensor))
        elif declared.dtype in (float16, float32):
            self._operands[role] = _Given(None, constant=convert(value, float32))
        else:
            rules.AS_DECLARED.stop(core, f"{role} is {declared.dtype}, which a number cannot be")

    def _in_gm(self, core: Core, role: str, tensor: Any, dtype: DataType) -> GlobalTensor:
        self._check_tensor(core, role, tensor, dtype)
        if isinstance(tensor, LocalTensor):
            return self._link.workspace.stage((self._number, role, self._unawaited), tensor)
        view: GlobalTensor = tensor[0:]
        return view

    def _check_tensor(self, core: Core, role: str, tensor: AnyTensor, dtype: DataType) -> None:
        space = space_of(tensor, role)
        if space not in (Space.GM, Space.UB):
            rules.POSITIONS.stop(core, f"{role} is in {space.name}")
        if tensor.dtype is not dtype:
            rules.AS_DECLARED.stop(core, f"{role} is {tensor.dtype}, not {dtype}")

    @_SET_BIAS
    def set_bias(self, tensor: AnyTensor) -> None:
        """Add a row, from this core's first column on, to every row of C."""
        core = self._usable(_SET_BIAS.enter(), "enable_set_bias")
        bias = self._in_gm(core, "the bias", tensor, self._declared.check_bias(core).dtype)
        if self._plan.blocking.bias:
            self._bias = bias
        else:
            rules.ENABLED.broken(core, "the tiling's is_bias is 0")

    @_DISABLE_BIAS
    def disable_bias(self) -> None:
        """Leave the bias out of later products."""
        self._usable(_DISABLE_BIAS.enter())
        self._bias = None

    @_SET_TAIL
    def set_tail(self, tail_m: Any = -1, tail_n: Any = -1, tail_k: Any = -1) -> None:
        """Change this core's share, for a core at the matrix's edge. -1 keeps a size."""
        self._usable(_SET_TAIL.enter(), "enable_set_tail")
        self._resize(tail_m, tail_n, tail_k)

    @_SET_SINGLE_SHAPE
    def set_single_shape(self, single_m: Any, single_n: Any, single_k: Any) -> None:
        """Change this core's share, as `set_tail` does."""
        self._usable(_SET_SINGLE_SHAPE.enter())
        self._resize(single_m, single_n, single_k)

    def _resize(self, *sizes: Any) -> None:
        pairs = zip(map(index, sizes), self._share, strict=True)
        self._share = Shape(*(old if new == -1 else new for new, old in pairs))

    @_SET_ORG_SHAPE
    def set_org_shape(
        self, org_m: Any, org_n: Any, org_ka: Any, org_kb: Any = None, org_kc: Any = None
    ) -> None:
        """Change the whole matrices' sizes, which give the pitches. `org_kc` is C's own N."""
        core = self._usable(_SET_ORG_SHAPE.enter(), "enable_set_org_shape")
        sizes = {"m": org_m, "n": org_n, "k_a": org_ka, "k_b": org_ka if org_kb is None else org_kb}
        if org_kc:
            sizes["c_n"] = org_kc
        self._whole = {name: index(size) for name, size in sizes.items()}
        if min(self._whole.values()) < 1:
            rules.VALID_TILING.stop(core, f"the sizes are {tuple(self._whole.values())}")

    @_SET_HF32
    def set_hf32(self, enable_hf32: Any = False, trans_mode: Any = 0) -> None:
        """Round float32 operands to HF32. `trans_mode` is that of `set_hf32_trans_mode`."""
        self._usable(_SET_HF32.enter())
        self._hf32 = (bool(enable_hf32), bool(trans_mode))

    @_SET_QUANT_SCALAR
    def set_quant_scalar(self, quant_scalar: Any) -> None:
        """Scale all of C by one quantisation parameter, whose bits are those of `fixpipe`."""
        self._usable(_SET_QUANT_SCALAR.enter(), "enable_quant_vector")
        self._scale = index(quant_scalar)

    @_SET_QUANT_VECTOR
    def set_quant_vector(self, quant_vector: GlobalTensor) -> None:
        """Scale each column of C by its own uint64 parameter, from this core's first column on."""
        core = self._usable(_SET_QUANT_VECTOR.enter(), "enable_quant_vector")
        self._scale = self._in_gm(core, "quant_vector", quant_vector, uint64)

    @_SET_WORKSPACE
    def set_workspace(self, addr: GlobalTensor | GlobalAddress, size: Any = None) -> None:
        """Give `iterate(sync=False)` GM of this core's own, with room for all its tiles."""
        self._usable(_SET_WORKSPACE.enter())
        address = addr.get_phy_addr() if isinstance(addr, GlobalTensor) else addr
        if not isinstance(address, GlobalAddress):
            raise TypeError(f"set_workspace takes GM, not a {type(addr).__name__}")
        self._cache = global_tensor(address, self._declared.c.dtype)

    def _product(self, core: Core) -> Product:
        """A snapshot of the settings."""
        declared, shape = self._declared, self._share
        if missing := [role for role in "AB" if role not in self._operands]:
            rules.OPERANDS_SET.stop(core, f"{missing[0]} is not set")
        if min(shape) < 1:
            rules.OPERANDS_SET.stop(core, f"the share is {shape.m} x {shape.n} x {shape.k}")
        mode = MODES.get(conversion(ACCUMULATOR_OF[declared.a.dtype], declared.c.dtype, False))
        scale = self._scale if mode and mode.scaled else None
        if mode and mode.scaled and scale is None:
            rules.QUANTISED.broken(core, f"A is {declared.a.dtype} and C is {declared.c.dtype}")
        whole = self._whole
        return Product(
            blocking_for(core, declared, self._plan, shape, isinstance(scale, GlobalTensor)),
            self._plan.order,
            shape,
            declared.a.dtype,
            self._operand(core, "A", declared.a, (shape.m, shape.k), (whole["m"], whole["k_a"])),
            self._operand(core, "B", declared.b, (shape.k, shape.n), (whole["k_b"], whole["n"])),
            self._bias if self._plan.blocking.bias else None,
            scale,
            self._hf32,
            declared.config.en_unit_flag,
            declared.shared,
            turn=(self._number, self._pairing and self._pairing.turn(core)),
            owner=object(),
        )

    def _operand(
        self,
        core: Core,
        role: str,
        declared: MatmulType,
        share: tuple[int, int],
        whole: tuple[int, int],
    ) -> Operand:
        tensor, transposed, from_ub, constant = self._operands[role]
        way = -1 if transposed else 1
        (rows, columns), (height, pitch) = share[::way], (share if from_ub else whole)[::way]
        nz = declared.format is CubeFormat.NZ
        end = (rows - 1) * pitch + columns
        if nz:
            pitch, c0 = round_up(height, FRACTAL_ROWS), BLOCK_BYTES // declared.dtype.itemsize
            end = ((ceil_div(columns, c0) - 1) * pitch + rows) * c0
        elif pitch > MAX_ROW_PITCH and not self._declared.config.intrinsics_check:
            rules.LONG_ROWS.broken(core, f"those of {role} are {pitch} apart")
        if tensor is not None:
            check_extent(core, role, tensor, end)
        return Operand(tensor, transposed == (role == "A"), pitch, nz, constant)


def check_extent(core: Core, role: str, tensor: AnyTensor, count: int) -> None:
    """Report a matrix that overruns its buffer, before the copies of its pieces do."""
    buffer, needed = tensor.buffer, count * tensor.dtype.itemsize
    if tensor.offset + needed > buffer.end:
        IN_BOUNDS.broken(
            core,
            f"{role} needs {needed} bytes from byte {tensor.offset - buffer.start} of "
            f"{buffer.name}, where {max(buffer.end - tensor.offset, 0)} are available",
        )
