"""The error that a subcommand raises for bad usage."""


class UsageError(Exception):
    """Its message is shown as it is, and the command exits with 2."""
