"""pyasc's inner module paths, from which some kernels import: `asc.language.core.struct`.

Each is another way to the names in `asc` itself.
"""

import sys
from types import ModuleType

from ascendkit.isa import dtypes

_CORE = (
    "array constexpr dtype enums memory_allocator ops properties range struct tensor types utils"
)
_PATHS = (
    *("basic", "fwk", "fwk.tpipe", "core"),
    *(f"core.{name}" for name in _CORE.split()),
)


def mirror(language: ModuleType) -> ModuleType:
    """Register `asc.language` and the modules below it."""
    root = f"{language.__name__}.language"

    def look_up(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return dtypes if name == "KnownTypes" else getattr(language, name)

    for path in (root, *(f"{root}.{inner}" for inner in _PATHS)):
        module = sys.modules[path] = ModuleType(path, __doc__)
        vars(module).update(__getattr__=look_up, __path__=[])
        parent, _, name = path.rpartition(".")
        if path != root and not hasattr(language, name):
            setattr(sys.modules[parent], name, module)
    return sys.modules[root]
