"""The `ascendkit` command. Each subcommand's work is imported only when it runs."""

import argparse
import errno
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from ascendkit.cli.errors import UsageError
from ascendkit.cli.streams import discard_output, flush_output

USAGE_ERROR = 2
INTERRUPTED = 130
OUTPUT_CLOSED = 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ascendkit",
        description="Run, check and time Ascend kernels on a model of the AI Core.",
        epilog="Exit status: 0 when clean, 1 for error findings, 2 for bad usage.",
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run a Python script or an Ascend C program on the model",
        description="Run a script as python does, with `import asc` meaning the model. "
        "A .asc, .cpp or .cc file is built, and its main is run.",
        usage="%(prog)s [options] (FILE | -m MODULE) [args]",
        allow_abbrev=False,
    )
    _add_script_arguments(run)
    run.add_argument(
        "--check",
        choices=("error", "warn", "off"),
        default="error",
        help="raise on an error finding (the default), only report it, or do not look",
    )
    run.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="error",
        help="the least severity of a finding that fails the run (default: error)",
    )
    run.add_argument("--timing-only", action="store_true", help="skip the arithmetic")
    run.add_argument("--json", metavar="REPORT", help="write the launches' report to this file")
    run.add_argument("--sarif", metavar="FILE", help="write the findings to this file as SARIF")
    run.add_argument(
        "--profile",
        metavar="DIR",
        help="print where the modelled time goes, and write HTML, trace and CSV files to DIR",
    )
    run.add_argument(
        "--loop-limit",
        type=int,
        metavar="TRIPS",
        help="end a kernel whose loop makes more trips than this (default: 1,000,000)",
    )
    cpp = run.add_argument_group("for a C++ program")
    cpp.add_argument(
        "-D", dest="defines", action="append", metavar="NAME[=VALUE]", help="define a macro"
    )
    cpp.add_argument(
        "-I", dest="include_dirs", action="append", metavar="DIR", help="look for headers here"
    )
    cpp.add_argument(
        "--source", action="append", metavar="FILE", help="build and link this file too"
    )
    cpp.add_argument(
        "--no-auto-sync", action="store_true", help="add no flags to or from the Scalar pipe"
    )

    export = commands.add_parser(
        "export",
        help="write the Ascend C source of each kernel that a script launches",
        description="Run a script in the model, then have pyasc translate each kernel it launched.",
        usage="%(prog)s [options] (FILE | -m MODULE) [args]",
        allow_abbrev=False,
    )
    _add_script_arguments(export)
    export.add_argument(
        "--output", metavar="DIR", default="ascendc", help="where to write (default: ascendc)"
    )
    # On its own line, because Python 3.13 lays out an option with two names differently.
    export.add_argument("-o", dest="output", metavar="DIR", help="short for --output")
    export.add_argument(
        "--pyasc",
        metavar="ENV",
        help="the environment or python that has pyasc (default: $ASCENDKIT_PYASC_PYTHON)",
    )

    compare = commands.add_parser(
        "compare",
        help="set two reports side by side",
        description="Set two reports side by side.",
    )
    compare.add_argument("before", metavar="BEFORE", help="a JSON report or a profile's folder")
    compare.add_argument("after", metavar="AFTER", help="another one")

    new = commands.add_parser(
        "new",
        help="copy a sample as the start of a new operator",
        description="Copy a sample, renamed, with all its kernel code, its test and a doc page. "
        "No file is overwritten.",
    )
    new.add_argument("sample", metavar="SAMPLE", help="such as add or gemm")
    new.add_argument("folder", metavar="DIR", help="where to put the copy")
    new.add_argument("--name", help="the operator's name (default: that of DIR)")
    new.add_argument(
        "--language",
        choices=("python", "cpp"),
        help="the kernel's language (default: python, if the sample has it)",
    )

    commands.add_parser("devices", help="list the parts that can be modelled")
    return parser


def _add_script_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", nargs=argparse.REMAINDER, help="the file and its arguments")
    parser.add_argument(
        "-m", dest="module", nargs=argparse.REMAINDER, help="a module and its arguments"
    )
    parser.add_argument(
        "--device",
        metavar="PART",
        help="the part to model (default: the one that the script names, or 910B3)",
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    options = parser.parse_args(argv)
    if options.command is None and not options.version:
        parser.error("a command is required")
    # Names need not fit the locale's encoding. Under `run`, standard output is the script's.
    if options.command != "run" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _execute(options)
        flush_output()
    except BrokenPipeError:  # As under `| head`.
        discard_output()
        return OUTPUT_CLOSED
    except OSError as error:
        if error.filename is None:
            discard_output()
        what = error.filename or "standard output"
        print(f"ascendkit: error: cannot write {what}: {error.strerror}", file=sys.stderr)
        return USAGE_ERROR
    except UsageError as error:
        print(f"ascendkit {options.command}: error: {error}", file=sys.stderr)
        return USAGE_ERROR
    except KeyboardInterrupt:
        print("ascendkit: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status


def _execute(options: argparse.Namespace) -> int:
    if sys.stdout is None and options.command != "run":
        raise OSError(errno.EBADF, "it is closed")
    if options.version:
        from importlib.metadata import version

        print(f"ascendkit {version('ascendkit-npu')}")
        return 0
    status: int = import_module(f"ascendkit.cli.{options.command}").execute(options)
    return status
