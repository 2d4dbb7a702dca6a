"""The settings that later products follow: HF32 and the order of work."""

from typing import SupportsIndex

from ascendkit.isa.declarations import Api
from ascendkit.isa.signatures import cpp, cpp_text

_SETTINGS = "impl/basic_api/kernel_operator_mm_intf_impl.h"
_SET_HF32_MODE = Api("set_hf32_mode", "cube/hf32", decided_by=_SETTINGS)
_SET_HF32_TRANS_MODE = Api("set_hf32_trans_mode", "cube/hf32", decided_by=_SETTINGS)
_SET_LAYOUT_TRANSFORM = Api("set_mm_layout_transform", "cube/mmad", decided_by=_SETTINGS)


class Hf32:
    enabled = False
    ties_to_zero = False


@_SET_HF32_MODE
def set_hf32_mode(hf32_mode: SupportsIndex) -> None:
    """Make later float32 products round their operands to HF32, which is faster.

    HF32 keeps 11 bits of the fraction on 2201 and 10 on 3510. The result is still float32.
    """
    _SET_HF32_MODE.enter().state(Hf32).enabled = bool(hf32_mode)


@_SET_HF32_TRANS_MODE
def set_hf32_trans_mode(trans_mode: SupportsIndex) -> None:
    """Choose where a tie goes in rounding to HF32: towards zero if true, else to even."""
    _SET_HF32_TRANS_MODE.enter().state(Hf32).ties_to_zero = bool(trans_mode)


@_SET_LAYOUT_TRANSFORM
def set_mm_layout_transform(mm_layout_mode: SupportsIndex) -> None:
    """Choose whether the Cube works along N or M first. No value or modelled time depends on it."""
    _SET_LAYOUT_TRANSFORM.enter()


cpp_text("""
enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };""")
cpp(
    _SET_HF32_MODE,
    """
    void SetHF32Mode(bool hf32Mode);
    void SetHF32Mode(HF32Mode mode) => (`mode == HF32Mode::ENABLE`);
    """,
)
cpp(
    _SET_HF32_TRANS_MODE,
    """
    void SetHF32TransMode(bool hf32TransMode);
    void SetHF32TransMode(HF32TransMode mode) => (`mode == HF32TransMode::NEAREST_ZERO`);
    """,
)
cpp(
    _SET_LAYOUT_TRANSFORM,
    """
    void SetMMLayoutTransform(bool mmLayoutMode);
    void SetMMRowMajor() => (True);
    void SetMMColumnMajor() => (False);
    """,
)
