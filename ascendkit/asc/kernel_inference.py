"""Infers a kernel's type from the names that it mentions."""

from collections.abc import Collection

from ascendkit.isa.kernel_types import KernelType

MATMUL_NAMES = frozenset({"Matmul", "register_matmul"})
CUBE_NAMES = frozenset({"mmad", "mmad_with_sparse", "load_data", "fixpipe"})
_VECTOR_NAMES = frozenset({"VECIN", "VECOUT", "VECCALC", "ascend_is_aiv"})


def infer_kernel_type(names: Collection[str], matmul_cube_only: bool) -> KernelType:
    """The type of a kernel whose code and helpers mention `names`."""
    if not MATMUL_NAMES.isdisjoint(names):
        return KernelType.AIC_ONLY if matmul_cube_only else KernelType.MIX_AIC_1_2
    if CUBE_NAMES.isdisjoint(names):
        return KernelType.AIV_ONLY
    return KernelType.AIC_ONLY if _VECTOR_NAMES.isdisjoint(names) else KernelType.MIX_AIC_1_2
