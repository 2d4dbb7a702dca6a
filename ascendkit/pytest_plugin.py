"""Runs each test's kernels on the model. Opt in with `-p ascendkit.pytest_plugin`."""

import io
from collections.abc import Generator, Iterator

import pytest

from ascendkit.asc.aliasing import alias_language
from ascendkit.device import Device, KernelError, RunDevice
from ascendkit.hardware.parts import find_part
from ascendkit.report.findings import describe_findings, describe_run
from ascendkit.report.json_report import parse_json, write_json
from ascendkit.report.launch import LaunchReport
from ascendkit.report.outputs import Outputs

alias_language()  # Before pytest imports any conftest.py or test module.

_DEVICE = pytest.StashKey[RunDevice]()
_FAILED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascendkit")
    group.addoption(
        "--ascendkit-device",
        action="append",
        default=[],
        metavar="PART[,PART...]",
        help="run each test on each of these parts",
    )
    group.addoption(
        "--ascendkit-fail-on",
        choices=("error", "warning"),
        help="the least severity of a finding that fails a launch (default: error)",
    )
    group.addoption("--ascendkit-json", metavar="FILE", help="write every launch's report")
    group.addoption("--ascendkit-sarif", metavar="FILE", help="write the findings as SARIF")


def pytest_configure(config: pytest.Config) -> None:
    try:
        _parts(config)
        if not hasattr(config, "workerinput"):  # An xdist worker sends its reports on.
            outputs = Outputs(config.option.ascendkit_json, config.option.ascendkit_sarif)
            config.pluginmanager.register(_Summary(outputs))
    except OSError as error:
        raise pytest.UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    except ValueError as error:
        raise pytest.UsageError(str(error)) from None


def _parts(config: pytest.Config) -> list[str]:
    names = (name for given in config.option.ascendkit_device for name in given.split(","))
    return list(dict.fromkeys(find_part(name.strip()).name for name in names))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if len(parts := _parts(metafunc.config)) > 1:
        metafunc.parametrize("_ascendkit_device", parts, indirect=True)


@pytest.fixture(autouse=True)
def _ascendkit_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    part = getattr(request, "param", None) or next(iter(_parts(request.config)), None)
    device = RunDevice(part, fail_on=request.config.option.ascendkit_fail_on)
    request.node.stash[_DEVICE] = device
    with device.everywhere():
        yield device


@pytest.fixture
def device(_ascendkit_device: Device) -> Device:
    """The modelled device on which this test's kernels run."""
    return _ascendkit_device


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    device = item.stash.get(_DEVICE, None)
    if device is None:
        return report
    if report.failed:
        item.stash[_FAILED] = True
        raised = call.excinfo.value if call.excinfo else None
        shown = raised.report if isinstance(raised, KernelError) else None
        others = [each for each in device.launches if each.findings and each is not shown]
        if others:
            text = "\n\n".join(map(describe_findings, others))
            report.sections.append(("ascendkit findings", text))
    if call.when == "teardown":
        # A test that passed although a launch failed was expecting that.
        failed = item.stash.get(_FAILED, False)
        text_file = io.StringIO()
        write_json([each for each in device.launches if failed or not each.failed], text_file)
        vars(report)["ascendkit"] = text_file.getvalue()
        del item.stash[_DEVICE]
    return report


class _Summary:
    """Gathers the launches of all tests, from all workers."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._tests: dict[str, list[LaunchReport]] = {}
        self._problem = ""

    @property
    def _launches(self) -> list[LaunchReport]:
        return [launch for test in sorted(self._tests) for launch in self._tests[test]]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := vars(report).pop("ascendkit", None):
            self._tests[report.nodeid] = parse_json(text, report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            if self._tests:
                self._outputs.write(self._launches)
        except OSError as error:
            self._problem = f"cannot write {error.filename}: {error.strerror}"
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if launches := self._launches:
            terminalreporter.section("ascendkit")
            terminalreporter.line(describe_run(launches))
        if self._problem:
            terminalreporter.line(self._problem, red=True)
