"""The JSON report, the trace and the CSV files, read back as their users read them."""

import csv
import io
import json
import random
from collections import defaultdict
from itertools import pairwise

import pytest

import ascendkit
from ascendkit.report.files import write_together
from ascendkit.report.json_report import read_json, write_json
from ascendkit.report.msprof import write_op_summary, write_pipe_utilization
from ascendkit.report.trace import write_trace
from tests.report import kernels
from tests.report.kernels import profile, profiled_add, profiled_race
from tests.support import line_of, zeros

FILES = {"report.html", "report.json", "trace.json", "op_summary.csv", "PipeUtilization.csv"}


def written(write, *reports):
    file = io.StringIO()
    write(list(reports), file)
    return file.getvalue()


def rows(write, *reports):
    return list(csv.DictReader(io.StringIO(written(write, *reports))))


def test_json_keeps_the_contract():
    report = profiled_race()
    document = json.loads(written(write_json, report))
    assert document["version"] == 1
    (launch,) = document["launches"]
    assert (launch["kernel"], launch["device"]) == ("racy", "910B3")
    assert launch["time_us"] == report.time_us
    expected = {"code": "race", "severity": "error", "file": kernels.__file__}
    (race,) = [found for found in launch["findings"] if expected.items() <= found.items()]
    assert race["line"] == line_of(kernels.racy.fn, "gm(y)")
    assert race["message"]


def test_json_reads_back_equal(tmp_path):
    reports = [profiled_race(), kernels.single_core_add(1)]
    (tmp_path / "report.json").write_text(written(write_json, *reports))
    assert read_json(tmp_path) == reports


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "is not a report"),
        ('{"version": 2, "launches": []}', "has version 2"),
        ('{"version": 1, "launches": [{"kernel": 3}]}', r"launches\[0\].kernel must be a string"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_report_is_refused_with_the_reason(tmp_path, text, complaint):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ValueError, match=complaint):
        read_json(tmp_path / "a.json")


def test_a_damaged_report_is_compared_or_refused_but_never_crashes(tmp_path):
    good, chance = written(write_json, profiled_race()), random.Random(0)
    path, refused = tmp_path / "a.json", 0
    for _ in range(200):
        document = node = json.loads(good)
        while True:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or not node[key] or chance.random() < 0.2:
                break
            node = node[key]
        node[key] = chance.choice([None, 0, -1, 1e308, 10**400, "x", [], {}, [1], True])
        path.write_text(json.dumps(document))
        try:
            assert ascendkit.compare(path, path)
        except ValueError:
            refused += 1
    assert 0 < refused < 200


def test_trace_has_the_pipes_busy_time_and_no_overlap():
    report = profiled_add()
    events = json.loads(written(write_trace, report, report))["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append(event)
    for slices in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-6 for a, b in pairwise(slices))
    loads = [e for track in tracks if names[track] == "MTE2" for e in tracks[track]]
    busy = sum(event["dur"] for event in loads if event["cat"] == "work")
    assert busy / 2 / 40 == pytest.approx(report.pipes["AIV.MTE2"].busy_us, rel=0.02)
    assert {f"AIV{number}" for number in range(40)} < set(names.values())

    ends = [event for event in events if event["ph"] in "sf"]
    assert ends
    for end in ends[:200]:
        slices = tracks[end["pid"], end["tid"]]
        (around,) = [e for e in slices if e["ts"] <= end["ts"] + 1e-6 < e["ts"] + e["dur"]]
        assert around["cat"] == {"s": "work", "f": "wait"}[end["ph"]]


def test_op_summary_uses_msprofs_columns():
    add, gemm = profiled_add(), kernels.profiled_gemm()
    first, second = rows(write_op_summary, add, gemm)
    assert (first["Op Name"], first["Task Type"]) == ("add_kernel", "AI_VECTOR_CORE")
    assert (first["Input Shapes"], first["Output Data Types"]) == ("2097152;2097152", "FLOAT")
    assert first["aiv_icache_miss_rate"] == "N/A"
    assert second["Task Type"] == "AI_CORE"
    for figure, expected in [
        (first["Task Duration(us)"], add.time_us),
        (first["aiv_mte2_ratio"], add.pipes["AIV.MTE2"].share),
        (second["Task Start Time(us)"], add.time_us),
        (second["aic_mac_time(us)"], gemm.pipes["AIC.M"].busy_us),
    ]:
        assert float(figure) == pytest.approx(expected, abs=1e-4)


def test_pipe_utilization_has_a_row_for_each_core():
    report = profiled_add()
    cores = rows(write_pipe_utilization, report)
    assert [int(core["block_id"]) for core in cores] == list(range(40))
    moved = sum(
        float(core["aiv_mte2_active_bw(GB/s)"]) * float(core["aiv_mte2_time(us)"]) * 1000
        for core in cores
    )
    assert moved == pytest.approx(report.bytes_moved["GM->UB"], rel=1e-3)


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", "a;=1", ' "=1'])
@pytest.mark.parametrize("write", [write_op_summary, write_pipe_utilization])
def test_a_kernels_name_is_never_a_formula(write, name):
    report = profile(kernels.empty[1])
    report.kernel = name
    (row,) = rows(write, report)
    assert not any(piece.lstrip(' \t\r"')[:1] in "=+-@" for piece in row["Op Name"].split(";"))


def test_a_folder_is_filled_even_when_launches_fail(tmp_path):
    device = ascendkit.Device(check="warn", profile=tmp_path / "a" / "b")

    def fail():
        with device:
            kernels.stuck[1](zeros(64))
            kernels.empty[2]()
            kernels.raising[1]()

    with pytest.raises(ZeroDivisionError):
        fail()
    assert {path.name for path in (tmp_path / "a" / "b").iterdir()} == FILES
    assert [report.completed for report in read_json(tmp_path / "a" / "b")] == [False, True, False]
    assert "did not complete" in device.summary()


def test_a_bad_folder_is_refused_before_anything_runs(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        ascendkit.Device(profile=tmp_path / "file")
    with pytest.raises(ValueError, match="profile=True"):
        ascendkit.Device().write_profile(tmp_path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_write_keeps_all_the_old_files(tmp_path, failure):
    first, second = tmp_path / "a.json", tmp_path / "b.json"
    for path in (first, second):
        path.write_text("old")

    def fail(file):
        file.write("half")
        raise failure

    with pytest.raises(failure):
        write_together({first: lambda file: file.write("new"), second: fail})
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {first: "old", second: "old"}
