"""An argument that is a list of tensors, as the framework lays it out for `ListTensorDesc`."""

from collections.abc import Mapping

import numpy as np

from ascendkit.machine.memory import Array

_WORD = np.dtype(np.uint64)


class TensorList:
    """`words` are the offset of the pointers, each tensor's rank and shape, and the pointers."""

    def __init__(self, name: str, arrays: list[Array]) -> None:
        self.members = {f"{name}[{place}]": array for place, array in enumerate(arrays)}
        records: list[int] = []
        for place, array in enumerate(arrays):
            # Beside its rank, the first has the number of tensors, and any other its index.
            records += [(place or len(arrays)) << 32 | array.ndim, *(array.shape or (1,))]
        offset = (1 + len(records)) * _WORD.itemsize
        self.words = np.array([offset, *records, *[0] * len(arrays)], _WORD)

    def pointers(self, addresses: Mapping[str, int]) -> Array:
        """The bytes at the end of `words`, once the members have addresses."""
        return np.array([addresses[name] for name in self.members], _WORD).view(np.uint8)
