"""Runs in pyasc's environment: rebuilds a kernel from a recipe and has pyasc translate it.

Usage: python worker.py RECIPE RESULT. It imports nothing of the kit, and suits Python 3.9.
"""

from __future__ import annotations
import __future__

import inspect
import json
import linecache
import sys
from functools import reduce
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Any


class Translated(BaseException):
    """Carries the text out of pyasc, in place of the compiler run that would need CANN."""


class Rebuilder:
    """Turns the values of a recipe into objects, with one method for each kind of value."""

    def __init__(self, recipe: dict[str, Any]) -> None:
        self.asc: Any = import_module("asc")
        self.types: Any = import_module("asc.language.core.dtype")
        self.recipe = recipe
        self.modules = [ModuleType(f"exported_{n}") for n in range(len(recipe["namespaces"]))]
        sys.modules.update({module.__name__: module for module in self.modules})
        self.defined: dict[int, Any] = {}
        self.started: set[tuple[int, str]] = set()

    def build(self, value: list[Any]) -> Any:
        return getattr(self, f"_{value[0]}")(*value[1:])

    def build_all(self, values: dict[str, list[Any]]) -> dict[str, Any]:
        return {name: self.build(value) for name, value in values.items()}

    def _literal(self, value: Any) -> Any:
        return value

    def _numpy(self, dtype: str, value: Any) -> Any:
        return import_module("numpy").dtype(dtype).type(value)

    def _array(self, dtype: str) -> Any:
        return import_module("asc.runtime.jit").MockTensor(self._dtype(dtype))

    def _dtype(self, name: str) -> Any:
        try:
            return getattr(self.asc, name, None) or getattr(self.types.KnownTypes, name)
        except AttributeError:
            raise LookupError(f"this pyasc has no {name}") from None

    def _asc(self, path: str) -> Any:
        if path in ("Field", "Struct", "StructField"):
            return getattr(import_module("asc.language.core.struct"), path)
        if path.startswith(("lib", "runtime")):
            import_module(f"asc.{'.'.join(path.split('.')[:2])}")
        try:
            return reduce(getattr, filter(None, path.split(".")), self.asc)
        except AttributeError:
            raise LookupError(f"this pyasc has no asc.{path}") from None

    def _import(self, module: str, name: str) -> Any:
        return reduce(getattr, filter(None, name.split(".")), import_module(module))

    def _member(self, enum: list[Any], name: str) -> Any:
        return getattr(self.build(enum), name)

    def _sequence(self, kind: list[Any], items: list[Any]) -> Any:
        cls = self.build(kind)
        return getattr(cls, "_make", cls)(map(self.build, items))

    def _dict(self, items: list[Any]) -> Any:
        return {self.build(key): self.build(value) for key, value in items}

    def _namespace(self, number: int) -> ModuleType:
        return self.modules[number]

    def _blank(self, kind: list[Any]) -> Any:
        return object.__new__(self.build(kind))

    def _built(self, kind: list[Any], members: dict[str, Any]) -> Any:
        given = self.build_all(members)
        return self.build(kind)(**{name: v for name, v in given.items() if v is not None})

    def _instance(self, kind: list[Any], members: dict[str, Any]) -> Any:
        instance = self._blank(kind)
        for name, member in self.build_all(members).items():
            object.__setattr__(instance, name, member)
        return instance

    def _definition(self, number: int) -> Any:
        definition = self.recipe["definitions"][number]
        if number not in self.defined:
            for namespace, name in definition.get("needs", ()):
                self._provide(namespace, name)
        # A definition that names itself is there by now.
        if number not in self.defined:
            self.defined[number] = self._define(number, definition)
        return self.defined[number]

    def _provide(self, namespace: int, name: str) -> None:
        value = self.recipe["namespaces"][namespace][name]
        if value is not None and (namespace, name) not in self.started:
            self.started.add((namespace, name))
            setattr(self.modules[namespace], name, self.build(value))

    def _define(self, number: int, definition: dict[str, Any]) -> Any:
        if "fields" in definition:
            base = self._asc("Struct")
            return type(base)(definition["name"], (base,), self.build_all(definition["fields"]))
        source, file = definition["source"], f"<definition {number}>"
        # pyasc reads a function's source back through inspect.
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        flags = __future__.annotations.compiler_flag if definition["string_annotations"] else 0
        made: dict[str, Any] = {}
        code = compile(source, file, "exec", flags, dont_inherit=True)
        exec(code, vars(self.modules[definition["namespace"]]), made)
        result = made[definition["name"]]
        return self.asc.jit(result) if definition["is_jit"] else result


def widen_image_fields() -> None:
    """pyasc keeps only 8 bits of the `channel_size` of a LoadData3DParamsV2, which has 16."""
    types: Any = import_module("asc.language.core.types")
    signature = inspect.signature(types.LoadData3DParamsV2.__init__)

    def construct(*args: Any, **kwargs: Any) -> None:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        params, pad_list, *others, params.handle = bound.arguments.values()
        if params.handle is None:
            builder, known = types.global_builder.get_ir_builder(), types.KnownTypes
            values = [types._mat(pad, known.uint8).to_ir() for pad in pad_list]
            values += [types._mat(value, known.uint16).to_ir() for value in others]
            widths = [builder.get_ui8_type()] * 4 + [builder.get_ui16_type()] * len(others)
            params.handle = builder.create_asc_ConstructOp(
                builder.get_asc_LoadData3DParamsV2Type(),
                values,
                builder.get_type_array_attr(widths),
            )

    types.LoadData3DParamsV2.__init__ = construct


def translate(recipe: dict[str, Any]) -> dict[str, Any]:
    import_module("asc.runtime.config").set_platform("Model", check=False)

    def hand_back(compiler: Any, source: str, *_: Any) -> None:
        raise Translated({"source": source, "kernel_type": compiler.options.kernel_type.name})

    compiler: Any = import_module("asc.runtime.compiler").Compiler
    compiler.run_compilation = hand_back
    try:
        widen_image_fields()
        rebuilder = Rebuilder(recipe)
        options = {**rebuilder.build_all(recipe["options"]), "always_compile": True}
        kernel = rebuilder.build(recipe["kernel"])
        kernel[1](**rebuilder.build_all(recipe["arguments"]), **options)
    except Translated as done:
        return {**done.args[0], "version": _version()}
    except Exception as error:
        return _failure(error, recipe["definitions"])
    return {"error": "pyasc returned without translating"}


def _version() -> str:
    names = ("pyasc", "pyasc-dev")
    return next((d.version for d in metadata.distributions() if d.metadata["Name"] in names), "")


def _failure(error: Exception, definitions: list[dict[str, Any]]) -> dict[str, Any]:
    message = getattr(error, "error_message", None) or str(error)
    line = getattr(getattr(error, "node", None), "lineno", 1)
    for definition in definitions:
        if definition.get("source", "").splitlines() == getattr(error, "src", None):
            return {"error": f"{definition['file']}:{definition['line'] + line - 1}: {message}"}
    return {"error": message}


if __name__ == "__main__":
    outcome = translate(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
    Path(sys.argv[2]).write_text(json.dumps(outcome), encoding="utf-8")
