"""Products through the Matmul API, each with the tiling that its publication gives."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ascendkit import asc
from ascendkit.isa.kernel_types import KernelType
from benchmarks.calibration.kernels.design import Array, block_index
from benchmarks.calibration.kernels.products import Product
from examples.matmul_ibshare.matmul_ibshare import matmul_ibshare


@dataclass(frozen=True, kw_only=True)
class Matmul(Product):
    depths: tuple[int, int]
    """The base blocks of A and of B that L1 holds."""
    template: Literal["Norm", "MDL", "MDL with unit flag", "shared B"]
    constant: bool = False
    """Whether the base block is fixed at compile time."""
    mixed: bool = False
    """Whether Vector cores take the shares, and drive their Cube core by messages."""

    @property
    def options(self) -> dict[str, object]:
        kernel_type = KernelType.MIX_AIC_1_2 if self.mixed else KernelType.AIC_ONLY
        return {"kernel_type": kernel_type, "matmul_cube_only": not self.mixed}

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        _, n, k = self.shape
        gm, nd = asc.TPosition.GM, asc.CubeFormat.ND
        shared = self.template == "shared B"
        matmul = asc.adv.Matmul(
            asc.adv.MatmulType(gm, nd, x.dtype),
            asc.adv.MatmulType(gm, nd, y.dtype, self.transposed_b, ib_share=shared),
            asc.adv.MatmulType(gm, nd, z.dtype),
            matmul_config=self._config(),
        )
        # Nothing passes through the workspace while all three matrices are in GM.
        asc.adv.register_matmul(asc.TPipe(), z.get_phy_addr(), matmul, self._tiling())
        for share in self.shares(block_index()):
            matmul.set_tail(share.height, share.width)
            matmul.set_tensor_a(x[share.row * k :])
            first_of_b = share.column * k if self.transposed_b else share.column
            matmul.set_tensor_b(y[first_of_b:], self.transposed_b)
            matmul.iterate_all(z[share.row * n + share.column :])
        matmul.end()

    def _config(self) -> asc.adv.MatmulConfig:
        if self.template == "Norm":
            return asc.adv.get_normal_config()
        if self.template == "shared B":
            return asc.adv.get_ib_share_norm_config()
        config = asc.adv.get_mdl_config(en_unit_flag=self.template != "MDL")
        m, n, k = self.base
        return replace(config, basic_m=m, basic_n=n, basic_k=k) if self.constant else config

    def _tiling(self) -> asc.adv.TCubeTiling:
        (m, n, k), workers = self.shape, self.cores * (2 if self.mixed else 1)
        fields = {"used_core_num": workers, "m": m, "n": n, "k_a": k, "k_b": k}
        fields |= {"step_m": 1, "step_n": 1}
        for axis, share, base in zip("mnk", (*self.share, k), self.base, strict=True):
            fields |= {f"single_core_{axis}": share, f"base_{axis}": base}
        for operand, step, depth in zip("ab", self.steps, self.depths, strict=True):
            fields |= {f"step_k_{operand}": step, f"depth_{operand}1": depth}
        return asc.adv.TCubeTiling(**fields)


@dataclass(frozen=True)
class IbShareSample:
    """The sample of that name, which follows the vendor's."""

    share: bool

    def arrays(self) -> tuple[Array, Array, Array]:
        a, b = np.empty((128, 384), np.float16), np.empty((384, 256), np.float16)
        return a, b, np.empty((128, 256), np.float32)

    def launch(self, x: Array, y: Array, z: Array) -> None:
        z[...] = matmul_ibshare(x, y, share=self.share)
