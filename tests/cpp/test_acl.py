"""The host's ACL runtime. One program holds every case, and its argument chooses one."""

import pytest

import ascendkit
from tests.cpp.support import line_of, run_inside

PROGRAM = r"""
#include "acl/acl.h"
#include "kernel_operator.h"
#define CASE(name) if (!strcmp(argv[1], name))
#define SHOW(...) printf("%d ", int(__VA_ARGS__))
constexpr auto ANY = ACL_MEM_MALLOC_HUGE_FIRST;
constexpr auto UP = ACL_MEMCPY_HOST_TO_DEVICE, DOWN = ACL_MEMCPY_DEVICE_TO_HOST;

__global__ __vector__ void bump(__gm__ int32_t* data, int at) {
    assert(at >= 0);
    data[at] += 1;  // in the kernel
}

struct Pair { __gm__ int32_t *from, *to; };
__global__ __vector__ void pass(Pair pair) { pair.to[0] = pair.from[0]; }

int main(int, char** argv) {
    aclrtStream stream, other;
    aclrtEvent before, after;
    int32_t host[16] = {5, 6}, *data, *spare;
    CASE("codes") {
        SHOW(aclInit(nullptr));
        SHOW(aclInit(nullptr));
        SHOW(aclrtMalloc((void**)&data, 32, ANY));
        SHOW(aclrtSetDevice(1));
        SHOW(aclrtSetDevice(0));
        SHOW(aclrtMalloc((void**)&data, 0, ANY));
        SHOW(aclrtMalloc((void**)&data, size_t{1} << 50, ANY));
        SHOW(aclrtSynchronizeStream((aclrtStream)8));
        SHOW(aclrtSynchronizeEvent(nullptr));
        SHOW(aclrtFree(nullptr));
        SHOW(aclrtMemcpy(host, 4, host + 8, 8, ACL_MEMCPY_HOST_TO_HOST));
        SHOW(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
        SHOW(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
        puts(aclGetRecentErrMsg());
        return 0;
    }
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtCreateStream(&other);
    aclrtCreateEvent(&before);
    aclrtCreateEvent(&after);
    aclrtMalloc((void**)&data, 32, ANY);  // the allocation
    aclrtMalloc((void**)&spare, 32, ANY);
    aclrtMemcpy(data, 32, host, 32, UP);
    CASE("device") {
        int64_t cores;
        size_t free, total;
        aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores);
        aclrtGetMemInfo(ACL_HBM_MEM, &free, &total);
        printf("%s %ld %zu ", aclrtGetSocName(), cores, total - free);
    }
    CASE("events") {
        float milliseconds;
        aclrtRecordEvent(before, stream);
        bump<<<1, nullptr, stream>>>(data, 0);
        aclrtRecordEvent(after, stream);
        aclrtStreamWaitEvent(other, after);
        aclrtMemcpyAsync(spare, 32, data, 32, ACL_MEMCPY_DEVICE_TO_DEVICE, other);
        aclrtSynchronizeEvent(after);
        aclrtEventElapsedTime(&milliseconds, before, after);
        printf("%.6f ", 1000 * milliseconds);
    }
    CASE("graph") {
        aclmdlRI graph;
        aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
        bump<<<1, nullptr, stream>>>(data, 0);
        aclmdlRICaptureEnd(stream, &graph);
        for (int i = 0; i < 3; ++i) aclmdlRIExecuteAsync(graph, stream);
    }
    CASE("fill") {
        aclrtMemset(spare, 32, 1, 4);
        pass<<<1, nullptr, stream>>>(Pair{spare, data});
    }
    CASE("assertion") {
        bump<<<1, nullptr, stream>>>(data, -1);
        SHOW(aclrtSynchronizeStream(stream));
    }
    CASE("copy past") SHOW(aclrtMemcpy(data + 4, 64, host, 32, UP));
    CASE("fill past") SHOW(aclrtMemset(data, 64, 0, 33));
    CASE("wrong kind") SHOW(aclrtMemcpy(host, 32, data, 32, UP));
    CASE("inner free") SHOW(aclrtFree(data + 1));
    CASE("double free") { aclrtFree(spare); SHOW(aclrtFree(spare)); }
    CASE("copy freed") { aclrtFree(spare); SHOW(aclrtMemcpy(host, 32, spare, 32, DOWN)); }
    CASE("early copy") { bump<<<1>>>(data, 2); aclrtMemcpy(host, 4, data, 4, DOWN); }
    CASE("kernel past") bump<<<1, nullptr, stream>>>(data, 8);
    CASE("kernel freed") { aclrtFree(spare); bump<<<1, nullptr, stream>>>(spare, 0); }
    CASE("kernel on pinned") { aclrtMallocHost((void**)&spare, 32); bump<<<1>>>(spare, 0); }
    CASE("unwritten") pass<<<1, nullptr, stream>>>(Pair{spare, data});
    CASE("too wide") bump<<<4000, nullptr, stream>>>(data, 0);
    aclrtSynchronizeDevice();
    aclrtMemcpy(host, 32, data, 32, DOWN);
    printf("%d\n", host[0]);
    return aclrtFree(data) || aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize();
}
"""


@pytest.fixture
def run(capfd):
    """The words that a case prints, and its launches."""

    def run_case(case, **settings):
        status, launches = run_inside(PROGRAM, case, **settings)
        assert status == 0
        return capfd.readouterr().out.split(), launches

    return run_case


def findings(launches):
    return [finding for launch in launches for finding in launch.findings]


def test_error_codes(run):
    words, launches = run("codes")
    assert list(map(int, words[:13])) == [
        *(0, 100002, 107002, 107001, 0, 100000, 207001, 107003, 107008),
        *(100000, 100000, 100000, 0),
    ]
    assert " ".join(words[13:]).startswith("8 bytes do not fit the 4")
    assert launches == []


def test_the_device_is_the_modelled_one(run):
    assert run("device", part="910B4")[0] == ["Ascend910B4", "40", "64", "5"]


def test_events_order_streams_and_measure_modelled_time(run):
    (elapsed, value), (launch,) = run("events")
    assert float(elapsed) == pytest.approx(launch.time_us, rel=1e-5)
    assert (value, launch.findings) == ("6", [])


def test_a_captured_graph_runs_only_when_executed(run):
    words, launches = run("graph")
    assert (words, len(launches)) == (["8"], 3)


def test_a_kernel_follows_pointers_in_a_struct_to_bytes_that_the_host_set(run):
    words, launches = run("fill")
    assert (words, findings(launches)) == ([str(0x01010101)], [])


def test_the_host_hears_of_a_failed_kernel_when_it_waits(run):
    words, launches = run("assertion")
    assert (words, [each.code for each in findings(launches)]) == (["507015", "5"], ["crash"])


@pytest.mark.parametrize(
    ("case", "code", "words"),
    [
        ("copy past", "out-of-bounds", "dst needs 32 bytes from byte 16 of the allocation of line"),
        ("fill past", "out-of-bounds", "devPtr needs 33 bytes"),
        ("wrong kind", "constraint", "dst is the host's memory"),
        ("inner free", "constraint", "not one that aclrtMalloc returned"),
        ("double free", "out-of-bounds", "has been freed"),
        ("copy freed", "out-of-bounds", "has been freed"),
    ],
)
def test_a_faulty_call_is_a_finding_and_moves_nothing(run, case, code, words):
    printed, launches = run(case)
    (finding,) = findings(launches)
    assert (finding.code, finding.line) == (code, line_of(PROGRAM, f'"{case}"'))
    assert words in finding.message
    assert printed == ["100000", "5"]


def test_a_copy_that_does_not_wait_for_a_kernel_is_a_warning(run):
    (finding,) = findings(run("early copy")[1])
    assert (finding.code, finding.severity) == ("race", "warning")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("kernel past", "argument data"),
        ("kernel freed", f"freed on line {line_of(PROGRAM, 'kernel freed')}"),
        ("kernel on pinned", "aclrtMallocHost"),
    ],
)
def test_a_kernel_keeps_to_live_device_memory(run, case, words):
    finding = findings(run(case)[1])[0]
    assert (finding.code, finding.line) == ("out-of-bounds", line_of(PROGRAM, "in the kernel"))
    assert words in finding.message


def test_fresh_memory_is_unwritten(run):
    assert [each.code for each in findings(run("unwritten")[1])] == ["uninitialized-read"]


def test_an_error_ends_the_program_by_default():
    with pytest.raises(ascendkit.KernelError, match="aclrtMemcpy: dst needs"):
        run_inside(PROGRAM, "copy past", check="error")


def test_a_launch_that_the_part_cannot_take_ends_the_program_at_its_line(capfd):
    assert run_inside(PROGRAM, "too wide") == (1, [])
    line = line_of(PROGRAM, "too wide")
    assert f"program.asc:{line}: error: bump is launched on 4000" in capfd.readouterr().err
