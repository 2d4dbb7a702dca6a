"""The options of `asc.jit`, which a launch may also give as keywords."""

from dataclasses import dataclass, fields

from ascendkit.isa.kernel_types import KernelType

# pyasc's options that steer only its compiler.
_COMPILER_OPTIONS = frozenset(
    {
        "always_compile",
        "auto_sync_log",
        "bisheng_options",
        "capture_exceptions",
        "debug",
        "ir_multithreading",
        "opt_level",
        "print_ir_before_all",
        "run_passes",
        "strip_loc",
        "verify_sync",
    }
)


@dataclass(frozen=True)
class Options:
    """The options of `asc.jit` that change what a kernel does."""

    kernel_type: KernelType | None = None
    auto_sync: bool | None = True
    insert_sync: bool | None = None
    matmul_cube_only: bool = False


MODEL_OPTIONS = frozenset(field.name for field in fields(Options))
ALL_OPTIONS = MODEL_OPTIONS | _COMPILER_OPTIONS
RESERVED_NAMES = ALL_OPTIONS | {"core_num", "stream"}
"""What pyasc lets no parameter be called: its options, and the two between a launch's brackets."""
