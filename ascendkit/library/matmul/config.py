"""MatmulConfig: the compile-time switches of a Matmul object."""

from dataclasses import dataclass, field

from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import BatchMode, BatchOutMode, IterateMode, IterateOrder, ScheduleType
from ascendkit.isa.signatures import cpp_struct


def config_api(name: str, extension_parameters: tuple[str, ...] = ()) -> Api:
    return Api(
        name,
        "matmul/matmul_config",
        decided_by="include/adv_api/matmul/matmul_config.h",
        extension_parameters=extension_parameters,
    )


@config_api("adv.MatmulConfig", ("enable_l1_bank_conflict_optimise", "enable_relu"))
@dataclass(frozen=True)
class MatmulConfig:
    """The template that a Matmul object follows. The default is Norm.

    Norm copies one base block at a time to L1, so the Cube starts early. MDL
    (`do_multi_data_load`) copies `step_k_a` or `step_k_b` blocks at once, which suits large
    products. Shapes given here (`basic_m`, `single_core_m`, ...) must be the tiling's. A switch
    that is not modelled gives an `unsupported` finding that names it: an error if it would change
    results, a warning if it would change only the time. `en_vec_nd2nz`, `enable_ub_reuse` and
    `enable_l1_cache_ub` do nothing here.
    """

    do_norm: bool = True
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: bool = False
    do_special_basic_block: bool = False
    do_mte2_preload: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    step_m: int = 0
    step_n: int = 0
    base_mn: int = 0
    single_core_mn: int = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: bool = False
    do_special_mdl: bool = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: IterateMode = IterateMode.ITERATE_MODE_DEFAULT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    enable_l1_cache_ub: bool = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: int = 0
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: bool = False
    shared_co1_buffer_size: int = 64 * 1024
    batch_out_mode: BatchOutMode = BatchOutMode.SINGLE_BATCH
    enable_l1_bank_conflict_optimise: bool = field(default=False, kw_only=True)
    enable_relu: bool = field(default=False, kw_only=True)


UNMODELLED_RESULTS = (
    "batch_out_mode",
    "enable_static_pad_zeros",
    "has_anti_quant_offset",
    "intra_block_part_sum",
    "is_co1_shared",
)
UNMODELLED_TIME = (
    "do_mte2_preload",
    "enable_double_cache",
    "enable_l1_bank_conflict_optimise",
    "schedule_type",
)

cpp_struct(
    MatmulConfig,
    """struct MatmulConfig {
    bool doNorm, doBasicBlock, doMultiDataLoad;
    uint32_t basicM, basicN, basicK;
    bool intrinsicsCheck;
    bool isNBatch => is_n_batch;
    bool enVecND2NZ => en_vec_nd2nz;
    bool doSpecialBasicBlock;
    uint32_t doMTE2Preload => do_mte2_preload;
    uint32_t singleCoreM, singleCoreN, singleCoreK, stepM, stepN;
    uint32_t baseMN => base_mn;
    uint32_t singleCoreMN => single_core_mn;
    bool enUnitFlag = true;
    bool isPerTensor, hasAntiQuantOffset;
    bool doIBShareNorm => do_ib_share_norm;
    bool doSpecialMDL => do_special_mdl;
    bool enableInit = true;
    BatchMode batchMode;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true;
    bool enableSetBias = true, enableSetTail = true, enableQuantVector = true;
    bool enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true;
    bool enableUBReuse => enable_ub_reuse;
    bool enableL1CacheUB => enable_l1_cache_ub;
    bool intraBlockPartSum;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType;
    bool enableDoubleCache;
    bool isBiasBatch = true;
    bool enableStaticPadZeros, isPartialOutput, enableMixDualMaster;
    bool isA2B2Shared => is_a2b2_shared;
    bool isEnableChannelSplit, enableKdimReorderLoad;
    bool isCO1Shared => is_co1_shared;
    uint32_t sharedCO1BufferSize = 65536 => shared_co1_buffer_size;
    BatchOutMode bmmOutMode => batch_out_mode;
    bool enableL1BankConflictOptimise => enable_l1_bank_conflict_optimise;
    bool enableRelu;
}""",
    namespace="",
    header="matmul",
)
