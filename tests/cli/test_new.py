import subprocess
import sys

import pytest

from ascendkit.cli import main
from ascendkit.scaffold import samples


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


def test_every_sample_can_be_copied(tmp_path):
    for sample in samples():
        assert main(["new", sample, str(tmp_path / f"my_{sample}")]) == 0
    collected = python("-m", "pytest", "--collect-only", "-q", cwd=tmp_path)
    assert all(f"test_my_{sample}.py::" in collected for sample in samples())
    python("-m", "doclint", "check", "--no-cache", ".", cwd=tmp_path)


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "README.md").write_text("mine")
    assert main(["new", "add", str(tmp_path), "--name", "total"]) == 2
    assert "README.md" in capsys.readouterr().err
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("README.md", "mine")]


@pytest.mark.parametrize("name", ["2fast", "class", "asc", "json", "plan", "sum", "test_it"])
def test_a_name_that_would_break_the_copy_is_refused(name, tmp_path, capsys):
    assert main(["new", "add", str(tmp_path / name)]) == 2
    assert "--name" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_sample_lists_the_known(tmp_path, capsys):
    assert main(["new", "ad", str(tmp_path)]) == 2
    assert "there are add" in capsys.readouterr().err
