"""The doc-example runner, driven through pytest as its users do."""

import textwrap

import pytest

from doclint.examples.excerpt import syntax_error
from doclint.examples.output import matches

pytest_plugins = ["pytester"]


@pytest.fixture
def run_page(pytester):
    def run(text, *arguments):
        if text is not None:
            (pytester.path / "page.md").write_text(textwrap.dedent(text).replace("'''", "```"))
        plugins = ["-p", "doclint.pytest_plugin", "-p", "no:cacheprovider"]
        return pytester.runpytest_inprocess(*plugins, "-v", *(arguments or ["page.md"]))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield run


def test_code_in_a_tab_keeps_its_page_lines_and_source(run_page):
    result = run_page("""\
        === "Tab"

            !!! note

                '''python
                import inspect

                def kernel():
                    return 1

                class Tile:
                    size = 2

                print(kernel.__code__.co_filename, kernel.__code__.co_firstlineno)
                print(inspect.getsource(kernel), inspect.getsource(Tile), sep="")
                '''

                '''text
                page.md 8
                def kernel():
                    return 1
                class Tile:
                    size = 2
                '''
        """)
    result.stdout.fnmatch_lines(["page.md::line-5 PASSED*"])


@pytest.mark.parametrize(
    ("page", "report"),
    [
        ("'''python\nprint(1)\n'''\n\n'''text\n2\n'''\n", "page.md:5: the example prints*"),
        ("\n'''python\nx = 1\nx / 0\n'''\n", '*File "page.md", line 4*'),
        ("'''python {raises=KeyError}\npass\n'''\n", "page.md:1: did not raise KeyError"),
        ("'''python {raises=KeyError}\n1 / 0\n'''\n", "ZeroDivisionError*"),
        ("'''python\nraise SystemExit(3)\n'''\n", "SystemExit: 3"),
        ("'''python {.continue}\npass\n'''\n", "*no earlier example*"),
        ("'''python {.excerpt}\nx = = 1\n'''\n", "page.md:2: not Python*"),
        ("'''python {.excerpt}\nx\n'''\n'''text\n1\n'''\n", "*can't be checked"),
        ("'''cpp\n--8<-- \"gone.cpp\"\n'''\n", "page.md:2: gone.cpp does not exist"),
        ("'''python\n--8<-- \"page.md:part\"\n'''\n", "*has no section 'part'"),
        ("'''python\n--8<-- \"page.md:2:9\"\n'''\n", "*has 3 lines*"),
        ("'''console {.run}\n$ exit 3\n'''\n", "*exit status 3"),
        ("'''console {.run .fails}\n$ true\n'''\n", "*no command failed"),
        ("'''console {.run}\n$ echo a\nb\n'''\n", "+a"),
        ("'''c {.file title=../x}\n'''\n'''python\npass\n'''\n", "*inside the working folder"),
    ],
)
def test_a_wrong_example_fails_and_says_where(run_page, page, report):
    result = run_page(page)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([report])


def test_only_a_continued_example_sees_earlier_names_even_when_run_alone(run_page):
    page = "'''python\nx = 1\n'''\n'''python {.continue}\nassert x\n'''\n'''python\nx\n'''\n"
    run_page(page).assert_outcomes(passed=2, failed=1)
    run_page(page, "page.md::line-4").assert_outcomes(passed=1)


def test_included_code_runs_under_its_own_name(run_page, pytester):
    pytester.makepyfile(lib="1 / 0\n# --8<-- [start:f]\ndef f(): ...\n# --8<-- [end:f]\n")
    page = "'''python {.run}\n--8<-- 'lib.py:f'\nassert f.__code__.co_firstlineno == 3\n'''\n"
    run_page(page).assert_outcomes(passed=1)


def test_pages_are_rewritten_only_on_request_and_only_in_the_output(run_page, pytester):
    page = pytester.path / "page.md"
    before = "\ufeff- a\r\n\r\n  ```py\r\n  print('1\\n2')\r\n  ```\r\n  ```text\r\n  0\r\n  ```"
    page.write_bytes(before.encode())
    run_page(None).assert_outcomes(failed=1)
    assert page.read_bytes() == before.encode()
    run_page(None, "page.md", "--update-examples").assert_outcomes(passed=1)
    assert page.read_bytes() == before.replace("  0\r\n", "  1\r\n  2\r\n").encode()


@pytest.mark.parametrize(
    ("shown", "printed", "same"),
    [
        ("a ... c", "a b c  \n", True),
        ("a\n...\nc", "a\nc", True),
        ("a\n  ...\nc", "a\nb\nb\nc", True),
        ("a\n...", "a\nb", True),
        ("a...a", "a", False),
        ("a\n...\nc", "a\nc\nd", False),
        ("", "a", False),
    ],
)
def test_wildcards(shown, printed, same):
    assert matches(shown, printed) is same


@pytest.mark.parametrize(
    "code",
    [
        "asc.add(dst: Tensor, count: int = 1) -> None\nasc.add(dst: Tensor)\n",
        "def add(\n    dst: Tensor,\n    *, count: int,\n) -> None\n",
        "class Device(part: str = 'a')\n",
        "    return x\n",
    ],
)
def test_signatures_are_excerpts(code):
    assert syntax_error(code) is None


def test_a_session_is_checked_as_doctest_checks_it(run_page):
    page = "'''python\nx = 2\n'''\n\n'''pycon {.continue}\n>>> x + 1\n3\n'''\n\n"
    result = run_page(page + "'''python\n>>> 1 + 1\n3\n'''\n")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(['File "page.md", line 11*', "Got:", "    2"])


def test_an_updated_output_cannot_end_its_own_fence(run_page, pytester):
    run_page("'''python\nprint('`' * 3)\n'''\n\n'''text\nold\n'''\n", "--update-examples")
    assert (pytester.path / "page.md").read_text().endswith("````text\n```\n````\n")
    run_page(None).assert_outcomes(passed=1)


def test_what_a_child_process_prints_is_output_too(run_page, pytester):
    code = "import os, sys\nprint(6)\nos.system('echo 7 >&2')\n_ = sys.stdout.buffer.write(b'8')"
    page = f"'''python\n{code}\n'''\n'''text\n0\n'''\n"
    run_page(page, "--update-examples").assert_outcomes(passed=1)
    assert (pytester.path / "page.md").read_text().endswith("```text\n6\n7\n8\n```\n")


@pytest.mark.parametrize(
    ("code", "report"),
    [("pass", "*prints nothing"), ("open({!r}, 'w').write(''); print(1)", "could not update*")],
)
def test_an_update_neither_blanks_an_output_nor_overwrites_an_edit(
    run_page, pytester, code, report
):
    page = pytester.path / "page.md"
    result = run_page(f"'''py\n{code.format(str(page))}\n'''\n'''text\n7\n'''", "--update-examples")
    assert result.ret == 1
    result.stdout.fnmatch_lines([report])
    assert "7" in page.read_text() or not page.read_text()


@pytest.mark.parametrize(
    "fence",
    [
        "'''\n>>> print(1)\n2\n'''",
        "'''{doctest}\n>>> print(4)\n5\n'''",
        "'''{code-block} python\n:linenos:\nassert 0\n'''",
        "'''{code-cell} ipython3\n---\ntags: [a]\n---\nassert 0\n'''",
        "'''{testcode}\nprint(1)\n'''\n\nIt prints:\n\n'''{testoutput}\n2\n'''",
        "~~~{note}\n'''python\nassert 0\n'''\n~~~",
        "'''rust {.run}\nfn main() {}\n'''",
    ],
)
def test_no_kind_of_example_is_passed_over(run_page, fence):
    result = run_page(fence)
    result.assert_outcomes(failed=1)
    assert "SyntaxError" not in result.stdout.str()


def test_an_example_that_cannot_be_run_is_named(run_page):
    page = ":::{code-block} python\n1\n:::\n\n'''{eval-rst}\n.. doctest::\n\n   >>> 1\n'''\n"
    run_page(page).assert_outcomes(skipped=2)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("import asyncio\nprint(await asyncio.sleep(0, x))", "2"),
        ("x + 1", "3"),
        ("def f(a: Unknown): ...\nprint(x)", "2"),
        ("%reset_selective -f unused\n!echo {x}", "2"),
    ],
)
def test_what_a_notebook_would_run(run_page, cell, shown):
    first = "'''{code-cell}\nfrom __future__ import annotations\nx = 2\n'''\n"
    page = f"{first}'''{{code-cell}}\n{cell}\n'''\n'''text\n{shown}\n'''\n"
    run_page(page).assert_outcomes(passed=2)


def test_another_language_runs_through_its_command(run_page):
    page = """\
        '''cpp {title="a b.cpp" flags="-H"}
        int main() {}
        '''

        '''text
        a b.cpp:int main() {}
        '''

        '''c++ {.fails}
        void f();
        '''

        '''cpp {.excerpt}
        void f();
        '''

        '''cpp
        void f();
        '''
        """
    result = run_page(page, "-o", "doc_examples_commands=cpp = grep {flags} main {file}")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["page.md:17: exit status 1 (line 1 of example.cpp is line 18*"])
    assert run_page(None, "-o", "doc_examples_commands=cpp").ret == pytest.ExitCode.USAGE_ERROR
