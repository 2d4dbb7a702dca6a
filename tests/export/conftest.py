import pytest

from ascendkit.export.pyasc import PyascMissingError, find_pyasc
from ascendkit.scaffold import samples

PYTHON_SAMPLES = {
    name: script
    for name, folder in sorted(samples().items())
    if (script := folder / f"{name}.py").exists()
    and "ascendkit.load(" not in script.read_text("utf-8")
}


@pytest.fixture(scope="session")
def pyasc():
    """The interpreter that has the vendor's translator."""
    try:
        return find_pyasc()
    except PyascMissingError:
        pytest.skip("needs pyasc: run `nox -s export`")
