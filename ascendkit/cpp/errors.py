"""What can go wrong outside a launch."""


class BuildError(RuntimeError):
    """A C++ source could not be built. The message is fit to show as it is."""


class DeclarationError(ValueError):
    """One of our own C++ declarations is malformed."""


class ChannelError(Exception):
    """The child process has ended, or has sent what no runtime of ours would."""
