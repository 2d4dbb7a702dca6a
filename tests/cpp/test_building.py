"""Finding a compiler, its messages, and the cache."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import ModuleSpec

import numpy as np
import pytest

import ascendkit
from ascendkit.cli import main
from ascendkit.cpp import cache, compiler
from ascendkit.cpp.building import check_headers
from ascendkit.cpp.errors import BuildError
from tests.cpp.support import PRELUDE, need_compiler, run_inside
from tests.support import launch, zeros

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="C++ runs only on Linux")


def test_every_header_compiles():
    need_compiler()
    check_headers()


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    """No compiler. The result installs a stand-in for one."""

    def install(name):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {name} 1.0\n")
        (tmp_path / name).chmod(0o755)
        return str(tmp_path / name)

    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(compiler, "find_spec", lambda _: None)
    return install


def test_the_order_in_which_compilers_are_chosen(bare_machine, monkeypatch, tmp_path):
    zig = bare_machine("zig")
    package = ModuleSpec("ziglang", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(compiler, "find_spec", lambda _: package)
    assert compiler.find_compiler().command == (zig, "c++")
    for name in ("clang++", "g++"):
        path = bare_machine(name)
        assert compiler.find_compiler().command == (path,)
    monkeypatch.setenv("CXX", "zig c++")
    assert compiler.find_compiler().command == ("zig", "c++")
    monkeypatch.setenv("CXX", "missing++")
    with pytest.raises(BuildError, match=r"CXX is 'missing\+\+', which does not run"):
        compiler.find_compiler()


def test_without_a_compiler_one_message_says_how_to_get_one(bare_machine, tmp_path, capsys):
    (tmp_path / "a.asc").write_text("int main() {}")
    assert main(["run", str(tmp_path / "a.asc")]) == 2
    assert capsys.readouterr().err.count("pip install 'ascendkit-npu[cpp]'") == 1


def test_another_system_is_refused(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    with pytest.raises(BuildError, match="only on x86-64 Linux, and this is arm64"):
        ascendkit.load(__file__)


def message_for(source, folder):
    need_compiler()
    (folder / "bad.asc").write_text(source)
    with pytest.raises(BuildError) as caught:
        ascendkit.load(folder / "bad.asc")
    return str(caught.value)


def test_errors_are_at_the_users_lines_and_name_what_is_not_modelled(tmp_path):
    kernel = """__global__ __aicore__ void kernel() {
        for (int i = 0; i < 2; ++i) mistake;
        AscendC::Teleport(1);
        TPipe().Rewind();
        auto lane = threadIdx.x;
        MarkStamp<PIPE_S>(0);
    }"""
    message = message_for(PRELUDE + kernel, tmp_path)
    assert message.startswith(str(tmp_path / "bad.asc"))
    assert "bad.asc:4:" in message
    assert "mistake is" not in message
    assert "AscendC::Teleport is not modelled" in message
    assert "AscendC::TPipe::Rewind is not modelled" in message
    assert "MarkStamp is only on architecture 3510, so build for one of 950" in message
    assert "threadIdx belongs to SIMT, which is not modelled" in message


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("catlass/catlass.hpp", "CATLASS, which is not modelled"),
        ("lib/hccl/hccl.h", "communication between devices, which is not modelled"),
        ("register/op_def_registry.h", "the framework's host side of an operator"),
        ("mine.h", "name its folder with -I"),
    ],
)
def test_a_missing_header_is_explained(tmp_path, header, words):
    assert words in message_for(f'#include "{header}"\n', tmp_path)


def test_a_file_that_is_no_text_is_refused(tmp_path):
    need_compiler()
    (tmp_path / "wide.asc").write_text("int main() {}\n", "utf-16")
    with pytest.raises(BuildError, match=r"wide\.asc"):
        run_inside(f'#include "{tmp_path / "wide.asc"}"\n')


def test_a_program_without_main_is_pointed_to_load():
    with pytest.raises(BuildError, match=r"no `main`.*ascendkit\.load"):
        run_inside("__global__ __aicore__ void kernel() {}\n")


def test_a_build_is_kept_until_a_header_changes(tmp_path, monkeypatch):
    need_compiler()
    header, source = tmp_path / "value.h", tmp_path / "kernel.cpp"
    source.write_text('#include "value.h"\n__global__ void put(int* out) { *out = VALUE; }')
    builds, run = [], compiler.Compiler.run

    def counted(self, *arguments, **settings):
        builds.extend(["object"] * ("-c" in arguments))
        return run(self, *arguments, **settings)

    def value_and_builds(value):
        header.write_text(f"#define VALUE {value}")
        os.utime(header, (0, 0))
        builds.clear()
        out = zeros(1, np.int32)
        launch(ascendkit.load(source).put, out)
        return out[0], len(builds)

    assert value_and_builds(1)[0] == 1
    monkeypatch.setattr(compiler.Compiler, "run", counted)
    assert [value_and_builds(value) for value in (1, 2, 1)] == [(1, 0), (2, 1), (1, 0)]


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("ASCENDKIT_CACHE_DIR", str(tmp_path))
    return cache.cache_folder()


def test_runs_that_race_all_get_one_whole_entry(own_cache):
    all_writing = threading.Barrier(4)

    def build(number):
        def fill(folder):
            (folder / "first").write_text(str(number))
            all_writing.wait()
            (folder / "second").write_text(str(number))

        entry = cache.cached("object", ["key"], fill)
        return (entry / "first").read_text(), (entry / "second").read_text()

    with ThreadPoolExecutor(4) as pool:
        ((first, second),) = set(pool.map(build, range(4)))
    assert first == second
    assert len(list(own_cache.iterdir())) == 1


def test_a_failed_build_leaves_nothing(own_cache):
    def fill(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("object", ["key"], fill)
    assert list(own_cache.iterdir()) == []


def test_a_full_cache_drops_what_was_used_longest_ago(own_cache, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 4)
    for number in range(4):
        os.utime(cache.cached("object", [number], lambda _: None), (number, number))
    cache.cached("object", [0], lambda _: None)
    cache.cached("object", [4], lambda _: None)
    assert [number for number in range(5) if cache.existing("object", [number])] == [0, 4]


def test_a_cache_that_cannot_be_written_names_its_setting(monkeypatch):
    monkeypatch.setenv("ASCENDKIT_CACHE_DIR", __file__)
    with pytest.raises(BuildError, match="Set ASCENDKIT_CACHE_DIR"):
        cache.cached("object", ["key"], lambda _: None)
