"""Run the kernel files of a pyasc checkout in the model, and print a table of the results.

No file is changed. Each runs in a process of its own under `ascendkit run --check warn`, and
passes if its own assertions on the values hold.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from ascendkit.machine.findings import Finding
from ascendkit.report.json_report import read_json

FOLDERS = ("tutorials", "test/kernels", "test/generalization")
_LONGEST_REASON = 120


@dataclass(frozen=True)
class Outcome:
    """What came of one file."""

    name: str
    cases: int
    failures: list[str]
    findings: list[Finding]

    @property
    def reason(self) -> str:
        """Why it failed. What is not modelled explains whatever follows from it."""
        if not self.failures:
            return ""
        gaps = [finding.message for finding in self.findings if finding.code == "unsupported"]
        reason = " ".join((gaps or self.failures)[0].split())
        return reason if len(reason) <= _LONGEST_REASON else reason[: _LONGEST_REASON - 3] + "..."


def kernel_files(root: Path) -> list[Path]:
    files = (path for folder in FOLDERS for path in sorted((root / folder).rglob("*.py")))
    return [path for path in files if path.name not in ("conftest.py", "__init__.py")]


def _pytest_arguments(path: Path, root: Path, scratch: Path) -> list[str]:
    settings = scratch / "pytest.ini"
    settings.write_text("[pytest]\n")
    return [
        *("-m", "pytest", str(path), "-c", str(settings), f"--rootdir={root}"),
        *(f"--confcutdir={root}", f"--junitxml={scratch / 'cases.xml'}"),
        *("-p", "conformance_plugin", "-p", "no:cacheprovider", "--tb=line"),
    ]


def _complaint(case: ElementTree.Element) -> str | None:
    for verdict in case:
        message = verdict.get("message", "")
        if verdict.tag == "skipped":
            return f"the file skips itself: {message}"
        if verdict.tag == "error":  # Only its text says why a file cannot be imported.
            return (verdict.text or message).strip().splitlines()[-1].removeprefix("E ")
        if verdict.tag == "failure":
            return message
    return None


def _cases(results: Path) -> list[str | None]:
    """For each case that pytest ran, why it did not pass. A skipped case proves nothing."""
    return [_complaint(case) for case in ElementTree.parse(results).iter("testcase")]


def run_file(path: Path, root: Path, device: str | None, timeout: float) -> Outcome:
    name = path.relative_to(root).as_posix()
    environment = {
        **os.environ,
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": os.pathsep.join(
            filter(None, (str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")))
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        report, results = scratch / "report.json", scratch / "cases.xml"
        is_test = path.name.startswith("test_")
        command = [
            *(sys.executable, "-m", "ascendkit", "run", "--check", "warn", "--json", str(report)),
            *(("--device", device) if device else ()),
            *(_pytest_arguments(path, root, scratch) if is_test else (str(path), "-r", "Model")),
        ]
        try:
            done = subprocess.run(
                command, cwd=scratch, env=environment, capture_output=True, timeout=timeout
            )
        except subprocess.TimeoutExpired:
            return Outcome(name, 1, [f"still running after {timeout:g} s"], [])
        launches = read_json(report) if report.exists() else []
        cases = _cases(results) if results.exists() else []
    if not any(cases):
        errors = done.stderr.decode(errors="replace").splitlines()
        unindented = [line for line in errors if "Error" in line and not line.startswith(" ")]
        if done.returncode:
            cases[:1] = [(unindented or errors or [f"exit status {done.returncode}"])[-1]]
        elif not launches:
            cases[:1] = ["no kernel was launched"]
    findings = [finding for launch in launches for finding in launch.findings]
    return Outcome(name, len(cases) or 1, [case for case in cases if case], findings)


def table(outcomes: Sequence[Outcome]) -> str:
    """A Markdown table, and the count of files that pass."""
    rows = [["File", "Cases passed", "Findings", "Reason for failure"]]
    for outcome in outcomes:
        codes = ", ".join(sorted({finding.code for finding in outcome.findings}))
        passed = f"{outcome.cases - len(outcome.failures)} of {outcome.cases}"
        rows.append(
            [cell.replace("|", r"\|") for cell in (outcome.name, passed, codes, outcome.reason)]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    passing = sum(not outcome.failures for outcome in outcomes)
    return "\n".join([*lines, "", f"{passing} of {len(outcomes)} files pass."])


def details(outcomes: Sequence[Outcome]) -> str:
    """The first finding of each kind on each line."""
    lines: dict[tuple[str, int, str], str] = {}
    for outcome in outcomes:
        for finding in outcome.findings:
            text = f"{outcome.name}:{finding.line}: {finding.code}: {finding.message}"
            lines.setdefault((outcome.name, finding.line, finding.code), text)
    return "\n".join(lines.values())


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root of pyasc's repository")
    parser.add_argument("--device", metavar="PART", help="the part to model, whatever files ask")
    parser.add_argument("--only", metavar="TEXT", default="", help="files whose path has TEXT")
    parser.add_argument("--findings", action="store_true", help="list the findings by line")
    parser.add_argument("--jobs", type=int, default=1, help="how many files to run at once")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each file")
    parser.add_argument(
        "--at-least", type=int, default=0, metavar="N", help="exit with 1 if fewer files pass"
    )
    options = parser.parse_args(arguments)
    root = options.checkout.resolve() / "python"
    if not (everything := kernel_files(root)):
        parser.error(f"{options.checkout} is no pyasc checkout: it has no python/{FOLDERS[0]}")
    files = [path for path in everything if options.only in path.relative_to(root).as_posix()]
    if not files:
        parser.error(f"no kernel file has {options.only!r} in its path")
    if find_spec("torch") is None:
        print("Most of pyasc's files need torch, which is not installed.", file=sys.stderr)

    def run(path: Path) -> Outcome:
        outcome = run_file(path, root, options.device, options.timeout)
        print(f"{'FAIL' if outcome.failures else 'pass'} {outcome.name}", file=sys.stderr)
        return outcome

    with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
        outcomes = list(pool.map(run, files))
    if options.findings:
        print(details(outcomes), end="\n\n")
    print(table(outcomes))
    return int(sum(not outcome.failures for outcome in outcomes) < options.at_least)


if __name__ == "__main__":
    sys.exit(main())
