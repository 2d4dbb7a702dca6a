"""Every declared API, including those of the packages that otherwise load on first use."""

from ascendkit.asc import adv, lib  # noqa: F401
from ascendkit.isa.declarations import APIS

__all__ = ["APIS"]
