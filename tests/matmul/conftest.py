from dataclasses import replace

import pytest

from ascendkit.library.matmul.declaration import Declaration


@pytest.fixture
def ssbuf(monkeypatch):
    """Makes Python's objects those of a build with ENABLE_CV_COMM_VIA_SSBUF, as C++ can."""

    def declare(*args, **kwargs):
        return replace(Declaration(*args, **kwargs), via_ssbuf=True)

    monkeypatch.setattr("ascendkit.asc.matmul.Declaration", declare)
