"""Which of a package's attributes are public."""

from collections.abc import Mapping
from types import ModuleType

HOMES = ("ascendkit.asc", "ascendkit.isa", "ascendkit.library")
"""The packages in which the language's names are defined."""


def exported(namespace: Mapping[str, object], *subpackages: str) -> list[str]:
    """What the package has imported, without the modules that importing left in it."""
    names = (name for name, value in namespace.items() if not isinstance(value, ModuleType))
    return sorted([*subpackages, *(name for name in names if not name.startswith("_"))])
