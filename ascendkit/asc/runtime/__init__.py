"""`asc.runtime`: host-side settings."""

from ascendkit.asc.runtime import config

__all__ = ["config"]
