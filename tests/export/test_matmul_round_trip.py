"""What pyasc makes of the Matmul sample runs back through the C++ front end."""

import numpy as np
import pytest

import ascendkit
from examples.matmul_leakyrelu import matmul_leakyrelu as sample
from tests.cpp.support import need_compiler
from tests.export.test_command import export
from tests.support import BOTH_ARCHITECTURES

SCRIPT = """
import numpy as np
from examples.matmul_leakyrelu.matmul_leakyrelu import matmul_leakyrelu
ones = np.ones((32, 32), np.float16)
matmul_leakyrelu(ones, ones, np.ones(32, np.float32), mdl={mdl}, run_ahead={mdl})
"""


@pytest.mark.pyasc
@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("mdl", [True, False])
def test_the_same_bytes_and_time(part, mdl, pyasc, tmp_path, monkeypatch):
    need_compiler()
    (tmp_path / "script.py").write_text(SCRIPT.format(mdl=mdl))
    assert export("--device", part, "script.py", cwd=tmp_path, pyasc=pyasc).returncode == 0
    library = ascendkit.load(tmp_path / "ascendc" / "matmul_leakyrelu_kernel.cpp")

    def launch(blocks, a, b, bias, c, n, alpha, tiling, workspace, cache, length, *switches):
        # The C++ struct has one field more, and the kernel one argument.
        fields = np.array([*(getattr(tiling, name) for name in tiling.struct_fields), 0], np.int32)
        arguments = a, b, bias, c, n, alpha, fields, workspace, cache, length
        library.matmul_leakyrelu_kernel[blocks](*arguments, np.zeros(1, np.uint64))

    class Exported:
        def __getitem__(self, blocks):
            return lambda *arguments: launch(blocks, *arguments)

    random = np.random.default_rng(0)
    a, b = (random.standard_normal(s).astype(np.float16) for s in ((1000, 300), (300, 650)))
    bias = random.standard_normal(650, np.float32)
    with ascendkit.Device(part) as device:
        original = sample.matmul_leakyrelu(a, b, bias, mdl=mdl, run_ahead=mdl)
        monkeypatch.setattr(sample, "matmul_leakyrelu_kernel", Exported())
        translated = sample.matmul_leakyrelu(a, b, bias, mdl=mdl, run_ahead=mdl)
    python, cpp = device.launches
    print(python.time_us, cpp.time_us)
    assert translated.tobytes() == original.tobytes()
    assert cpp.findings == []
    assert cpp.time_us == pytest.approx(python.time_us, rel=0.02)
