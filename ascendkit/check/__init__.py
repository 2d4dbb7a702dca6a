"""Hazards over the instruction stream."""

from ascendkit.check.checker import Checker

__all__ = ["Checker"]
