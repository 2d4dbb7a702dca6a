"""Modelled time and counted traffic of the TRSM and GETRF samples."""

from benchmarks.solvers.tables import SECTIONS

__all__ = ["SECTIONS"]
