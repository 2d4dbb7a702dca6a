"""The same random kernels in Python and in C++. `ASCENDKIT_FUZZ=N` runs N times as many."""

import runpy
from collections import Counter

import numpy as np
import pytest

from tests.cpp import twins
from tests.cpp.support import FUZZ_SCALE, kernels
from tests.support import BOTH_ARCHITECTURES, launch

SEEDS = range(30 * FUZZ_SCALE)


def outcome(kernel, seed, part):
    rng = np.random.default_rng(seed)
    arrays = [rng.uniform(-2, 2, twins.LENGTH).astype(dtype) for dtype in ("f4", "f4", "f2")]
    report = launch(kernel, *arrays, cores=1 if seed % 5 == 0 else 1 + seed % 3, part=part)
    return {
        "bytes": [array.tobytes() for array in arrays],
        "findings": [
            (f.code, f.severity, f.line, [note.site.line for note in f.notes], f.cores, f.count)
            for f in report.findings
        ],
        "time": (report.completed, report.instructions, report.time_us),
    }


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_both_languages_give_the_same_bytes_findings_and_time(part, tmp_path):
    python, cpp = twins.sources(SEEDS)
    (tmp_path / "twins.py").write_text(python)
    module, library = runpy.run_path(str(tmp_path / "twins.py")), kernels(cpp, prelude="")
    seen = Counter()
    for seed in SEEDS:
        expected = outcome(module[f"twin{seed}"], seed, part)
        assert outcome(library.kernel(f"twin{seed}"), seed, part) == expected, f"seed {seed}"
        seen.update({finding[0] for finding in expected["findings"]} or {"clean"})
    print(seen)
    assert seen["clean"] >= len(SEEDS) / 5
    assert {"race", "out-of-bounds", "misaligned", "uninitialized-read"} <= seen.keys()
