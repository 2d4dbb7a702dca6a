"""The names of pyasc that the model lacks. Calling one gives an `unsupported` finding."""

from collections.abc import Callable
from enum import EnumType
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from ascendkit.asc.near_names import closest
from ascendkit.machine.core import RUNNING_CORE


class Gap(NamedTuple):
    """A feature that is not modelled, its names below `asc`, and what to do instead."""

    feature: str
    names: str
    advice: str = ""


GAPS = (
    Gap(
        "Image preprocessing (AIPP)",
        "set_aipp_functions load_image_to_local LoadImageToLocalParams AippParams "
        "AippChannelPaddingParams AippColorSpaceConvParams AippDataTypeConvParams "
        "AippPaddingParams AippSingleLineParams AippSwapParams",
    ),
    Gap("The first form of convolution loads", "LoadData3DParamsV1", "use LoadData3DParamsV2"),
    Gap("Atomic scalar stores", "set_store_atomic_config get_store_atomic_config"),
    Gap("Tensor lists", "TensorDesc ListTensorDesc", "pass each tensor as an argument"),
    Gap("Collective communication", "get_hccl_context set_hccl_context"),
    Gap(
        "The system workspace",
        "get_sys_workspace set_sys_workspace",
        "pass a workspace array as an argument",
    ),
    Gap("Static Matmul tiling", "adv.MatmulApiStaticTiling adv.get_matmul_api_tiling"),
    Gap(
        "Profiling marks",
        "print_time_stamp metrics_prof_start metrics_prof_stop",
        "run with --profile, which gives the modelled time of each line",
    ),
    Gap(
        "Hardware status",
        "get_arch_version get_program_counter get_icache_preload_status check_local_memory_ia "
        "CheckLocalMemoryIAParam",
    ),
    Gap("Inline C++", "inline"),
    Gap(
        "The compiler's option records",
        "CodegenOptions CompileOptions LaunchOptions",
        "pass the options to asc.jit as keywords",
    ),
)
_GAP_OF = {name: gap for gap in GAPS for name in gap.names.split()}
_KNOWN_ELSEWHERE = {
    "subs": "use asc.adds with 0.0 - x",
    "divs": "use asc.muls with 1.0 / x",
    "neg": "use asc.muls with -1",
    "log": "use asc.ln",
    "sum": "use asc.reduce_sum",
    "where": "use asc.compare and asc.select",
    "program_id": "use asc.get_block_idx",
    **dict.fromkeys(("fill", "full", "zeros"), "use asc.duplicate"),
    **dict.fromkeys(("load", "store"), "use asc.data_copy"),
}
"""What people write who come from NumPy, Triton or a later Ascend C."""


def _stand_in(name: str, gap: Gap) -> type:
    """A class, so that the name also serves in annotations."""

    def refuse(*_: Any, **__: Any) -> NoReturn:
        message = f"asc.{name} is not modelled"
        core = RUNNING_CORE.get()
        if core is None:
            raise NotImplementedError(f"{message}; {gap.advice}" if gap.advice else message)
        core.site = core.front_end.running_site(core)
        core.stop("unsupported", message, fix=gap.advice)

    return type(name.rpartition(".")[2], (), {"__new__": refuse, "__doc__": "Not modelled."})


def _advice(name: str) -> str:
    """What to write in place of a name that the language lacks."""
    if name.lower() in _KNOWN_ELSEWHERE:
        return f"; {_KNOWN_ELSEWHERE[name.lower()]}"
    language = import_module("ascendkit.asc")
    names = [*language.__all__, *(f"adv.{each}" for each in language.adv.__all__), *_GAP_OF]
    for owner, value in vars(language).items():
        if isinstance(value, EnumType) and name in value.__members__:
            return f"; did you mean asc.{owner}.{name}?"
    guess = closest(name, [*names, "runtime.config.KernelType", "runtime.config.set_platform"])
    return f"; did you mean asc.{guess}?" if guess else ""


def stand_ins(prefix: str = "") -> Callable[[str], type]:
    """The `__getattr__` of the module whose names start with `prefix` below `asc`."""

    def look_up(name: str) -> type:
        if gap := _GAP_OF.get(prefix + name):
            return _stand_in(prefix + name, gap)
        advice = "" if name.startswith("_") else _advice(name)
        raise AttributeError(f"the language has no asc.{prefix}{name}{advice}", name=name)

    return look_up
