"""The algorithms that C++ can choose on 3510, for the instructions that flush subnormal numbers."""

from enum import IntEnum

from ascendkit.isa.signatures import cpp_enum, cpp_text
from ascendkit.isa.vector.cpp_forms import camel

_PLAIN = "INTRINSIC PRECISION_1ULP_FTZ_TRUE PRECISION_1ULP_FTZ_FALSE"
_ROOTS = (
    "INTRINSIC FAST_INVERSE PRECISION_1ULP_FTZ_TRUE PRECISION_0ULP_FTZ_FALSE "
    "PRECISION_1ULP_FTZ_FALSE"
)
_QUOTIENTS = (
    "INTRINSIC DIFF_COMPENSATION PRECISION_1ULP_FTZ_TRUE PRECISION_0ULP_FTZ_TRUE "
    "PRECISION_0ULP_FTZ_FALSE PRECISION_1ULP_FTZ_FALSE"
)


def _declare(name: str, members: str) -> type[IntEnum]:
    stem = camel(name)
    algorithms: type[IntEnum] = IntEnum(f"{stem}Algo", members, start=0)  # type: ignore[misc]
    cpp_enum(algorithms, f"enum class {stem}Algo")
    cpp_text(f"""
        struct {stem}Config {{ {stem}Algo algo = {stem}Algo::INTRINSIC; }};
        inline constexpr {stem}Config DEFAULT_{name.upper()}_CONFIG = {{}};
    """)
    return algorithms


ALGORITHMS = {
    **{name: _declare(name, _PLAIN) for name in ("exp", "ln", "reciprocal")},
    **{name: _declare(name, _ROOTS) for name in ("sqrt", "rsqrt")},
    "div": _declare("div", _QUOTIENTS),
}


def keeps_subnormals(algorithm: IntEnum) -> bool:
    return algorithm.name.endswith(("FTZ_FALSE", "FAST_INVERSE"))
