"""A linter for the DOC-* clauses of the Ascend C documentation design principles.

The public surface is the `doclint` command, its file formats and `doclint.pytest_plugin`.
"""

__version__ = "0.1.0"

__all__ = ["__version__"]
