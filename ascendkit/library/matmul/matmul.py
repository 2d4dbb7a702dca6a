"""The Matmul object, as far as both languages have it in common."""

from functools import partial
from operator import index
from typing import SupportsFloat, SupportsIndex

from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.library.matmul import methods, rules
from ascendkit.library.matmul.batches import Batch
from ascendkit.library.matmul.blocking import Shape
from ascendkit.library.matmul.callbacks import Registered
from ascendkit.library.matmul.declaration import Declaration
from ascendkit.library.matmul.links import Link
from ascendkit.library.matmul.planning import is_constant, make_plan
from ascendkit.library.matmul.products import AnyTensor
from ascendkit.library.matmul.running import Runner, Waiting
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.settings import Settings, Whole
from ascendkit.library.matmul.types import TCubeTiling
from ascendkit.library.matmul.workspace import global_tensor
from ascendkit.machine.core import Core

Flag = int | Scalar
Pair = tuple[SupportsIndex, SupportsIndex]


class MatmulObject:
    """Passes each call on to its settings or its runner, which it has once it has a tiling."""

    _settings: Settings
    _runner: Runner

    def __init__(self, core: Core, declared: Declaration) -> None:
        declared.check(core)
        self._declared = declared
        self._link: Link | None = None
        self._number = 0
        self._has_tiling = False
        self._batch_counts: Pair | None = None

    def _connect(self, link: Link, tiling: TCubeTiling | None) -> None:
        callbacks = link.core.state(Registered).callbacks
        self._link, self._number, self._has_tiling = link, len(callbacks), False
        callbacks.append(self._declared.callbacks)
        if not link.remote:
            self._declared = self._declared.unshared()
        if tiling is not None or is_constant(self._declared):
            self._adopt(link, tiling)

    def _adopt(self, link: Link, tiling: TCubeTiling | None) -> None:
        plan = make_plan(link.core, self._declared, tiling)
        if self._has_tiling:
            self._settings.adopt(plan)
            return
        self._settings = Settings(self._declared, link, self._number, plan)
        self._runner = Runner(self._settings, link, self._number)
        self._has_tiling = True

    def _usable(self, core: Core, switch: str = "") -> Link:
        if self._link is None:
            rules.REGISTERED.stop(core, "the object is not registered")
        if not self._has_tiling and core.api is not methods.INIT:
            rules.REGISTERED.stop(core, "the object has no tiling")
        # The switches only leave code out of the server.
        if switch and self._link.remote and not getattr(self._declared.config, switch):
            rules.ENABLED.broken(core, f"{switch} is off")
        return self._link

    @methods.INIT
    def init(self, tiling: TCubeTiling | None) -> None:
        """Give the object its tiling, or a new one. In a mixed kernel that costs a message."""
        link = self._usable(methods.INIT.enter(), "enable_init")
        self._adopt(link, tiling)
        self._settings.expect_all_sent(link.core)
        self._runner.cache = None
        link.post(Session.set_up)

    @methods.SET_A
    def set_tensor_a(
        self,
        tensor: AnyTensor | SupportsFloat | None = None,
        transpose: Flag = False,
        scalar: SupportsFloat | None = None,
    ) -> None:
        """Set A, from the corner of this core's share.

        A tensor in UB or L1 holds just the share, and one in UB is read now. But on 3510 with
        ENABLE_CV_COMM_VIA_SSBUF it is read when the product starts, and its rows are padded to
        whole 32-byte blocks. With that option or a constant share, MDL takes the shape of a
        matrix in L1 from `set_org_shape`.
        """
        self._set_operand(
            methods.SET_A.enter(), "A", tensor if scalar is None else scalar, transpose
        )

    @methods.SET_B
    def set_tensor_b(
        self,
        tensor: AnyTensor | SupportsFloat | None = None,
        transpose: Flag = False,
        scalar: SupportsFloat | None = None,
    ) -> None:
        """Set B, as `set_tensor_a` sets A."""
        self._set_operand(
            methods.SET_B.enter(), "B", tensor if scalar is None else scalar, transpose
        )

    def _set_operand(
        self, core: Core, role: str, value: AnyTensor | SupportsFloat | None, transpose: Flag
    ) -> None:
        self._usable(core)
        if value is None:
            raise TypeError(f"{role} must be a tensor or a number")
        self._settings.set_operand(core, role, value, bool(transpose))

    @methods.SET_BIAS
    def set_bias(self, tensor: AnyTensor) -> None:
        """Add a row, from this core's first column on, to every row of C.

        In a mixed kernel it lasts for one product, and in any kernel only until a partial sum.
        """
        core = self._usable(methods.SET_BIAS.enter()).core
        self._settings.set_bias(core, tensor)

    @methods.DISABLE_BIAS
    def disable_bias(self) -> None:
        """Leave the bias out of later products."""
        core = self._usable(methods.DISABLE_BIAS.enter()).core
        self._settings.set_bias(core, None)

    @methods.SET_TAIL
    def set_tail(
        self, tail_m: SupportsIndex = -1, tail_n: SupportsIndex = -1, tail_k: SupportsIndex = -1
    ) -> None:
        """Change this core's share, for a core at the matrix's edge. -1 keeps a size."""
        self._usable(methods.SET_TAIL.enter(), "enable_set_tail")
        self._settings.resize(Shape(index(tail_m), index(tail_n), index(tail_k)))

    @methods.SET_SINGLE_SHAPE
    def set_single_shape(
        self, single_m: SupportsIndex, single_n: SupportsIndex, single_k: SupportsIndex
    ) -> None:
        """Change this core's share, as `set_tail` does."""
        self._usable(methods.SET_SINGLE_SHAPE.enter())
        self._settings.resize(Shape(index(single_m), index(single_n), index(single_k)))

    @methods.SET_ORG_SHAPE
    def set_org_shape(
        self,
        org_m: SupportsIndex,
        org_n: SupportsIndex,
        org_ka: SupportsIndex,
        org_kb: SupportsIndex | None = None,
        org_kc: SupportsIndex | None = None,
    ) -> None:
        """Change the whole matrices' sizes, which give the pitches. `org_kc` is C's own N.

        In a mixed kernel it sends a message, so it must come before the operands are set.
        """
        link = self._usable(methods.SET_ORG_SHAPE.enter(), "enable_set_org_shape")
        sizes = org_m, org_n, org_ka, org_ka if org_kb is None else org_kb, org_kc or org_n
        whole = self._settings.whole = Whole(*map(index, sizes))
        if min(whole) < 1:
            rules.VALID_TILING.stop(link.core, f"the sizes are {tuple(whole)}")
        if not link.direct:
            self._settings.expect_all_sent(link.core)
            link.post(Session.take_note)

    @methods.SET_HF32
    def set_hf32(self, enable_hf32: Flag = False, trans_mode: SupportsIndex = 0) -> None:
        """Round float32 operands to HF32. `trans_mode` is that of `set_hf32_trans_mode`.

        It sets the Cube core's mode, so it holds for every object and `mmad` until it is set again.
        """
        link = self._usable(methods.SET_HF32.enter())
        if enable_hf32 and link.remote:
            rules.DOCUMENTED_USE.broken(link.core, "HF32 needs a Cube-only kernel")
        if index(trans_mode) not in (0, 1):
            rules.DOCUMENTED_USE.broken(link.core, f"trans_mode is {index(trans_mode)}, not 0 or 1")
        self._settings.expect_all_sent(link.core)
        enabled, second_mode = bool(enable_hf32), index(trans_mode) == 1
        link.post(partial(Session.set_hf32, enabled=enabled, trans_mode=second_mode))

    @methods.SET_QUANT_SCALAR
    def set_quant_scalar(self, quant_scalar: SupportsIndex) -> None:
        """Scale all of C by one quantisation parameter, whose bits are those of `fixpipe`."""
        core = self._usable(methods.SET_QUANT_SCALAR.enter(), "enable_quant_vector").core
        self._settings.set_quantisation(core, index(quant_scalar))

    @methods.SET_QUANT_VECTOR
    def set_quant_vector(self, quant_vector: AnyTensor) -> None:
        """Scale each column of C by its own uint64 parameter, from this core's first column on."""
        core = self._usable(methods.SET_QUANT_VECTOR.enter(), "enable_quant_vector").core
        self._settings.set_quantisation(core, quant_vector)

    @methods.SET_WORKSPACE
    def set_workspace(
        self, addr: GlobalTensor | GlobalAddress, size: SupportsIndex | None = None
    ) -> None:
        """Give `iterate(sync=False)` or `iterate_n_batch` GM with room for all their results."""
        self._usable(methods.SET_WORKSPACE.enter())
        address = addr.get_phy_addr() if isinstance(addr, GlobalTensor) else addr
        if not isinstance(address, GlobalAddress):
            raise TypeError(f"set_workspace takes GM, not a {type(addr).__name__}")
        self._runner.cache = global_tensor(address, self._declared.c.dtype)

    @methods.GET_TENSOR_C
    def get_tensor_c(
        self,
        tensor: AnyTensor | None = None,
        en_atomic: SupportsIndex = 0,
        en_sequential_write: Flag = False,
        sync: Flag = True,
        optional_tensor: LocalTensor | None = None,
    ) -> GlobalTensor | None:
        """Write the current tile to GM, UB or L1, or with `optional_tensor` to both GM and UB.

        It goes to its place in C, or with `en_sequential_write` to the tensor's start, with rows
        as long as the tile is wide. Tiles that `iterate(sync=False)` has cached always come that
        way; without a tensor, the call returns such a tile's place in the cache.
        """
        core = self._usable(methods.GET_TENSOR_C.enter(), "enable_get_tensor_c").core
        tensors = [given for given in (tensor, optional_tensor) if given is not None]
        atomic, packed = index(en_atomic), bool(en_sequential_write)
        return self._runner.fetch(core, tensors, atomic, packed, bool(sync))

    @methods.ASYNC_GET_TENSOR_C
    def async_get_tensor_c(self, c: LocalTensor) -> None:
        """Fetch a cached tile, but leave the Vector unit free until `wait_get_tensor_c`."""
        core = self._usable(methods.ASYNC_GET_TENSOR_C.enter()).core
        self._runner.fetch_cached(core, c, for_vector=False)

    @methods.WAIT_GET_TENSOR_C
    def wait_get_tensor_c(self) -> None:
        """Hold the Vector unit until the tiles from `async_get_tensor_c` are in UB."""
        link = self._usable(methods.WAIT_GET_TENSOR_C.enter())
        if link.remote:
            link.core.order(Pipe.MTE2, Pipe.V, "Matmul")

    @methods.ITERATE_ALL
    def iterate_all(
        self,
        tensor: AnyTensor,
        en_atomic: SupportsIndex = 0,
        sync: Flag = True,
        en_sequential_write: Flag | None = None,
        wait_iterate_all: Flag | None = None,
        fake_msg: Flag | None = None,
    ) -> None:
        """Compute the whole share into `tensor`. `en_atomic` is 1 to add, 2 for max, 3 for min.

        With `sync=False` a Vector core goes on at once, and may later wait if it also sets
        `wait_iterate_all`. `fake_msg` computes nothing, but counts as a call for IBShare. In a
        mixed kernel, `en_sequential_write` lays the tiles one after another in GM.
        """
        core = self._usable(methods.ITERATE_ALL.enter()).core
        waiting, packed = Waiting(bool(sync), bool(wait_iterate_all)), bool(en_sequential_write)
        self._runner.run_all(core, tensor, index(en_atomic), packed, waiting, bool(fake_msg))

    @methods.WAIT_ITERATE_ALL
    def wait_iterate_all(self) -> None:
        """Wait for the oldest `iterate_all(..., sync=False, wait_iterate_all=True)`."""
        core = self._usable(methods.WAIT_ITERATE_ALL.enter()).core
        self._runner.await_reply(core)

    @methods.SET_BATCH_NUM
    def set_batch_num(self, batch_a: SupportsIndex, batch_b: SupportsIndex) -> None:
        """Say how many matrices A and B have, for the Cube-only form of `iterate_batch`.

        Until then, each has the tiling's `batch_num`.
        """
        self._usable(methods.SET_BATCH_NUM.enter())
        self._batch_counts = batch_a, batch_b

    def _batch(self, counts: Pair | None, strides: Pair, packed: Flag) -> Batch:
        as_tiled = max(self._settings.plan.fields["batch_num"], 1)
        a, b = counts or self._batch_counts or (as_tiled, as_tiled)
        return Batch((index(a), index(b)), (index(strides[0]), index(strides[1])), bool(packed))

    def _run_batch(
        self,
        core: Core,
        tensor: AnyTensor,
        batch: Batch,
        add: Flag,
        atomic: SupportsIndex,
        waiting: Waiting,
    ) -> None:
        if add:
            not_modelled(core, "a batch with en_partial_sum", "use en_atomic=1")
        self._runner.run_batch(core, tensor, batch, index(atomic), waiting)

    @methods.ITERATE_N_BATCH
    def iterate_n_batch(
        self,
        batch_loop: SupportsIndex,
        batch_a: SupportsIndex,
        batch_b: SupportsIndex,
        en_sequential_write: Flag,
        matrix_stride_a: SupportsIndex = 0,
        matrix_stride_b: SupportsIndex = 0,
        matrix_stride_c: SupportsIndex = 0,
        sync: Flag = True,
        wait_iterate_batch: Flag = False,
    ) -> None:
        """Multiply `batch_loop` batches under one message, into the GM from `set_workspace`.

        With `sync=False`, either set `wait_iterate_batch` and wait for them all, or take each
        batch with `get_batch_tensor_c`.
        """
        core = self._usable(methods.ITERATE_N_BATCH.enter()).core
        batch = self._batch(
            (batch_a, batch_b), (matrix_stride_a, matrix_stride_b), en_sequential_write
        )
        waiting = Waiting(bool(sync), bool(wait_iterate_batch))
        self._runner.run_batches(core, index(batch_loop), batch, waiting)

    @methods.WAIT_ITERATE_BATCH
    def wait_iterate_batch(self) -> None:
        """Wait for the oldest call with `sync=False` and `wait_iterate_batch=True`."""
        core = self._usable(methods.WAIT_ITERATE_BATCH.enter()).core
        self._runner.await_reply(core)

    @methods.END
    def end(self) -> None:
        """Give the Cube's buffers up, so that another object may start a product."""
        core = self._usable(methods.END.enter()).core
        self._runner.end(core)
