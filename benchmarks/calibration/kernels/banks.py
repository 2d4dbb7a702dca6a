"""A thousand float32 Adds of 64 repeats, between chosen addresses of UB."""

from dataclasses import dataclass

import numpy as np

from ascendkit import asc
from benchmarks.calibration.kernels.design import Array, Design, hand_over, in_ub

_LANES, _REPEATS = 64, 64
_COUNT = _LANES * _REPEATS


@dataclass(frozen=True)
class PlacedAdds(Design):
    y_address: int
    z_address: int
    x_strides: tuple[int, int] = (1, 8)
    """Between blocks and between repeats. x is at address 0."""
    adds: int = 1000
    cores: int = 1

    def arrays(self) -> tuple[Array, Array, Array]:
        x, y, z = (np.empty(_COUNT, np.float32) for _ in range(3))
        return x, y, z

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        addresses = (0, self.y_address, self.z_address)
        x_local, y_local, z_local = (in_ub(asc.float32, address, _COUNT) for address in addresses)
        asc.data_copy(x_local, x, _COUNT)
        asc.data_copy(y_local, y, _COUNT)
        hand_over(asc.HardEvent.MTE2_V)
        strides = asc.BinaryRepeatParams(1, self.x_strides[0], 1, 8, self.x_strides[1], 8)
        for _ in range(self.adds):
            asc.add(z_local, x_local, y_local, _LANES, _REPEATS, strides)
        hand_over(asc.HardEvent.V_MTE3)
        asc.data_copy(z, z_local, _COUNT)
