"""The cycle model over the instruction stream."""

from ascendkit.timing.model import CycleModel

__all__ = ["CycleModel"]
