"""`asc.lib`: host-side libraries."""

from ascendkit.asc.lib import host, runtime

__all__ = ["host", "runtime"]
