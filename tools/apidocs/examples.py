"""Each page's example: built from its parts, and run for the output that the page shows."""

import ast
import io
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from string import Template
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

import ascendkit
from ascendkit import asc
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from tools.apidocs.prose import ContentError, Page
from tools.apidocs.surface import MODULES

KERNEL_FILE = "kernel.asc"
_WIDTH = 96
_CPP_TYPES = {"float16": "half", "float32": "float"}
_KERNEL_TYPE_COMMENT = "# The kernel_type says which cores make up one block."


class Example(NamedTuple):
    code: str
    highlighted: range
    """The lines that are about the page's API, where the others only move data."""
    kernel_file: str = ""
    """The C++ that `code` loads, if the example is in C++. The lines are then this file's."""


def _filled(text: str, page: Page) -> str:
    """`text` with the pieces that it names, which may name others."""
    pieces = {"name": page.path.rpartition("/")[2], **page.pieces}
    while "$" in text:
        text = Template(text).substitute({key: value.strip("\n") for key, value in pieces.items()})
    return text.strip("\n")


def _flags(event: str) -> list[str]:
    return [f"asc.{step}_flag(asc.HardEvent.{event}, 0)" for step in ("set", "wait")]


def _staging(arrays: dict[str, Any], setup: str) -> tuple[list[str], list[str]]:
    """The lines that bring each array to UB, and those that take the `out` arrays back."""
    tensors, loads, stores, address = [], [], [], 0
    for name, array in arrays.items():
        is_output = name.startswith("out")
        position = f"asc.TPosition.{'VECOUT' if is_output else 'VECIN'}"
        tensors.append(
            f"{name}_ub = asc.LocalTensor(asc.{array.dtype}, {position}, {address}, {array.size})"
        )
        address += round_up(array.nbytes, BLOCK_BYTES)
        if f"{name} = np.empty" not in setup:
            loads.append(f"asc.data_copy({name}_ub, {name}_gm, {array.size})")
        if is_output:
            stores.append(f"asc.data_copy({name}_gm, {name}_ub, {array.size})")
    return tensors + loads + (_flags("MTE2_V") if loads else []), _flags("V_MTE3") + stores


def _header(arguments: dict[str, Any], options: str) -> list[str]:
    def annotation(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return "asc.GlobalAddress"
        return f"asc.adv.{type(value).__name__}"

    parameters = [f"{name}: {annotation(value)}" for name, value in arguments.items()]
    lines = [f"def kernel({', '.join(parameters)}):"]
    if len(lines[0]) > _WIDTH:
        lines = ["def kernel(", *(f"    {parameter}," for parameter in parameters), "):"]
    comment = [_KERNEL_TYPE_COMMENT] if "kernel_type" in options else []
    return [*comment, f"@asc.jit({options})" if options else "@asc.jit", *lines]


def _arguments(page: Page, setup: str) -> dict[str, Any]:
    """The kernel's arguments, which are the arrays and tilings that `setup` makes."""
    made: dict[str, Any] = {}
    known = {"np": np, **MODULES}
    if "@" not in page.helpers:  # Plain host code, which `setup` may build on.
        exec(_filled(page.helpers, page), known)
    exec(setup, known, made)
    return {k: v for k, v in made.items() if isinstance(v, np.ndarray | asc.Struct)}


def _launch(page: Page, kernel: str, arguments: Iterable[str], before: str = "") -> str:
    launch = f"{before}{kernel}[{page.cores}]({', '.join(arguments)})"
    on_part = f'with ascendkit.Device("{page.part}"):\n{indent(launch, "    ")}'
    return on_part if page.part else launch


def _kernel(page: Page, setup: str) -> tuple[str, str]:
    """The kernel and its launch."""
    arguments = _arguments(page, setup)
    arrays = {k: v for k, v in arguments.items() if isinstance(v, np.ndarray)}
    before, after = _staging(arrays, setup) if page.staged else ([], [])
    body = _filled(page.body, page)
    tensors = [name for name in arrays if f"{name}_gm" in "\n".join([*before, body, *after])]
    declarations = [f"{name}_gm = asc.GlobalTensor()" for name in tensors]
    declarations += (f"{name}_gm.set_global_buffer({name})" for name in tensors)
    paragraphs = ("\n".join(declarations + before), body, "\n".join(after))
    lines = indent("\n\n".join(filter(None, paragraphs)), "    ")
    launch = _launch(page, "kernel", arguments)
    return "\n".join([*_header(arguments, _filled(page.options, page)), lines]), launch


def _checks(page: Page) -> list[str]:
    lines = [_filled(page.after, page)]
    if page.expect and page.tolerance:
        lines.append(f"np.testing.assert_allclose(out, {page.expect}, atol={page.tolerance})")
    elif page.expect:
        lines.append(f"np.testing.assert_array_equal(out, {page.expect})")
    return [*lines, f"print({page.show})" if page.show else ""]


def _imports(code: str, extra: str) -> str:
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    modules = {
        node.value.id
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
    }
    # `tiling` is also the usual name of a kernel's argument.
    ours = [
        name
        for name in ("asc", "blocks", "sparse", "tiling")
        if name in modules and f"{name} = " not in code
    ]
    own = ["import ascendkit"] * ("ascendkit" in used)
    own += [f"from ascendkit import {', '.join(ours)}"] * bool(ours)
    groups = ("import numpy as np" * ("np" in used), "\n".join(filter(None, [*own, extra])))
    return "\n\n".join(filter(None, groups))


def build(page: Page) -> Example:
    setup = _filled(page.setup, page)
    kernel, launch = _kernel(page, setup) if page.body else ("", "")
    host = "\n".join(filter(None, [setup, launch, *_checks(page)]))
    code = "\n\n\n".join(filter(None, [_filled(page.helpers, page), kernel, host]))
    gap = "\n\n\n" if code.startswith(("@", "class ", "def ", "#")) else "\n\n"
    code = _imports(code, page.imports) + gap + code
    return Example(code, _lines_of(page, page.body, code))


def _lines_of(page: Page, body: str, source: str) -> range:
    if not page.staged:
        return range(0)
    body = indent(_filled(body, page), "    ")
    first = source[: source.index(body)].count("\n") + 1
    return range(first, first + body.count("\n") + 1)


def _cpp_kernel(page: Page, arrays: dict[str, Any], setup: str) -> str:
    body = _filled(page.cpp, page)
    tensors, loads, stores, address = [], [], [], 0
    for name, array in arrays.items():
        kind = _CPP_TYPES.get(str(array.dtype), f"{array.dtype}_t")
        is_loaded, is_output = f"{name} = np.empty" not in setup, name.startswith("out")
        if f"{name}Gm" in body or (page.staged and (is_loaded or is_output)):
            tensors.append(f"GlobalTensor<{kind}> {name}Gm;")
            tensors.append(f"{name}Gm.SetGlobalBuffer((__gm__ {kind}*){name});")
        if page.staged:
            place = f"TPosition::{'VECOUT' if is_output else 'VECIN'}, {address}, {array.size}"
            tensors.append(f"LocalTensor<{kind}> {name}Ub({place});")
            address += round_up(array.nbytes, BLOCK_BYTES)
            loads += [f"DataCopy({name}Ub, {name}Gm, {array.size});"] * is_loaded
            stores += [f"DataCopy({name}Gm, {name}Ub, {array.size});"] * is_output

    def flags(event: str) -> list[str]:
        return [f"{step}Flag<HardEvent::{event}>(0);" for step in ("Set", "Wait")]

    before = tensors + loads + flags("MTE2_V") * bool(loads)
    after = flags("V_MTE3") * bool(stores) + stores
    lines = indent("\n\n".join(filter(None, ("\n".join(before), body, "\n".join(after)))), "    ")
    parameters = ", ".join(f"GM_ADDR {name}" for name in arrays)
    kernel = f"__global__ {page.cpp_kind} void example({parameters})\n{{\n{lines}\n}}"
    head = '#include "kernel_operator.h"\nusing namespace AscendC;'
    return "\n\n".join(filter(None, [head, _filled(page.cpp_helpers, page), kernel]))


def build_cpp(page: Page) -> Example:
    """A kernel in C++, and the Python that launches and checks it."""
    setup = _filled(page.setup, page)
    arrays = {k: v for k, v in _arguments(page, setup).items() if isinstance(v, np.ndarray)}
    source = _cpp_kernel(page, arrays, setup)
    load = f'library = ascendkit.load("{KERNEL_FILE}")\n'
    launch = _launch(page, "library.example", arrays, before=load)
    code = "\n".join(filter(None, [setup, launch, *_checks(page)]))
    code = f"{_imports(code, page.imports)}\n\n{code}"
    return Example(code, _lines_of(page, page.cpp, source), source)


def run(page: Page, example: Example, part: str | None = None) -> str:
    """What the example prints. It must raise nothing and report nothing."""
    output, errors = io.StringIO(), io.StringIO()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path(KERNEL_FILE).write_text(example.kernel_file, encoding="utf-8")
        script = Path(folder, "example.py")
        script.write_text(example.code, encoding="utf-8")
        try:
            with redirect_stdout(output), redirect_stderr(errors), ascendkit.Device(part):
                runpy.run_path(str(script), run_name="__main__")
        except Exception as error:
            errors.write(f"{type(error).__name__}: {error}")
    if errors.getvalue() or not output.getvalue():
        reason = indent(errors.getvalue().strip() or "it prints nothing", "    ")
        raise ContentError(f"{page.source}: the example of {page.path} fails:\n{reason}")
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def run_program(page: Page) -> str:
    """What `ascendkit run` prints for the page's program."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "example.cpp").write_text(page.program, encoding="utf-8")
        command = [sys.executable, "-m", "ascendkit", "run", "example.cpp"]
        result = subprocess.run(
            command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    if result.returncode:
        raise ContentError(f"{page.source}: the example of {page.path} fails:\n{result.stdout}")
    return result.stdout.rstrip()
