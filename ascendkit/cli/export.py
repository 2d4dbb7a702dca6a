"""`ascendkit export`."""

import argparse
import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ascendkit.asc.jit import LAUNCH_LISTENERS, Request
from ascendkit.cli.errors import UsageError
from ascendkit.cli.script import Script
from ascendkit.cli.streams import flush_output
from ascendkit.device import RunDevice
from ascendkit.export.pyasc import PyascMissingError, Translation, find_pyasc, translate
from ascendkit.export.recipe import NotExportableError, describe_call, describe_launch

_MARK = "// Written by ascendkit export."


class _Variant(NamedTuple):
    """A kernel with one set of argument types, constants and options."""

    stem: str
    label: str
    recipe: dict[str, Any] | NotExportableError


class _Recorder:
    def __init__(self) -> None:
        self.variants: dict[tuple[object, str], _Variant] = {}
        self._stems: Counter[str] = Counter()

    def __call__(self, request: Request) -> None:
        name, arguments = request.kernel.fn.__name__, request.arguments
        constants = [f"{k}={v!r}" for k, v in arguments.items() if k in request.kernel.constants]
        label = " ".join(f"{name}({', '.join(constants)})".split())
        key = (request.kernel, label)
        recipe: dict[str, Any] | NotExportableError
        try:
            key = (request.kernel, json.dumps(describe_call(request)))
            if key in self.variants:
                return
            # Described now, since the script's globals are gone when it ends.
            recipe = describe_launch(request)
        except NotExportableError as error:
            recipe = error
        if key not in self.variants:
            self._stems[name] += 1
            stem = name if self._stems[name] == 1 else f"{name}.{self._stems[name]}"
            self.variants[key] = _Variant(stem, label, recipe)


def execute(options: argparse.Namespace) -> int:
    script = Script.from_options(options)
    folder = Path(options.output).absolute()
    try:
        device = RunDevice(options.device)
        python = find_pyasc(options.pyasc)
    except (PyascMissingError, ValueError) as error:
        raise UsageError(error) from None
    recorder = _Recorder()
    LAUNCH_LISTENERS.append(recorder)
    try:
        with device.everywhere():
            status = script.run()
    finally:
        LAUNCH_LISTENERS.remove(recorder)
    flush_output()
    variants = list(recorder.variants.values())
    if not variants:
        print(f"{script.target} launched no kernel, so there is none to export", file=sys.stderr)
        return status or 1
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = [pool.submit(_translate, variant, python) for variant in variants]
    for variant, outcome in zip(variants, outcomes, strict=True):
        try:
            path = _write(variant, outcome.result(), folder)
            print(f"{Path(options.output, path.name)}: {variant.label}")
        except NotExportableError as error:
            print(f"cannot export {variant.label}: {error}", file=sys.stderr)
            status = status or 1
    return status


def _translate(variant: _Variant, python: Path) -> Translation:
    if isinstance(variant.recipe, NotExportableError):
        raise variant.recipe
    return translate(variant.recipe, python)


def _write(variant: _Variant, translation: Translation, folder: Path) -> Path:
    path = folder / f"{variant.stem}.cpp"
    header = (
        f"{_MARK} Translated by pyasc {translation.version}; not compiled.\n"
        f"// {variant.label}, kernel type {translation.kernel_type}\n"
    )
    try:
        if path.exists() and not path.read_bytes().startswith(_MARK.encode()):
            raise UsageError(f"{path} is not an earlier export: move it, or choose --output")
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(header + translation.source, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return path
