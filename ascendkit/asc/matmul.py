"""The Matmul object and its registration, with what is pyasc's alone."""

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, overload

from ascendkit.hardware.units import CoreKind, Space
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.dtypes import int32
from ascendkit.isa.enums import MatmulPolicy
from ascendkit.isa.kernel_types import LeaveKernel, MatmulMode
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.isa.memory.pools import TPipe
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.library.matmul import methods, rules
from ascendkit.library.matmul.config import MatmulConfig
from ascendkit.library.matmul.declaration import Declaration
from ascendkit.library.matmul.enums import Policy
from ascendkit.library.matmul.matmul import Flag, MatmulObject
from ascendkit.library.matmul.products import AnyTensor
from ascendkit.library.matmul.registration import REGISTER, register
from ascendkit.library.matmul.running import Waiting
from ascendkit.library.matmul.types import MatmulType, TCubeTiling

_ONLY_IN_CPP = "only C++ can declare a callback or a sparse B"
_UNMODELLED = {
    "get_offset_c": "work the offset out from the count that iterate gives",
    **dict.fromkeys(
        ("set_self_define_data", "set_sparse_index", "set_user_def_info"), _ONLY_IN_CPP
    ),
}
_STRIDES = ("matrix_stride_a", "matrix_stride_b", "matrix_stride_c")
_CUBE_ONLY_BATCH = ("en_partial_sum", "en_atomic", "en_sequential_write", *_STRIDES, "sync")
_MIXED_BATCH = (
    *("batch_a", "batch_b", "en_sequential_write", *_STRIDES),
    *("en_partial_sum", "en_atomic", "sync", "wait_iterate_batch"),
)


class TileLoop:
    """What `iterate` gives. `asc.jit` turns a `with` statement on that call into a `for` loop."""

    def __init__(self, counts: Iterator[Scalar]) -> None:
        self._counts = counts

    def __iter__(self) -> Iterator[Scalar]:
        return self._counts

    def __enter__(self) -> Scalar:
        raise TypeError(
            "`with matmul.iterate()` is a loop only when written just so, in an @asc.jit function "
            "whose source is in a file"
        )

    def __exit__(self, *_: object) -> None:
        """Never reached."""


@methods.MATMUL
class Matmul(MatmulObject):
    """C = A * B + bias for one core's share, cut up and double-buffered as a tiling says.

    Register the object, set its operands, then take C a tile at a time with `iterate` or whole
    with `iterate_all`. Without a `bias` type, a bias has C's. Sparse operands, MX scales and
    callbacks can be declared only in C++.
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
        core = methods.MATMUL.enter()
        for name, given in (("a", a), ("b", b), ("c", c), ("bias", c if bias is None else bias)):
            if not isinstance(given, MatmulType):
                raise TypeError(f"{name} must be a MatmulType, not {type(given).__name__}")
        if not isinstance(matmul_config, MatmulConfig | None):
            raise TypeError(f"matmul_config must be a MatmulConfig, not {matmul_config!r}")
        config, policy = matmul_config or MatmulConfig(), Policy(MatmulPolicy(matmul_policy))
        cube_only = core.state(MatmulMode).cube_only
        # pyasc builds without this option. IBShare, which it lacks, needs it for a result in UB.
        via_ssbuf = a.ib_share and b.ib_share and SPACE_OF.get(c.position) is Space.UB
        declared = Declaration(a, b, c, bias, config, policy, cube_only, via_ssbuf=via_ssbuf)
        super().__init__(core, declared)

    if not TYPE_CHECKING:  # A type checker should still catch misspelt names.

        def __getattr__(self, name: str) -> NoReturn:
            if name in _UNMODELLED:
                not_modelled(methods.MATMUL.enter(), f"Matmul.{name}", _UNMODELLED[name])
            raise AttributeError(f"Matmul has no attribute {name!r}")

    @methods.ITERATE
    def iterate(
        self,
        en_partial_sum: Flag = False,
        sync: Flag = True,
        local_c_matrix: LocalTensor | None = None,
    ) -> TileLoop:
        """Compute C a tile at a time: `with matmul.iterate() as count:` runs once for each tile.

        Tiles go down M first unless the tiling's `iterate_order` is 1. Each waits in L0C for
        `get_tensor_c`; `en_partial_sum` adds to the one that is there. With `sync=False` in a
        mixed kernel, one message has the Cube compute every tile into the `set_workspace` cache.
        """
        core, add = self._usable(methods.ITERATE.enter()).core, bool(en_partial_sum)
        site = core.site
        self._runner.rewind(core)
        self._runner.iterate(core, add, bool(sync), local_c_matrix)

        def counts() -> Iterator[Scalar]:
            for number in count():
                yield Scalar(number, int32)
                core.site, core.api = site, methods.ITERATE
                if not self._runner.advance(core, add, local_c_matrix):
                    return

        return TileLoop(counts())

    @overload
    def iterate_batch(
        self,
        tensor: AnyTensor,
        batch_a: SupportsIndex,
        batch_b: SupportsIndex,
        en_sequential_write: Flag,
        matrix_stride_a: SupportsIndex = 0,
        matrix_stride_b: SupportsIndex = 0,
        matrix_stride_c: SupportsIndex = 0,
        en_partial_sum: Flag = False,
        en_atomic: SupportsIndex = 0,
        sync: Flag = True,
        wait_iterate_batch: Flag | None = None,
    ) -> None: ...
    @overload
    def iterate_batch(
        self,
        tensor: AnyTensor,
        en_partial_sum: Flag,
        en_atomic: SupportsIndex,
        en_sequential_write: Flag,
        matrix_stride_a: SupportsIndex = 0,
        matrix_stride_b: SupportsIndex = 0,
        matrix_stride_c: SupportsIndex = 0,
        sync: Flag = True,
    ) -> None: ...
    @methods.ITERATE_BATCH
    def iterate_batch(self, tensor: AnyTensor, *args: Any, **kwargs: Any) -> None:
        """Multiply a batch of matrices under one message, repeating the smaller batch's.

        The first form is for a mixed kernel. The second is for a Cube-only one, after
        `set_batch_num`. Each product has its own bias unless the config's `is_bias_batch` is off.
        """
        link = self._usable(methods.ITERATE_BATCH.enter())
        names = _MIXED_BATCH if link.remote else _CUBE_ONLY_BATCH
        given = dict(zip(names, args, strict=False)) | kwargs
        if len(given) < len(args) + len(kwargs) or not {*names[:3]} <= given.keys() <= {*names}:
            raise TypeError(f"here iterate_batch takes tensor, {', '.join(names)}")
        batch = self._batch(
            (given["batch_a"], given["batch_b"]) if link.remote else None,
            (given.get("matrix_stride_a", 0), given.get("matrix_stride_b", 0)),
            given["en_sequential_write"],
        )
        self._run_batch(
            link.core,
            tensor,
            batch,
            given.get("en_partial_sum", False),
            given.get("en_atomic") or 0,
            Waiting(bool(given.get("sync", True)), bool(given.get("wait_iterate_batch"))),
        )

    @overload
    def get_batch_tensor_c(
        self,
        batch_a: SupportsIndex,
        batch_b: SupportsIndex,
        en_sequential_write: Flag = False,
        sync: Flag = True,
    ) -> GlobalTensor: ...
    @overload
    def get_batch_tensor_c(
        self,
        tensor: LocalTensor,
        batch_a: SupportsIndex,
        batch_b: SupportsIndex,
        en_sequential_write: Flag = False,
        sync: Flag = True,
    ) -> None: ...
    @methods.GET_BATCH_TENSOR_C
    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor | None:
        """Wait for the next batch of `iterate_n_batch`, and copy it to UB or return its place."""
        core = self._usable(methods.GET_BATCH_TENSOR_C.enter()).core
        tensor = args[0] if args and isinstance(args[0], AnyTensor) else kwargs.get("tensor")
        counts = [arg for arg in args if arg is not tensor][:2]
        counts += [kwargs[name] for name in ("batch_a", "batch_b") if name in kwargs]
        if not counts:
            raise TypeError("get_batch_tensor_c needs batch_a and batch_b")
        return self._runner.fetch_batch(core, tensor, max(map(int, counts)))


@REGISTER
def register_matmul(
    pipe: TPipe,
    workspace: GlobalAddress,
    matmul: Matmul,
    tiling: TCubeTiling | None = None,
    *more: Matmul | TCubeTiling,
) -> None:
    """Make a Matmul object ready for use. Without a `tiling`, call its `init` next.

    In a mixed kernel the Cube core stays here to serve its Vector cores, and runs nothing after
    this call. `workspace` is then the GM through which data passes between UB and the Cube.

    Further objects, each optionally followed by its tiling, may come after `tiling`. Ascend C
    allows that too, but pyasc does not.
    """
    core = REGISTER.enter()
    if not isinstance(pipe, TPipe) or not isinstance(workspace, GlobalAddress):
        raise TypeError("register_matmul takes a TPipe, then an array argument as its workspace")
    if not register(core, _pair_up(matmul, tiling, *more), workspace):
        raise LeaveKernel
    if core.kind is CoreKind.AIV and core.state(MatmulMode).cube_only:
        rules.ON_THE_CUBE.broken(core, "a Vector core makes this call")


def _pair_up(*arguments: object) -> dict[MatmulObject, TCubeTiling | None]:
    tilings: dict[MatmulObject, TCubeTiling | None] = {}
    for before, argument in zip((None, *arguments), arguments, strict=False):
        if isinstance(argument, Matmul):
            tilings[argument] = None
        elif isinstance(before, Matmul) and isinstance(argument, TCubeTiling | None):
            tilings[before] = argument
        else:
            raise TypeError(
                "register_matmul takes a Matmul and its TCubeTiling, not a "
                f"{type(argument).__name__} in this place"
            )
    return tilings
