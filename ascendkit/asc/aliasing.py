"""Makes `import asc` mean the model, in this process and in the workers that it starts."""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

import ascendkit.asc

_IMPORTABLE = os.path.join(os.path.dirname(__file__), "importable")


class _Language:
    """Finds the modules below `asc` that the model had not loaded when the script started."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("asc.") or sys.modules.get("asc") is not ascendkit.asc:
            return None
        try:
            import_module(f"ascendkit.{name}")
        except ModuleNotFoundError:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        """An empty module will do, since `exec_module` replaces it."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = sys.modules[f"ascendkit.{module.__name__}"]


_LANGUAGE = _Language()


def alias_language() -> None:
    prefix = ascendkit.asc.__name__
    for name, module in list(sys.modules.items()):
        if name == prefix or name.startswith(prefix + "."):
            sys.modules["asc" + name.removeprefix(prefix)] = module
    if _LANGUAGE not in sys.meta_path:
        sys.meta_path.insert(0, _LANGUAGE)
    if _IMPORTABLE not in sys.path:
        sys.path.insert(0, _IMPORTABLE)
