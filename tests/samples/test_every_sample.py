"""What all samples promise. Each has its own tests beside it."""

import ast
from importlib import import_module

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ascendkit
from ascendkit import sparse
from ascendkit.scaffold import languages_of, samples


def values(*shape, dtype=bfloat16):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def dominant(order):
    return values(order, order, dtype=np.float32) + 50 * np.eye(order, dtype=np.float32)


ARGUMENTS = {
    "add": (values(5, 7), values(7, 5).T),
    "attention": values(3, 1, 5, 64, dtype=np.float16),
    "gemm": (values(5, 7), values(7, 9)),
    "getrf": (dominant(5),),
    "matmul_ibshare": (values(5, 7), values(7, 9)),
    "matmul_leakyrelu": (values(5, 7), values(7, 9), values(9, dtype=np.float32)),
    "rms_norm": (values(2, 2100), values(2100)),
    "solve": (dominant(5), values(5, dtype=np.float32)),
    "spmm": (values(5, 8, dtype=np.float16), sparse.prune(values(8, 9, dtype=np.float16))),
    "trsm": (dominant(5), values(5, 3, dtype=np.float32)),
}
VERSIONS = [(sample, language) for sample in samples() for language in languages_of(sample)]


def operator(sample, language):
    is_twin = languages_of(sample)[language] != samples()[sample]
    module = f"cpp.{sample}_cpp" if is_twin else sample
    return getattr(import_module(f"ascendkit.examples.{sample}.{module}"), sample)


@pytest.mark.parametrize(("sample", "language"), VERSIONS)
def test_torch_tensors_give_what_arrays_give(sample, language):
    torch = pytest.importorskip("torch")
    arrays, function = ARGUMENTS[sample], operator(sample, language)
    tensors = [
        torch.from_numpy(array.astype(np.float32))
        .to(getattr(torch, array.dtype.name))
        .requires_grad_()
        for array in arrays
    ]
    with ascendkit.Device(fail_on="warning"):
        np.testing.assert_equal(function(*tensors), function(*arrays))


def test_to_numpy_keeps_values_and_copies_only_when_it_must():
    plain = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert np.shares_memory(ascendkit.to_numpy(plain), plain)
    for given in (plain.T, plain.astype(plain.dtype.newbyteorder()), plain[0, 1], [[1.5, 2]]):
        array = ascendkit.to_numpy(given)
        assert (array.flags.c_contiguous, array.dtype.isnative) == (True, True)
        assert array.tolist() == np.asarray(given).tolist()


@pytest.mark.parametrize("sample", [name for name, language in VERSIONS if language == "python"])
def test_a_kernel_without_a_tpipe_resets_the_core_and_drains_it(sample):
    """A device needs both, and the model neither, so only the source can show them."""
    for node in ast.parse((samples()[sample] / f"{sample}.py").read_bytes()).body:
        is_kernel = isinstance(node, ast.FunctionDef) and node.name.endswith("_kernel")
        if is_kernel and "asc.TPipe()" not in ast.unparse(node):
            first = node.body[ast.get_docstring(node) is not None]
            assert ast.unparse(first) == "asc.init_soc_state()"
            assert ast.unparse(node.body[-1]) == "asc.pipe_barrier(asc.PipeID.PIPE_ALL)"
