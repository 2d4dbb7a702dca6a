import re
import subprocess
import sys

import pytest

from ascendkit.cli import main
from ascendkit.scaffold import languages_of, samples
from tests.cpp.support import need_compiler


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_copy_runs_under_its_new_name(tmp_path):
    folder = tmp_path / "my-sum"
    assert main(["new", "add", str(folder)]) == 0
    assert sorted(p.name for p in folder.iterdir()) == ["README.md", "my_sum.py", "test_my_sum.py"]
    source = (folder / "my_sum.py").read_text()
    assert all(text in source for text in ("def my_sum(", "my_sum_kernel[", "asc.add("))
    assert "8<" not in source
    assert "python my_sum.py" in (folder / "README.md").read_text()
    assert "equals NumPy's" in python("my_sum.py", cwd=folder)


def test_every_sample_can_be_copied_with_all_its_kernel_code(tmp_path):
    # A name that starts with the sample's own must be put in only once.
    copies = {
        f"{sample}_in_{language}": (sample, language)
        for sample in samples()
        for language in languages_of(sample)
    }
    for name, (sample, language) in copies.items():
        assert main(["new", sample, str(tmp_path / name), "--language", language]) == 0
        cpp = [path for path in (tmp_path / name).rglob("*") if path.suffix in (".asc", ".cpp")]
        assert [path.stem for path in cpp] == [name] * (language == "cpp")
    collected = python("-m", "pytest", "--collect-only", "-q", cwd=tmp_path)
    assert all(f"test_{name}.py::" in collected for name in copies)
    python("-m", "doclint", "check", "--no-cache", ".", cwd=tmp_path)
    for path in tmp_path.rglob("*.py"):
        from_the_kit = r"(from|import) ascendkit\.(blocks|examples)|from ascendkit import .*blocks"
        assert not re.search(rf"{from_the_kit}|= asc\.jit\(\w+\.", path.read_text()), path


def replace_in(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def test_a_relu_is_fused_into_a_copied_gemm_by_editing_only_the_copy(tmp_path):
    assert main(["new", "gemm", str(tmp_path), "--name", "gemm_relu"]) == 0
    replace_in(
        tmp_path / "gemm_relu_blocks/tile_gemm.py", "rows, ldc))", "rows, ldc, relu_en=True))"
    )
    replace_in(tmp_path / "gemm_relu.py", "bias=has_bias\n", "bias=has_bias, split_k=1\n")
    check = """if True:
        import numpy as np
        import ascendkit
        from ascendkit.examples.gemm.gemm import gemm
        from gemm_relu import gemm_relu

        for part, m, k in (("910B3", 100, 70), ("950PR", 100, 70), ("910B3", 2, 8000)):
            random = np.random.default_rng(0)
            a, b = (random.integers(-4, 5, shape).astype("e") for shape in ((m, k), (k, 90)))
            product = a.astype(float) @ b
            with ascendkit.Device(part, fail_on="warning"):
                np.testing.assert_array_equal(gemm_relu(a, b), np.maximum(product, 0))
                np.testing.assert_array_equal(gemm(a, b), product)
    """
    python("-c", check, cwd=tmp_path)


def test_a_copy_runs_its_own_copies_of_other_samples(tmp_path):
    assert main(["new", "solve", str(tmp_path), "--name", "linear"]) == 0
    check = """if True:
        import sys
        import numpy as np
        from linear import linear

        a = np.float32([[1, 2], [4, 2]])
        np.testing.assert_array_equal(linear(a, np.float32([5, 8])), [1, 2])
        assert not {"ascendkit.blocks", "ascendkit.examples"} & sys.modules.keys()
    """
    python("-c", check, cwd=tmp_path)


def test_a_cpp_copy_runs_its_own_kernel(tmp_path):
    need_compiler()
    assert main(["new", "add", str(tmp_path), "--name", "subtract", "--language", "cpp"]) == 0
    replace_in(tmp_path / "subtract.asc", "::Add(z, x, y", "::Sub(z, x, y")
    check = "import numpy as np, subtract; print(subtract.subtract(*np.int32([[5, 1], [3, 4]])))"
    assert python("-c", check, cwd=tmp_path) == "[ 2 -3]\n"


def test_a_missing_language_lists_the_samples_that_have_it(tmp_path, capsys):
    assert main(["new", "gemm", str(tmp_path), "--name", "mine", "--language", "cpp"]) == 2
    assert "gemm has no cpp version; these have one: add, attention" in capsys.readouterr().err


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "README.md").write_text("mine")
    assert main(["new", "add", str(tmp_path), "--name", "total"]) == 2
    assert "README.md" in capsys.readouterr().err
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("README.md", "mine")]


@pytest.mark.parametrize(
    ("sample", "name"),
    [
        *(("add", name) for name in ("2fast", "class", "asc", "json", "plan", "sum", "test_it")),
        ("rms_norm", "Tile"),
    ],
)
def test_a_name_that_would_break_the_copy_is_refused(sample, name, tmp_path, capsys):
    assert main(["new", sample, str(tmp_path / name)]) == 2
    assert "--name" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_sample_lists_the_known(tmp_path, capsys):
    assert main(["new", "ad", str(tmp_path)]) == 2
    assert "there are add" in capsys.readouterr().err
