"""Finds what pyasc would reject or silently mistranslate, by reading a kernel as pyasc does.

pyasc walks the syntax tree once. It evaluates constants on the way, follows only the taken side
of a constant branch, and emits code for the rest. The walk here does the same and emits nothing.
"""

from ascendkit.asc.portability.launches import portability_of

__all__ = ["portability_of"]
