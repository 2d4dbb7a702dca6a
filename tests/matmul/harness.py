"""A configurable Matmul kernel, and inputs whose products are exact in every type."""

import numpy as np

from ascendkit import asc
from tests.support import gm, run

GM, VECIN, VECOUT = asc.TPosition.GM, asc.TPosition.VECIN, asc.TPosition.VECOUT
ND, NZ = asc.CubeFormat.ND, asc.CubeFormat.NZ


def integers(shape, dtype=np.float16, seed=0):
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def to_nz(matrix, width):
    rows, columns = matrix.shape
    padded = np.pad(matrix, ((0, -rows % 16), (0, -columns % width)))
    return np.concatenate([padded[:, j : j + width].ravel() for j in range(0, columns, width)])


def tiling_of(m, n, k, base=(32, 32, 32), **fields):
    sizes = {"m": m, "n": n, "k_a": k, "k_b": k, "depth_a1": 2, "depth_b1": 2}
    sizes |= dict.fromkeys(("step_m", "step_n", "step_k_a", "step_k_b"), 1)
    for axis, share, block in zip("mnk", (m, n, k), base, strict=True):
        sizes |= {f"single_core_{axis}": share, f"base_{axis}": block}
    return asc.adv.TCubeTiling(**(sizes | fields))


def matrix(dtype, position=GM, format=ND, *more, **switches):
    return asc.adv.MatmulType(position, format, dtype, *more, **switches)


class Kernel:
    """What a test's body gets, inside the kernel: the arguments as tensors, and its helpers."""

    def __init__(self, tiling, workspace, **arrays):
        self.tiling, self.workspace = tiling, workspace
        self.pipe = asc.TPipe()
        self.block = int(asc.get_block_idx())
        vars(self).update({name: gm(address) for name, address in arrays.items()})

    def declare(self, config=None, **types):
        """An object for the arguments. Each of `types` is the keywords that differ for a matrix."""
        tensors = {"a": self.a, "b": self.b, "c": self.c, "bias": self.extra}
        declared = {
            name: matrix(**{"dtype": tensor.dtype, **types.get(name, {})})
            for name, tensor in tensors.items()
        }
        return asc.adv.Matmul(**declared, matmul_config=config)

    def register(self, config=None, **types):
        matmul = self.declare(config, **types)
        asc.adv.register_matmul(self.pipe, self.workspace, matmul, self.tiling)
        return matmul

    def ready(self, config=None, **types):
        """A registered object whose A and B are set, transposed if their types allow it."""
        matmul = self.register(config, **types)
        matmul.set_tensor_a(self.a, types.get("a", {}).get("is_trans", False))
        matmul.set_tensor_b(self.b, types.get("b", {}).get("is_trans", False))
        return matmul


MODES = {
    "cube": {"matmul_cube_only": True},
    "one": {"kernel_type": asc.runtime.config.KernelType.MIX_AIC_1_1},
    "two": {},
}
"""A Cube-only kernel, and mixed ones with one and with two Vector cores."""


def multiply(body, a, b, c, tiling, extra=None, mode="one", workspace=1 << 18, **settings):
    """Run `body(Kernel)` on every core and return the report. `extra` is a bias or scales."""

    def kernel(a, b, c, extra, tiling, workspace):
        assert asc.adv.Matmul  # The kernel's type is inferred from the names that it mentions.
        body(Kernel(tiling, workspace, a=a, b=b, c=c, extra=extra))

    extra = np.zeros(1, np.float32) if extra is None else extra
    arguments = (a, b, c, extra, tiling, np.zeros(workspace, np.uint8))
    return run(kernel, *arguments, **(MODES[mode] | settings))
