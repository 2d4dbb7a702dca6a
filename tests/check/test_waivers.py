"""Waivers, callers and the names in findings."""

import io
import random
import tokenize

import pytest

import ascendkit
from ascendkit import asc
from ascendkit.machine.waivers import scan
from ascendkit.report.findings import describe_findings
from tests.support import codes, gm, launch, line_of, run, ub, zeros


@asc.jit
def store(out: asc.GlobalAddress, offset: int):
    tile = ub(asc.float32, 4 * offset, 8)
    asc.duplicate(tile, 1.0, 8)
    asc.data_copy(gm(out)[offset:], tile, 8)


@asc.jit
def two_callers(out: asc.GlobalAddress):
    store(
        out,  # ascendkit: ignore[race]
        0,
    )
    store(out, 8)


def test_a_waiver_on_one_caller_leaves_the_other():
    report = launch(two_callers, zeros(16))
    (finding,), (waived,) = report.findings, report.waived
    assert finding.site == waived.site == (__file__, line_of(store.fn, "data_copy"))
    assert finding.site.callers == ((__file__, line_of(two_callers.fn, "store(out, 8)")),)
    assert f"{finding.site.callers[0].line}: store(out, 8)" in describe_findings(report)


def test_a_launch_that_does_not_end_cannot_be_waived():
    def kernel():
        asc.wait_flag(asc.HardEvent.V_S, 0)  # ascendkit: ignore[deadlock]

    with pytest.raises(ascendkit.KernelError, match="deadlock"):
        run(kernel, check="error")


def test_findings_are_printed_when_the_kernel_then_raises(capsys):
    def kernel(x):
        asc.data_copy(ub(asc.float32, 0, 64), gm(x), 10)
        gm(x) + 8

    with pytest.raises(TypeError):
        run(kernel, zeros(64), check="error")
    assert "error[misaligned]" in capsys.readouterr().err


def test_two_tensors_on_one_line_keep_their_names():
    def kernel():
        new, kind, at = asc.LocalTensor, asc.float32, asc.TPosition.VECIN
        é = new(kind, at, 0, 64); b = new(kind, at, 256, 8)  # noqa: E702  # fmt: skip
        asc.duplicate(b, 1.0, 64)
        asc.duplicate(é, 1.0, 72)

    report = run(kernel)
    assert codes(report)[:2] == ["out-of-bounds"] * 2
    assert "of tensor b " in report.findings[0].message
    assert "of tensor é " in report.findings[1].message


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("k.cpp", "f(a,\r\n  b); // ascendkit: ignore[race] 中文\r\n", [(1, 2, "race", "中文")]),
        (
            "k.h",
            "f(); /* ascendkit: ignore[a, b]: why */",
            [(1, 1, "a", "why"), (1, 1, "b", "why")],
        ),
        ("k.asc", 'p("// ascendkit: ignore[race]");\nR"x(\n// ascendkit: ignore[race])x"\n', []),
        (
            "k.cc",
            "n = 1'000; c = '(';\n#if A // ascendkit: ignore[race] it's\n",
            [(2, 2, "race", "it's")],
        ),
        ("k.py", "a // b, 'ascendkit: ignore[race]'\n", []),
    ],
)
def test_only_comments_waive(file, text, expected):
    found = [(lines[0], lines[-1], each.code, each.reason) for lines, each in scan(file, text)]
    assert found == expected


WAIVER = "ascendkit: ignore[race]"
PIECES = [*"()[]'\"\\#\n\n\n ", "'''", '"""', "x", "//", "/*", "*/", 'R"(', "\r\n", "\0", WAIVER]


def test_the_scanner_takes_any_text_and_agrees_with_python_on_its_comments():
    chance, compared = random.Random(0), 0
    for _ in range(4000):
        text = "".join(chance.choices([*PIECES, f"# {WAIVER}\n"], k=chance.randint(1, 10))) + "\n"
        for file in ("k.cpp", "k.py"):
            found = [waiver.site.line for _, waiver in scan(file, text)]
            assert all(WAIVER in text.split("\n")[line - 1] for line in found)
        try:
            tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
        except (tokenize.TokenError, SyntaxError):
            continue
        if "\\" not in text and all(token.type != tokenize.ERRORTOKEN for token in tokens):
            comments = [t for t in tokens if t.type == tokenize.COMMENT and WAIVER in t.string]
            assert found == [comment.start[0] for comment in comments], text
            compared += bool(found)
    assert compared > 50
