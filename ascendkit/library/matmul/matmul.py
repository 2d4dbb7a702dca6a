"""The Matmul object."""

from collections.abc import Iterator
from operator import index
from typing import Any, NoReturn

from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import Api, everywhere, not_modelled
from ascendkit.isa.dtypes import bfloat16, float16, float32, int8
from ascendkit.isa.enums import MatmulPolicy
from ascendkit.isa.memory.operands import IN_BOUNDS
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.batches import Batch
from ascendkit.library.matmul.config import MatmulConfig
from ascendkit.library.matmul.planning import Declaration
from ascendkit.library.matmul.products import AnyTensor
from ascendkit.library.matmul.running import Runner
from ascendkit.library.matmul.settings import method
from ascendkit.library.matmul.types import MatmulType

_CUBE_PIPES = (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX)
_STARTING = (rules.OPERANDS_SET, rules.QUANTISED, rules.LONG_ROWS, rules.ENDED, IN_BOUNDS)
_WRITING = (rules.AS_DECLARED, rules.POSITIONS, rules.ATOMIC_MODE, rules.WORKSPACE)
_PAIRED = (rules.SHARE_FITS, rules.SHARE_SAME, rules.SHARE_PAIRED, rules.SHARE_BOTH_TO_GM)

_MATMUL = Api(
    "adv.Matmul",
    "matmul/matmul",
    dtypes=everywhere(float16, bfloat16, float32, int8),
    constraints=(rules.TYPES, rules.POSITIONS),
)
_ITERATE = method(
    "iterate",
    "iterate",
    *_STARTING,
    rules.PARTIAL_SUM,
    rules.WORKSPACE,
    *_PAIRED,
    pipes=_CUBE_PIPES,
)
_GET_TENSOR_C = method(
    "get_tensor_c", "iterate", rules.TILE_READY, rules.ENABLED, *_WRITING, pipes=(Pipe.FIX,)
)
_ASYNC_GET_TENSOR_C = method("async_get_tensor_c", "iterate", rules.TILE_READY)
_WAIT_GET_TENSOR_C = method("wait_get_tensor_c", "iterate")
_ITERATE_ALL = method(
    "iterate_all", "iterate_all", *_STARTING, *_WRITING, *_PAIRED, pipes=_CUBE_PIPES
)
_WAIT_ITERATE_ALL = method("wait_iterate_all", "iterate_all", rules.AWAITED)
_ITERATE_BATCH = method(
    "iterate_batch", "iterate_batch", rules.BATCHES, *_STARTING, *_WRITING, pipes=_CUBE_PIPES
)
_SET_BATCH_NUM = method("set_batch_num", "iterate_batch")
_WAIT_ITERATE_BATCH = method("wait_iterate_batch", "iterate_batch", rules.AWAITED)
_END = method("end", "matmul", rules.ENABLED)

_UNMODELLED = {
    "get_batch_tensor_c": "use iterate_batch",
    "get_offset_c": "work the offset out from the count that iterate gives",
    "iterate_n_batch": "call iterate_batch in a loop",
    "set_self_define_data": "",
    "set_sparse_index": "use load_data_with_sparse and mmad_with_sparse",
    "set_user_def_info": "",
}
_CUBE_ONLY_BATCH = ("en_partial_sum", "en_atomic", "en_sequential_write")
_MIXED_BATCH = ("batch_a", "batch_b", "en_sequential_write")
_STRIDES = ("matrix_stride_a", "matrix_stride_b", "matrix_stride_c")
_MIXED_BATCH_MODES = ("en_partial_sum", "en_atomic", "sync", "wait_iterate_batch")


class TileLoop:
    """What `iterate` gives. `asc.jit` turns a `with` statement on that call into a `for` loop."""

    def __init__(self, counts: Iterator[Scalar]) -> None:
        self._counts = counts

    def __iter__(self) -> Iterator[Scalar]:
        return self._counts

    def __enter__(self) -> Any:
        raise TypeError(
            "`with matmul.iterate()` is a loop only when written just so, in an @asc.jit function "
            "whose source is in a file"
        )

    def __exit__(self, *_: object) -> None:
        """Never reached."""


@_MATMUL
class Matmul(Runner):
    """C = A * B + bias for one core's share, cut up and double-buffered as a tiling says.

    Register the object, set its operands, then take C a tile at a time with `iterate` or whole
    with `iterate_all`. Without a `bias` type, a bias has C's. Positions in L1 and L0C, policies
    other than the default, `iterate_n_batch`, sparse operands and callbacks are not modelled.
    """

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
        matmul_policy: MatmulPolicy | int = 0,
    ) -> None:
        core = _MATMUL.enter()
        for name, given in (("a", a), ("b", b), ("c", c), ("bias", c if bias is None else bias)):
            if not isinstance(given, MatmulType):
                raise TypeError(f"{name} must be a MatmulType, not {type(given).__name__}")
        if not isinstance(matmul_config, MatmulConfig | None):
            raise TypeError(f"matmul_config must be a MatmulConfig, not {matmul_config!r}")
        if matmul_policy:
            not_modelled(core, f"the policy {MatmulPolicy(matmul_policy).name}")
        super().__init__(Declaration(a, b, c, bias, matmul_config or MatmulConfig()))
        self._declared.check(core)

    def __getattr__(self, name: str) -> NoReturn:
        if name in _UNMODELLED:
            not_modelled(_MATMUL.enter(), f"Matmul.{name}", _UNMODELLED[name])
        raise AttributeError(f"Matmul has no attribute {name!r}")

    @_ITERATE
    def iterate(
        self, en_partial_sum: Any = False, sync: Any = True, local_c_matrix: Any = None
    ) -> TileLoop:
        """Compute C a tile at a time: `with matmul.iterate() as count:` runs once for each tile.

        Tiles go down M first unless the tiling's `iterate_order` is 1. Each waits in L0C for
        `get_tensor_c`; `en_partial_sum` adds to the one that is there. With `sync=False` in a
        mixed kernel, one message has the Cube compute every tile into the `set_workspace` cache.
        """
        core = self._usable(_ITERATE.enter())
        if local_c_matrix is not None:
            not_modelled(core, "iterate with local_c_matrix", "use get_tensor_c")
        self._refuse_if_both_shared(core, "iterate")
        if sync or not self._link.remote:
            return TileLoop(self._tiles_in_turn(core, bool(en_partial_sum)))
        if en_partial_sum:
            rules.PARTIAL_SUM.stop(core, "with sync=False no tile stays in L0C")
        return TileLoop(self._tiles_ahead(core))

    @_GET_TENSOR_C
    def get_tensor_c(
        self,
        tensor: AnyTensor | None = None,
        en_atomic: Any = 0,
        en_sequential_write: Any = False,
        sync: Any = True,
        optional_tensor: LocalTensor | None = None,
    ) -> GlobalTensor | None:
        """Write the current tile to GM or UB, or with `optional_tensor` to both.

        It goes to its place in the share, or with `en_sequential_write` to the tensor's start,
        with rows as long as the tile is wide. Tiles of `iterate(sync=False)` always come that
        way; without a tensor, the call returns such a tile's place in the cache. With
        `sync=False`, call `wait_get_tensor_c` before the Vector unit reads the tile.
        """
        core = self._usable(_GET_TENSOR_C.enter(), "enable_get_tensor_c")
        if self._cached:
            return self._fetch_cached(core, tensor, bool(sync))
        tensors = [given for given in (tensor, optional_tensor) if given is not None]
        self._fetch_held(core, tensors, en_atomic, en_sequential_write, bool(sync))
        return None

    @_ASYNC_GET_TENSOR_C
    def async_get_tensor_c(self, c: LocalTensor) -> None:
        """The older spelling of `get_tensor_c(c, sync=False)` after `iterate(sync=False)`."""
        core = self._usable(_ASYNC_GET_TENSOR_C.enter())
        if not self._cached:
            rules.TILE_READY.stop(core, "no tile is waiting")
        self._fetch_cached(core, c, for_vector=False)

    @_WAIT_GET_TENSOR_C
    def wait_get_tensor_c(self) -> None:
        """Hold the Vector unit until the tiles that were fetched with `sync=False` are in UB."""
        core = self._usable(_WAIT_GET_TENSOR_C.enter())
        if self._link.remote:
            core.order(Pipe.MTE2, Pipe.V, "Matmul")

    @_ITERATE_ALL
    def iterate_all(
        self,
        tensor: AnyTensor,
        en_atomic: Any = 0,
        sync: Any = True,
        en_sequential_write: Any = None,
        wait_iterate_all: Any = None,
        fake_msg: Any = None,
    ) -> None:
        """Compute the whole share into `tensor`. `en_atomic` is 1 to add, 2 for max, 3 for min.

        With `sync=False` a Vector core goes on at once, and may later wait if it also sets
        `wait_iterate_all`. `fake_msg` computes nothing, but counts as a call for IBShare. As
        in the vendor's library, `en_sequential_write` has no effect here.
        """
        core = self._usable(_ITERATE_ALL.enter())
        jobs = []
        if product := self._start(core, fake=bool(fake_msg)):
            target = self._target(core, product, tensor, en_atomic, packed=False)
            jobs.append((product, target))
        self._run_whole(core, jobs, bool(sync), bool(wait_iterate_all))

    @_WAIT_ITERATE_ALL
    def wait_iterate_all(self) -> None:
        """Wait for the oldest `iterate_all(..., sync=False, wait_iterate_all=True)`."""
        self._await_reply(self._usable(_WAIT_ITERATE_ALL.enter()))

    @_SET_BATCH_NUM
    def set_batch_num(self, batch_a: Any, batch_b: Any) -> None:
        """Say how many matrices A and B have, for the Cube-only form of `iterate_batch`."""
        self._usable(_SET_BATCH_NUM.enter())
        self._batch_counts = index(batch_a), index(batch_b)

    @_ITERATE_BATCH
    def iterate_batch(self, tensor: AnyTensor, *args: Any, **kwargs: Any) -> None:
        """Multiply a batch of matrices under one message, repeating the smaller batch's.

        In a mixed kernel the arguments after `tensor` are `batch_a`, `batch_b` and
        `en_sequential_write`; optionally `matrix_stride_a`, `matrix_stride_b` and
        `matrix_stride_c`, `en_partial_sum`, `en_atomic`, `sync` and `wait_iterate_batch`. In a
        Cube-only kernel they are `en_partial_sum`, `en_atomic`, `en_sequential_write` and the
        strides, after `set_batch_num`. Each product has its own bias unless the config's
        `is_bias_batch` is off. `en_partial_sum` is not modelled.
        """
        core = self._usable(_ITERATE_BATCH.enter())
        names: tuple[str, ...] = (*_CUBE_ONLY_BATCH, *_STRIDES, "sync")
        if self._link.remote:
            names = (*_MIXED_BATCH, *_STRIDES, *_MIXED_BATCH_MODES)
        given = dict(zip(names, args, strict=False)) | kwargs
        if len(given) < len(args) + len(kwargs) or not {*names[:3]} <= given.keys() <= {*names}:
            raise TypeError(f"here iterate_batch takes tensor, {', '.join(names)}")
        if given.get("en_partial_sum"):
            not_modelled(core, "iterate_batch with en_partial_sum", "use en_atomic=1")
        counts = self._batch_counts
        if self._link.remote:
            counts = index(given["batch_a"]), index(given["batch_b"])
        strides = index(given.get("matrix_stride_a", 0)), index(given.get("matrix_stride_b", 0))
        jobs = self._batch_jobs(core, Batch(counts, strides), tensor, given.get("en_atomic") or 0)
        sync, later = given.get("sync", True), given.get("wait_iterate_batch")
        self._run_whole(core, jobs, bool(sync), bool(later))

    @_WAIT_ITERATE_BATCH
    def wait_iterate_batch(self) -> None:
        """Wait for the oldest `iterate_batch(..., sync=False, wait_iterate_batch=True)`."""
        self._await_reply(self._usable(_WAIT_ITERATE_BATCH.enter()))

    @_END
    def end(self) -> None:
        """Give the Cube's buffers up, so that another object may start a product."""
        self._usable(_END.enter(), "enable_end")
        self._end()
