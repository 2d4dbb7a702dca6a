"""Host-side helpers for 2:4 sparse matrices, in the format that the sparse Cube reads."""

from ascendkit.sparse.compression import Compressed, compress, expand, prune

__all__ = ["Compressed", "compress", "expand", "prune"]
