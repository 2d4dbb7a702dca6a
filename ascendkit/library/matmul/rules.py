"""The Matmul API's constraints."""

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.isa.declarations import Rule

MOST_OBJECTS = 4

TYPES = Rule(
    "A and B must have the same type, though E4M3 may meet E5M2. Floating-point inputs give a "
    "float32, float16, bfloat16 or 8-bit C and take a float32 or float16 bias, or on 3510 a "
    "bfloat16 one; int8 and int4 give an int32, float16 or int8 C and take an int32 bias. int4 "
    "needs 2201; 8-bit floats need 3510, and 4-bit floats also need MX scales",
    consequence="The kernel does not compile",
    fix="cast an operand first, or give the bias a MatmulType of its own; without one it has C's "
    "type",
)
FORMATS = Rule(
    "A and B must be ND or NZ, C may also be ND_ALIGN, and A a VECTOR. A matrix in L1 or L0C must "
    "be NZ. COLUMN_MAJOR needs 3510 and a matrix in GM",
    consequence="The kernel does not compile, or the result is wrong",
    fix="change the format in the MatmulType",
)
POSITIONS = Rule(
    "A, B, C and the bias must each be in GM, UB or L1, and in L1 only if declared so. A tensor in "
    "UB needs a mixed kernel without `matmul_cube_only`; a C in L0C needs that option, and 2201",
    consequence="The kernel does not compile, or the Cube core reads memory that it cannot reach",
    fix="leave out kernel_type so that it is inferred, and matmul_cube_only if a tensor is in UB",
)
AS_DECLARED = Rule(
    "A tensor must have the element type of its `MatmulType`, and may be transposed only if that "
    "has `is_trans`. Per-column scales are uint64",
    consequence="The kernel does not compile, or the result is wrong",
    fix="change the MatmulType to match",
)
REGISTERED = Rule(
    "The object must be registered with `register_matmul` and given its tiling before any other "
    "call",
    consequence="The call works on uninitialised state",
    fix="pass the tiling to register_matmul, or call init after it",
)
ONE_REGISTRATION = Rule(
    f"Every core of a mixed kernel registers all its objects, at most {MOST_OBJECTS}, in one call",
    consequence="The Cube core stays in its first call until each Vector core has taken leave, "
    "so the kernel hangs",
    fix="move register_matmul out of any branch on the core's kind or number",
)
VALID_TILING = Rule(
    "The tiling's shapes must be positive, with `base_m` and `base_n` multiples of 16 and `base_k` "
    "a multiple of 16 (32 for 8-bit inputs; 64 for 4-bit, sparse and scaled ones; 8 for float32 "
    "with only B transposed). `iterate_order` must be 0 or 1. With MDL, `depth_a1` must be at "
    "least `step_m * step_k_a`, and likewise for B",
    consequence="The result is wrong, or the core faults",
    fix="check that get_tiling returned 0",
)
FILLED_IN = Rule(
    "`depth_a1`, `depth_b1`, `step_m` and `step_n`, and with MDL `step_k_a` and `step_k_b`, must "
    "be at least 1, as must each byte of `mxTypePara` with MDL and MX scales. `db_l0a` or `db_l0b` "
    "must be 1 if L0 cannot hold two blocks",
    consequence="The model takes 1 for a 0, but the vendor's library asserts this in its debug "
    "build, and otherwise divides by 0 or overruns a buffer",
    fix="set them to 1, or let get_tiling fill the tiling",
    severity="warning",
)
MDL_DEPTH = Rule(
    "With MDL, `depth_a1` must be once or twice `step_m * step_k_a`, and likewise for B",
    consequence="The vendor's library asserts this in its debug build",
    fix="set the depth to twice that product",
    severity="warning",
)
MDL_STEPS = Rule(
    "With MDL, `step_m` must be 1 unless `step_k_a` blocks cover K, and likewise `step_n` (which "
    "may be 2 with SpecialMDL). Of the numbers of copies of A and of B along K, one must divide "
    "the other",
    consequence="The loops over A and B fall out of step, and the result is wrong",
    fix="give A and B the same step along K, and set step_m and step_n to 1",
)
AS_CONFIGURED = Rule(
    "A base block or an `iterate_order` in the config must be the tiling's",
    consequence="The model follows the config; the vendor's library takes the order from there "
    "too, but most sizes from the tiling",
    fix="make them agree, or pass @IterateOrder.UNDEF to follow the tiling's order",
    severity="warning",
)
SUPPORTED_MODE = Rule(
    "A switch, a policy or a kind of operand may be used only where the vendor's library has it",
    consequence="The kernel does not compile, or the result is wrong",
    fix="change the config, the policy or the types to suit",
)
SET_AGAIN = Rule(
    "`set_tensor_a` or `set_tensor_b` must be called between two products",
    consequence="The model starts again, but on the device the object goes on from its last tile, "
    "and computes nothing or the wrong tiles",
    fix="call set_tensor_a again, with the same tensor if need be",
    severity="warning",
)
BIAS_AGAIN = Rule(
    "In a mixed kernel a bias lasts for one product, and in any kernel only until a partial sum, "
    "so the next product needs `set_bias` or `disable_bias`",
    consequence="A later product has no bias, in the model as on the device",
    fix="call set_bias again, or disable_bias if that is what you want",
    severity="warning",
)
CONSTANT_SHARE = Rule(
    "A share that is a constant of the config can change only with `enable_set_tail`, and one that "
    "fits a base block must stay within it",
    consequence="The model follows the call. The vendor's library has compiled its loops for the "
    "constant, so it computes too much or too little",
    fix="give the config the largest share, and leave enable_set_tail on",
    severity="warning",
)
TRANSPOSED_AGAIN = Rule(
    "With ENABLE_CV_COMM_VIA_SSBUF, a transposed operand or scale must be set for each product",
    consequence="The model keeps it transposed, but on the device it keeps only its address",
    fix="set every operand again before the next product",
    severity="warning",
)
DECLARED_PLACE = Rule(
    "A, B and the bias must be in GM or in UB as their `MatmulType` says, and a result that goes "
    "to UB must be declared there",
    consequence="The model follows the tensor. The vendor's library follows the type: it reads "
    "rows at the other pitch, leaves the result in the workspace, or does not compile",
    fix="declare an operand in UB as VECOUT, and a result as VECIN",
    severity="warning",
)
TILE_BY_TILE = Rule(
    "Tiles that reach UB through the workspace must be taken with `en_sequential_write`",
    consequence="The model puts each in its place, but on the device each call overwrites the "
    "whole tensor, so the earlier tiles are lost",
    fix="use each tile before you take the next, or collect them in GM",
    severity="warning",
)
PER_COLUMN_STAYS = Rule(
    "After `set_quant_vector`, an object cannot go back to `set_quant_scalar` until `init`",
    consequence="The model takes the scalar, but the vendor's library never passes it to Fixpipe",
    fix="use a vector of equal scales, or another object",
    severity="warning",
)
SET_LAST = Rule(
    "In a mixed kernel, a product's operands, bias, tail and scales must be set after every other "
    "call that sends a message, such as `set_org_shape`, `init` or `end`",
    consequence="The model keeps them, but on the device that message wipes them out",
    fix="move this call before set_tensor_a and the other setters",
    severity="warning",
)
NUMBER_AS_A = Rule(
    "A number may stand only for an A whose format is SCALAR, which only C++ can declare",
    consequence="The model fills the matrix with it, but the vendor's library ignores a number for "
    "B, and takes one for any other A as an address",
    fix="pass a tensor that holds the number",
    severity="warning",
)
AWAITED_IN_UB = Rule(
    "A whole product into UB must have `sync=True`, unless the Cube writes to UB directly",
    consequence="The model waits all the same, but on the device the result never leaves the "
    "workspace",
    fix="send it to GM, and copy it in after the wait",
    severity="warning",
)
DOCUMENTED_USE = Rule(
    "A switch, a policy or a kind of operand should be used only as the vendor's manual allows",
    consequence="The model computes the product. The vendor's library checks this only in its "
    "debug build, if at all, and its result may be wrong",
    fix="change the config, the types or the tiling to suit",
    severity="warning",
)
FREE_FLAG_IDS = Rule(
    "A mixed kernel must leave Matmul the cross-core flag ids below twice its number of objects",
    consequence="Either wait can take the other's signal",
    fix="use ids from 8 to 10",
    severity="warning",
)
PITCH_IN_UB = Rule(
    "A result that goes to UB without `en_sequential_write` should be as wide as all of C",
    consequence="Its rows lie as far apart as those of all of C, not as those of the share",
    fix="take tiles with en_sequential_write, or give the share's width as set_org_shape's org_kc",
    severity="warning",
)
ON_THE_CUBE = Rule(
    "With `matmul_cube_only`, only a Cube core should register an object",
    consequence="On the device a Vector core returns at this call, and skips the rest of the "
    "function",
    fix="put the Matmul calls under a test of @ascend_is_aic()",
    severity="warning",
)
TILING_FITS = Rule(
    "The tiling's blocks must fit L1, L0A, L0B, L0C and the bias table",
    consequence="Buffers overlap, and the result is wrong",
    fix="use a smaller base block or depth",
    code="capacity",
)
OPERANDS_SET = Rule(
    "A and B must be set, with any scales or sparse index, and the core's share must be at least 1 "
    "in each dimension, before a product starts",
    consequence="The Cube reads from an arbitrary address",
    fix="call set_tensor_a and set_tensor_b, and skip the product on cores that have no work",
)
ENABLED = Rule(
    "A bias needs `enable_set_bias` in the config and `is_bias` in the tiling. In a mixed kernel, "
    "other calls need their `enable_*` switch and `iterate_mode`, and `fake_msg` needs IBShare",
    consequence="The call is ignored, or the kernel does not compile",
    fix="for a bias, call enable_bias(True) before get_tiling",
)
QUANTISED = Rule(
    "An int8 C, or a float16 C from int8 inputs, needs `set_quant_scalar` or `set_quant_vector` "
    "first",
    consequence="The result is scaled by whatever the register holds",
    fix="for a scale of 1, pass set_quant_scalar 0x3F800000, with bit 46 set for an int8 C",
)
ATOMIC_MODE = Rule(
    "`en_atomic` must be 0 (none), 1 (add), 2 (max) or 3 (min), and 0 for a result in UB",
    consequence="The call is refused",
    fix="to accumulate in UB, fetch the result into another tensor and use @add",
)
TILE_READY = Rule(
    "`get_tensor_c` takes each tile once, after `iterate` has produced it. After "
    "`iterate(sync=False)` it copies the tile to UB or returns its place, and only then may it "
    "go without a tensor",
    consequence="The core hangs, or gets stale data",
    fix="call get_tensor_c once in the body of `with matmul.iterate()`, or use iterate_all",
)
AWAITED = Rule(
    "Each wait needs an earlier call with `sync=False` and `wait_iterate_all` or "
    "`wait_iterate_batch` set",
    consequence="No reply comes, and the core hangs",
    fix="drop the wait after a call with `sync=True`, which has already waited",
    code="deadlock",
)
LONG_ROWS = Rule(
    "Rows of A or B that are more than 65535 elements apart need `intrinsics_check` in the config",
    consequence="The pitch overflows its field, and the result is wrong",
    fix="pass `intrinsics_limit=True` to get_normal_config or get_mdl_config",
    architectures=(ARCH_2201,),
)
PARTIAL_SUM = Rule(
    "`en_partial_sum` needs a share that is a single tile, and an earlier `iterate` of that shape",
    consequence="The sum starts from another tile's values",
    fix="for a larger share, add in GM with iterate_all(..., en_atomic=1)",
)
WORKSPACE = Rule(
    "The workspace must hold what passes through it: each Vector core has an equal part of the "
    "one given to `register_matmul`, and `iterate(sync=False)` needs `set_workspace` with room "
    "for all the core's tiles",
    consequence="Memory beyond the workspace is overwritten",
    fix="pass a larger workspace; the vendor's samples use 16 MiB",
    code="out-of-bounds",
)
ENDED = Rule(
    "`end` must be called on one object before another starts a product",
    consequence="The two objects' buffers overlap while in use",
)
BATCHES = Rule(
    "A batch needs the Norm template, the same layout other than NONE on A and B, and counts of "
    "which one divides the other. BSNGD and SBNGD need ND matrices, and 4-bit inputs are refused. "
    "`iterate_n_batch` also needs `is_n_batch`, a mixed kernel and a layout other than NORMAL",
    consequence="The kernel does not compile, or the result is wrong",
    fix="use LayoutMode.NORMAL for matrices that follow one another, or call iterate_all in a loop",
)
BATCH_AS_TILED = Rule(
    "A batch must be as its tiling describes it. It has at most `batch_num` matrices, and unless "
    "the layout is NORMAL its counts are in the ratio of the G axes. Each result has the tiling's "
    "share, which is all of C unless its rows take turns with others'",
    consequence="The model follows the call. The vendor's library follows the tiling, so it leaves "
    "matrices out or misplaces them, and with a `batch_num` of 0 it computes nothing",
    fix="call the host's set_batch_num, also after set_batch_info_for_normal, and tile one matrix",
    severity="warning",
)
BATCH_FITS = Rule(
    "All of a batch's A and B must fit L1 together, unless the layout is NORMAL and the config's "
    "`batch_mode` says that they do not",
    consequence="The vendor's library copies the whole batch to L1 at once, and overruns it",
    fix="pass fewer matrices in each call, or set batch_mode to BATCH_LARGE_THAN_L1",
    code="capacity",
)

SHARE_MIXED = Rule(
    "In a mixed kernel, IBShare needs two Vector cores for each Cube core, and applies only to an "
    "A or B in GM",
    consequence="There is nothing to share, or no second core to pair with",
    fix="leave out kernel_type, or else ib_share",
)
SHARE_TEMPLATE = Rule(
    "Sharing just one of A and B needs the template from `get_ib_share_norm_config`",
    consequence="The operand is not kept in L1 for the second core",
)
SHARE_FITS = Rule(
    "A shared operand's whole share must fit L1 beside the other buffers",
    consequence="The second core reads blocks that have been overwritten",
    fix="give each core a smaller share, or do not share this operand",
    code="capacity",
)
SHARE_SAME = Rule(
    "Both Vector cores must give a shared operand the same GM address and shape",
    consequence="One core's product silently uses the other core's data",
    fix="work out the shared operand's offset from get_block_idx() // 2",
)
SHARE_PAIRED = Rule(
    "With IBShare, both Vector cores must start the same number of products",
    consequence="The Cube core waits for the missing call, and the kernel hangs",
    fix="let the core with less work call iterate_all(..., fake_msg=True)",
)
SHARE_ALL_OBJECTS = Rule(
    "If one object shares both A and B, every object in the kernel must",
    consequence="The Cube core does not listen to the second Vector core, which hangs",
    fix="move the other product to a kernel of its own",
)
SHARE_BOTH_TO_GM = Rule(
    "With both A and B shared, the result must go to GM through `iterate_all`, unless the Cube "
    "writes to UB directly",
    consequence="The call is refused",
    fix="write C to GM and copy each Vector core's part to UB, or on 3510 define "
    "ENABLE_CV_COMM_VIA_SSBUF as true",
)
