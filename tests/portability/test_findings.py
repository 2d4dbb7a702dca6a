import re

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.asc.portability import traps
from ascendkit.asc.runtime.config import KernelType
from tests.portability import snippets
from tests.support import launch, line_of, run


def is_trap(finding, trap):
    pattern = re.sub(r"\\\{\w+\\\}", ".+", re.escape(trap.message))
    return re.fullmatch(pattern, finding.message) is not None


def findings_of(body, folder):
    kernel = snippets.load(body, folder)
    return launch(kernel, np.zeros(1, np.float32), 7, 2.5, True, portability=True).findings


def only_finding(body, *args, **options):
    (finding,) = run(body, *args, portability=True, **options).findings
    assert (finding.code, finding.severity) == ("portability", "warning")
    return finding


@pytest.mark.parametrize("body", snippets.PORTABLE + snippets.ACCEPTED_CALLS)
def test_portable_code_has_no_finding(body, tmp_path):
    assert findings_of(body, tmp_path) == []


@pytest.mark.parametrize(
    ("trap", "body"), snippets.REJECTED + snippets.MISTRANSLATED + snippets.SURPRISING
)
def test_each_trap_is_one_warning_with_a_fix(trap, body, tmp_path):
    (finding,) = findings_of(body, tmp_path)
    assert is_trap(finding, trap)
    assert finding.severity == "warning"
    assert finding.fix
    assert "{" not in finding.fix


@asc.jit
def clamp(value: int):
    return min(value, 3)


def test_a_helper_is_reported_once_at_its_own_line():
    def kernel(n: int):
        clamp(n)
        clamp(n + 1)

    finding = only_finding(kernel, 5, cores=4)
    assert (finding.line, finding.count) == (line_of(clamp.fn, "min("), 1)
    assert finding.fix == "write a if a < b else b"


def test_closure():
    limit = 3

    def kernel(n: int):
        n + limit

    assert is_trap(only_finding(kernel, 5), traps.CLOSURE)


def test_string_annotation():
    def kernel(n: "int"):
        pass

    assert is_trap(only_finding(kernel, 5), traps.STRING_ANNOTATION)


def test_parameter_named_like_an_option():
    def kernel(core_num: int):
        pass

    def another(insert_sync: int):
        pass

    assert is_trap(only_finding(kernel, 5), traps.RESERVED_PARAMETER)
    assert is_trap(only_finding(another, 5), traps.RESERVED_PARAMETER)


def test_kernel_with_a_result():
    def kernel(n: int):
        return n

    assert is_trap(only_finding(kernel, 5), traps.KERNEL_RESULT)


class Tiling(asc.Struct):
    rows = asc.Field(asc.int32, 4)


def test_struct_members_are_run_time_unless_the_struct_is_constant():
    def kernel(tiling: Tiling, fixed: asc.ConstExpr):
        fixed.rows**2
        tiling.rows**2

    assert only_finding(kernel, Tiling(), Tiling()).line == line_of(kernel, "tiling.rows")


def test_augmented_attribute():
    def kernel(tiling: Tiling):
        tiling.rows += 1

    assert is_trap(only_finding(kernel, Tiling()), traps.AUGMENTED_ATTRIBUTE)


class First:
    @asc.jit
    def step(n: int):  # noqa: N805
        return n + 1


class Second:
    @asc.jit
    def step(n: int):  # noqa: N805
        return n + 2


def test_two_helpers_of_one_name():
    def kernel(n: int):
        Second.step(First.step(n))

    assert is_trap(only_finding(kernel, 1), traps.SAME_NAME)


def test_mmad_fields():
    def dropped():
        asc.MmadParams(16, 16, 16, cmatrix_init_val=True)

    def narrowed():
        asc.MmadParams(16, 16, 16, unit_flag=3, cmatrix_source=False, cmatrix_init_val=True)

    assert is_trap(only_finding(dropped), traps.DROPPED_FIELDS)
    assert is_trap(only_finding(narrowed), traps.NARROWED_FLAG)


def test_cube_kernel_needs_its_type():
    def kernel():
        _ = asc.mmad

    assert "KernelType.AIC_ONLY" in only_finding(kernel).fix
    assert run(kernel, portability=True, kernel_type=KernelType.AIC_ONLY).findings == []


def test_findings_follow_the_constants_of_each_launch():
    @asc.jit
    def kernel(n: int, clamped: asc.ConstExpr[bool]):
        if clamped:
            max(n, 0)

    with ascendkit.Device() as device:
        for clamped in (True, False, True):
            kernel[1](1, clamped)
    assert [len(launch.findings) for launch in device.launches] == [1, 0, 1]
    with ascendkit.Device(check="off") as device:
        kernel[1](1, True)
    assert device.launches[0].findings == []


def test_what_export_will_refuse_is_stated_once_unless_its_branch_is_dead():
    def kernel(x: asc.GlobalAddress, ramp: asc.ConstExpr[bool]):
        if ramp:
            asc.create_vec_index(asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 8), 0, 8)

    plain, narrow = np.zeros(8, np.float32), np.zeros(8, asc.bfloat16.numpy)
    assert launch(asc.jit(kernel), plain, False).remarks == []
    assert launch(asc.jit(kernel), narrow, True).remarks == [
        "cannot be exported, as pyasc lacks bfloat16, asc.create_vec_index"
    ]


def test_so_are_the_members_and_type_names_that_pyasc_lacks():
    def kernel(n: int):
        asc.LocalTensor(asc.float16, asc.TPosition.C2PIPE2GM, 0, 16)
        n.cast(asc.int1)

    assert launch(asc.jit(kernel), 1, part="910B3", kernel_type=KernelType.AIC_ONLY).remarks == [
        "cannot be exported, as pyasc lacks asc.TPosition.C2PIPE2GM, asc.int1"
    ]
