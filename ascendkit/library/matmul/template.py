"""The Python side of the C++ class template, with what is C++'s alone."""

from operator import index
from typing import Any

from ascendkit.hardware.units import CoreKind
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.dtypes import DataType, float8_e8m0fnu
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.signatures import cpp, cpp_headers, cpp_struct
from ascendkit.library.matmul import methods
from ascendkit.library.matmul.callbacks import Callback, Callbacks
from ascendkit.library.matmul.cube_tiling import StaticTiling
from ascendkit.library.matmul.declaration import Declaration
from ascendkit.library.matmul.enums import Policy
from ascendkit.library.matmul.matmul import MatmulObject, Pair
from ascendkit.library.matmul.products import AnyTensor
from ascendkit.library.matmul.registration import REGISTER, register
from ascendkit.library.matmul.running import Waiting
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.types import (
    MatmulType,
    MatmulTypeWithScale,
    SparseMatmulType,
    TCubeTiling,
)
from ascendkit.library.platform import SYSTEM_WORKSPACE_BYTES


class MatmulTemplate(MatmulObject):
    """`iterate` is called once for each tile, and the operands may be sparse or scaled."""

    def init(self, tiling: TCubeTiling | None) -> None:
        """A Cube-only object needs no registration: this call stands for it."""
        if self._link is None and self._declared.cube_only:
            register(methods.INIT.enter(), {self: tiling}, None)
        else:
            super().init(tiling)

    def iterate(self, add: bool, sync: bool, own: LocalTensor | None) -> bool:
        link = self._usable(methods.ITERATE.enter())
        return not link.idle and self._runner.iterate(link.core, add, sync, own)

    def iterate_batch(
        self,
        tensor: AnyTensor,
        counts: Pair | None,
        strides: Pair,
        add: bool,
        atomic: int,
        packed: bool,
        sync: bool = True,
        wait_later: bool = False,
    ) -> None:
        core = self._usable(methods.ITERATE_BATCH.enter()).core
        batch = self._batch(counts, strides, packed)
        self._run_batch(core, tensor, batch, add, atomic, Waiting(sync, wait_later))

    def get_batch_tensor_c(self, tensor: LocalTensor | None, counts: Pair) -> GlobalTensor | None:
        core = self._usable(methods.GET_BATCH_TENSOR_C.enter()).core
        return self._runner.fetch_batch(core, tensor, max(map(index, counts)))

    @methods.SET_SCALE_A
    def set_tensor_scale_a(self, tensor: AnyTensor, transpose: bool) -> None:
        """Set A's MX scales: M rows of K / 32, or transposed K / 64 rows of M pairs."""
        core = self._usable(methods.SET_SCALE_A.enter()).core
        self._settings.set_mx_scale(core, 0, tensor, transpose)

    @methods.SET_SCALE_B
    def set_tensor_scale_b(self, tensor: AnyTensor, transpose: bool) -> None:
        """Set B's MX scales: K / 64 rows of N pairs, or transposed N rows of K / 32."""
        core = self._usable(methods.SET_SCALE_B.enter()).core
        self._settings.set_mx_scale(core, 1, tensor, transpose)

    @methods.SET_SPARSE_INDEX
    def set_sparse_index(self, index: GlobalTensor) -> None:
        """Set a sparse B's indices: N rows of K / 8 bytes, in columns of 8 bytes."""
        core = self._usable(methods.SET_SPARSE_INDEX.enter()).core
        self._settings.set_sparse_index(core, index)

    @methods.SET_USER_DEF_INFO
    def set_user_def_info(self, tiling_ptr: int) -> None:
        """Set the word that callbacks get as `tilingPtr`."""
        link = self._usable(methods.SET_USER_DEF_INFO.enter(), "enable_set_define_data")
        self._settings.expect_all_sent(link.core)
        link.post(Session.take_note)
        self._settings.user_data = self._settings.user_data._replace(tiling=tiling_ptr)

    @methods.SET_SELF_DEFINE_DATA
    def set_self_define_data(self, data_ptr: int) -> None:
        """Set the word that callbacks get as `dataPtr`."""
        self._usable(methods.SET_SELF_DEFINE_DATA.enter(), "enable_set_define_data")
        self._settings.user_data = self._settings.user_data._replace(data=data_ptr)


def _matrix(dtype: DataType, fields: dict[str, Any]) -> MatmulType:
    scale = MatmulType(
        fields.pop("scale_position"),
        fields.pop("scale_format"),
        float8_e8m0fnu,
        fields.pop("is_scale_trans"),
    )
    is_sparse, is_scaled = fields.pop("is_sparse"), fields.pop("is_scaled")
    if is_scaled:
        return MatmulTypeWithScale(dtype=dtype, scale=scale, **fields)
    return (SparseMatmulType if is_sparse else MatmulType)(dtype=dtype, **fields)


def _new(
    matrices: tuple[tuple[DataType, dict[str, Any]], ...],
    tiling: StaticTiling,
    policy: Policy,
    cube_only: bool,
    via_ssbuf: bool,
    copy_out: Callback | None,
    copy_in: tuple[Callback | None, Callback | None],
) -> MatmulTemplate:
    a, b, c, bias = (_matrix(dtype, dict(fields)) for dtype, fields in matrices)
    callbacks = Callbacks(copy_out, copy_in)
    declared = Declaration(
        a, b, c, bias, tiling.config, policy, cube_only, tiling.constants, callbacks, via_ssbuf
    )
    return MatmulTemplate(methods.MATMUL.enter(), declared)


class _Enrolled(dict[MatmulObject, TCubeTiling | None]):
    """The objects that the running REGIST_MATMUL_OBJ has named so far."""


def _enrol(matmul: MatmulObject, tiling: TCubeTiling | None) -> None:
    REGISTER.enter().state(_Enrolled)[matmul] = tiling


def _register(workspace: GlobalAddress | None) -> bool:
    """Whether the core goes on in the function that registers."""
    core = REGISTER.enter()
    enrolled = core.state(_Enrolled)
    tilings = dict(enrolled)
    enrolled.clear()
    if core.kind is CoreKind.AIV and all(each._declared.cube_only for each in tilings):
        register(core, tilings, None)
        return False
    return register(core, tilings, workspace, SYSTEM_WORKSPACE_BYTES)


def _refuse(what: str) -> bool:
    not_modelled(methods.MATMUL.enter(), what)


cpp_struct(
    dict,
    """struct MatrixInfo {
    TPosition position;
    ::CubeFormat format;
    bool isTrans;
    ::LayoutMode layout;
    bool ibShare, isSparse, isScaled;
    TPosition scalePosition;
    ::CubeFormat scaleFormat;
    bool isScaleTrans;
}""",
    namespace="ascendkit",
    header="matmul",
)
cpp(
    _new,
    """
    <A, B, C, Bias, CopyOut, CopyA, CopyB> Object NewMatmul(MatrixInfo a, MatrixInfo b,
        MatrixInfo c, MatrixInfo bias, const ::MatmulApiStaticTiling& tiling,
        MatmulPolicyKind policy, bool cubeOnly, bool viaSsbuf, CopyOut copyOut, CopyA copyA,
        CopyB copyB)
        => (((A, a), (B, b), (C, c), (Bias, bias)), tiling, policy, cubeOnly, viaSsbuf, copyOut,
            (copyA, copyB));
    void EnrolMatmul(Object matmul) => enrol(matmul, None);
    void EnrolMatmul(Object matmul, const ::TCubeTiling& tiling) => enrol(matmul, tiling);
    bool ServeMatmuls(GM_ADDR workspace) => register(workspace);
    bool RefuseInMatmul(const char* what) => refuse(what);
    """,
    namespace="ascendkit",
    header="matmul",
    enrol=_enrol,
    register=_register,
    refuse=_refuse,
)
cpp_headers(
    *("lib/matmul_intf.h", "lib/matmul/matmul_intf.h", "lib/matmul/matmul.h"),
    *("adv_api/matmul_intf.h", "adv_api/matmul/matmul_intf.h", "adv_api/matmul/matmul.h"),
    *("lib/matmul/tiling.h", "lib/matmul/constant_tiling.h", "adv_api/matmul/constant_tiling.h"),
    include="ascendkit/matmul/matmul.h",
)
