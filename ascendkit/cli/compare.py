"""`ascendkit compare`."""

import argparse

from ascendkit.cli.errors import UsageError
from ascendkit.report.comparison import compare


def execute(options: argparse.Namespace) -> int:
    try:
        print(compare(options.before, options.after))
    except ValueError as error:
        raise UsageError(error) from None
    return 0
