"""The enumerations that tensors and queues need, a core's numbers, and the system's workspace."""

from typing import Any

from ascendkit.cpp.contexts import running_context
from ascendkit.isa.enums import HardEvent, PipeID, TPosition
from ascendkit.isa.scalar import system
from ascendkit.isa.signatures import cpp, cpp_enum, cpp_headers, cpp_text

_SYSTEM: dict[str, Any] = {"header": "system"}
_EVENT_IDS = ", ".join(f"EVENT_ID{number}" for number in range(8))

cpp_headers(
    *("cpu_debug_launch.h", "kernel_tensor.h", "kernel_tpipe.h", "kernel_common.h"),
    *("kernel_type.h", "kernel_utils.h", "kernel_basic_intf.h", "kernel_operator_intf.h"),
    *("kernel_vec_intf.h", "kernel_cube_intf.h", "kernel_log.h", "kernel_macros.h"),
    *("basic_api/kernel_basic_intf.h", "basic_api/kernel_vec_intf.h"),
    *("basic_api/kernel_cube_intf.h", "basic_api/kernel_tensor.h", "basic_api/kernel_tpipe.h"),
    *("utils/debug/asc_printf.h", "utils/debug/asc_assert.h", "utils/std/algorithm.h"),
    *("utils/std/tuple.h", "utils/std/type_traits.h", "utils/std/utility.h"),
    *("toolchain/slog.h", "impl/dav_c220/kernel_operator_reg_others_impl.h"),
)
# The vendor also has a header for each part of the basic API.
_PARTS = """atomic block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe
    limits list_tensor mm proposal scalar set_atomic sys_var utils vec_bilinearinterpolation
    vec_binary vec_binary_scalar vec_brcb vec_cmpsel vec_createvecindex vec_duplicate vec_gather
    vec_gather_mask vec_mulcast vec_reduce vec_scatter vec_ternary_scalar vec_transpose vec_unary
    vec_vconv"""
for _folder in ("", "basic_api/"):
    cpp_headers(*(f"{_folder}kernel_operator_{part}_intf.h" for part in _PARTS.split()))
cpp_enum(TPosition, "enum class TPosition : uint8_t", rename={"VECCALC": "VECCALC|LCM"})
cpp_enum(HardEvent, "enum class HardEvent : uint8_t")
cpp_enum(PipeID, "enum pipe_t", namespace="")
cpp_text(f"enum event_t {{ {_EVENT_IDS} }};", namespace="", **_SYSTEM)

cpp(system.get_block_idx, "[[constant]] int64_t GetBlockIdx();", **_SYSTEM)
cpp(system.get_block_num, "[[constant]] int64_t GetBlockNum();", **_SYSTEM)
cpp(system.get_sub_block_idx, "[[constant]] int64_t GetSubBlockIdx();", **_SYSTEM)
cpp(system.get_sub_block_num, "[[constant]] int64_t GetSubBlockNum();", **_SYSTEM)
cpp(
    system.get_task_ratio,
    "[[constant]] int64_t GetTaskRatio(); [[constant]] int64_t GetTaskRation();",
    **_SYSTEM,
)


def _own_workspace() -> Any:
    return running_context().session.system_workspace()


cpp(_own_workspace, "[[constant]] uint8_t* OwnWorkspace();", namespace="ascendkit", **_SYSTEM)
