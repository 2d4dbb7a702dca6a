import re
import sys

import pytest

from ascendkit.scaffold import samples
from tests.cli.commands import ascendkit, write_script


def export(*arguments, cwd, pyasc):
    return ascendkit("export", "--pyasc", pyasc, *arguments, cwd=cwd)


@pytest.mark.parametrize("option", [[], ["--pyasc", "nowhere"], ["--pyasc", sys.executable]])
def test_without_pyasc_the_message_says_how_to_get_it(option, tmp_path):
    script = write_script(tmp_path, "print('ran')")
    done = ascendkit("export", *option, script, cwd=tmp_path, ASCENDKIT_PYASC_PYTHON="")
    assert (done.returncode, done.stdout) == (2, "")
    assert "pip install pyasc==1.1.1" in done.stderr


@pytest.mark.pyasc
def test_the_file_says_which_cores_the_kernel_needs(pyasc, tmp_path):
    script = write_script(
        tmp_path, "fill[1](out, 16, kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_1)"
    )
    assert export(script, cwd=tmp_path, pyasc=pyasc).returncode == 0
    source = (tmp_path / "ascendc/fill.cpp").read_text()
    assert ") {\n  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);\n" in source


@pytest.mark.pyasc
def test_a_copy_translates_with_its_own_blocks(pyasc, tmp_path):
    assert ascendkit("new", "gemm", ".", "--name", "mine", cwd=tmp_path).returncode == 0
    block = tmp_path / "mine_blocks" / "tile_gemm.py"
    block.write_text(block.read_text().replace("rows, ldc))", "rows, ldc, relu_en=True))"))
    (tmp_path / "use.py").write_text("import mine, numpy\nmine.mine(*numpy.ones((2, 8, 8), 'e'))")
    done = export("use.py", cwd=tmp_path, pyasc=pyasc)
    assert done.returncode == 0, done.stderr
    with_relu = r"FixpipeParamsV220 \w+\{(\w+, ){4}cm1_i1,"  # pyasc writes true as -1.
    assert re.search(with_relu, (tmp_path / "ascendc" / "mine_kernel.cpp").read_text())


@pytest.mark.pyasc
def test_an_extension_is_refused_by_name(pyasc, tmp_path):
    done = export(samples()["matmul_ibshare"] / "matmul_ibshare.py", cwd=tmp_path, pyasc=pyasc)
    assert done.returncode == 1
    assert "ib_share= of asc.adv.MatmulType, an extension" in done.stderr


@pytest.mark.pyasc
def test_each_variant_is_written_once(pyasc, tmp_path):
    script = write_script(
        tmp_path, "fill[1](out, 16)\nfill[1](out, 8)\nfill[1](out.astype(np.float16), 16)"
    )
    for _ in range(2):
        assert export("-o", "cpp", script, cwd=tmp_path, pyasc=pyasc).returncode == 0
    sources = {path.name: path.read_text() for path in (tmp_path / "cpp").iterdir()}
    assert sources.keys() == {"fill.cpp", "fill.2.cpp"}
    assert "__gm__ float*" in sources["fill.cpp"]
    assert "__gm__ half*" in sources["fill.2.cpp"]


@pytest.mark.pyasc
def test_a_file_of_the_user_is_kept(pyasc, tmp_path):
    (tmp_path / "fill.cpp").write_text("mine")
    done = export("-o", ".", write_script(tmp_path, "fill[1](out, 16)"), cwd=tmp_path, pyasc=pyasc)
    assert (done.returncode, (tmp_path / "fill.cpp").read_text()) == (2, "mine")


@pytest.mark.pyasc
def test_helpers_structs_and_constants_from_other_modules(pyasc, tmp_path):
    (tmp_path / "parts.py").write_text(
        "import asc, dataclasses, enum, greenlet\n"
        "class Mode(enum.Enum):\n    UP = 1\n"
        "class Tiling(asc.Struct):\n    rows = asc.Field(asc.int32)\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Shape:\n    width: int\n    mode: Mode\n"
        "    @property\n    def twice(self):\n        return 2 * self.width\n"
        "@asc.jit\ndef scaled(n: int, shape: asc.ConstExpr[Shape]):\n"
        "    if shape.mode is Mode.UP:\n        return n * shape.twice\n"
    )
    script = write_script(
        tmp_path,
        """
        import parts

        @asc.jit(auto_sync=False)
        def outer(out: asc.GlobalAddress, tiling: parts.Tiling, shape: asc.ConstExpr):
            fill(out, parts.scaled(tiling.rows, shape) - 4226)

        outer[1](out, parts.Tiling(rows=1), parts.Shape(2121, parts.Mode.UP))
        """,
    )
    done = export(script, cwd=tmp_path, pyasc=pyasc)
    assert done.returncode == 0, done.stderr
    source = (tmp_path / "ascendc/outer.cpp").read_text()
    assert "4242" in source
    assert "struct Tiling" in source


@pytest.mark.pyasc
def test_a_refusal_names_the_line_and_spares_the_other_kernels(pyasc, tmp_path):
    script = write_script(
        tmp_path,
        """
        @asc.jit
        def bad(n: int):
            n = min(n, 1)

        bad[1](3)
        fill[1](out, 16)
        """,
    )
    done = export(script, cwd=tmp_path, pyasc=pyasc)
    assert done.returncode == 1
    assert "script.py:19: NameError: min is not defined" in done.stderr
    assert [path.name for path in (tmp_path / "ascendc").iterdir()] == ["fill.cpp"]
