"""`asc.lib`: host-side libraries."""

from ascendkit.asc.lib import runtime

__all__ = ["runtime"]
