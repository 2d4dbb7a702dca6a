"""The project's checks. `nox` runs those that every change must pass; `nox -l` lists them all."""

import os
import tempfile
from pathlib import Path

import nox

nox.options.reuse_existing_virtualenvs = True
nox.options.sessions = ["lint", "docs", "wheel", "tests"]

# Each test process gets a core, so BLAS threads would only get in each other's way.
# Many tests start Python, which without cached bytecode would compile the kit each time.
TEST_ENV = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
QUIET_MKDOCS = {"NO_MKDOCS_2_WARNING": "1"}
CPP_FOLDERS = ("ascendkit", "benchmarks", "examples", "tests/cpp")


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all Python, mypy on the source, and clang-format on all C++."""
    session.install("-e", ".[lint]", "ipython", "pytest")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    files = (path for folder in CPP_FOLDERS for path in Path(folder).rglob("*"))
    sources = sorted(str(path) for path in files if path.suffix in (".asc", ".cpp", ".h"))
    session.run("clang-format", "--dry-run", "--Werror", *sources)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, the samples' tests and every example in the docs."""
    session.install("-e", ".[test,docs,browser]")
    arguments = session.posargs or ["-q", "-n", "auto", "--dist=loadgroup", "-m", "not pyasc"]
    session.run("pytest", *arguments, env=TEST_ENV)


@nox.session
def docs(session: nox.Session) -> None:
    """Lint the docs and build the site into site/."""
    session.install("-e", ".[docs]")
    session.run("python", "-m", "tools.cpp_headers")
    session.run("doclint", "check", "docs")
    session.run("mkdocs", "build", "--strict", env=QUIET_MKDOCS)


@nox.session
def serve(session: nox.Session) -> None:
    """Serve the site, rebuilding it when a page changes."""
    session.install("-e", ".[docs]")
    session.run("mkdocs", "serve", *session.posargs, env=QUIET_MKDOCS)


@nox.session
def wheel(session: nox.Session) -> None:
    """Install a built wheel, and use both programs away from the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        session.run("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ".", silent=True)
        (built,) = Path(folder).glob("*.whl")
        session.install("--force-reinstall", "--no-deps", str(built))
        session.install(str(built), "pytest")
        with session.chdir(folder):
            session.run("ascendkit", "run", "--profile", "out", "-m", "ascendkit.examples.add.add")
            session.run("ascendkit", "new", "add", "my_add")
            session.run("python", "my_add/my_add.py")
            session.run("pytest", "-q", "my_add")
            session.run("doclint", "check", "my_add")


@nox.session
def export(session: nox.Session) -> None:
    """Translate every sample with pyasc, and compare our scalars with the C++ that it emits."""
    session.install("-e", ".[test]")
    environment = Path(session.cache_dir, "pyasc").absolute()
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    session.run("python", "-m", "venv", str(environment))
    session.run(str(python), "-m", "pip", "install", "--quiet", "pyasc==1.1.1", external=True)
    variables = {**TEST_ENV, "ASCENDKIT_PYASC_PYTHON": str(python)}
    session.run("pytest", "-q", "-n", "auto", "-m", "pyasc", "tests/export", env=variables)


@nox.session
def zig(session: nox.Session) -> None:
    """Test the C++ front end with ziglang as its compiler. The first use takes some minutes."""
    session.install("-e", ".[test,cpp]")
    variables = {**TEST_ENV, "CXX": "python -m ziglang c++"}
    session.run("pytest", "-q", "-n", "auto", "--dist=loadfile", "tests/cpp", env=variables)


@nox.session
def speed(session: nox.Session) -> None:
    """Time the model beside Triton, Pallas and NumPy. With `-- --write`, update the docs."""
    session.install("-e", ".", "triton==3.9.*", "jax==0.10.*", "torch")
    session.run("python", "-m", "benchmarks.speed", *session.posargs)
