import pytest

from ascendkit.export.pyasc import PyascMissingError, find_pyasc


@pytest.fixture(scope="session")
def pyasc():
    """The interpreter that has the vendor's translator."""
    try:
        return find_pyasc()
    except PyascMissingError:
        pytest.skip("needs pyasc: run `nox -s export`")
