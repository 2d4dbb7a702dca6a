import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.isa.memory.operands import IN_BOUNDS
from ascendkit.library.matmul import rules
from tests.matmul.harness import VECIN, integers, multiply, tiling_of
from tests.support import BOTH_ARCHITECTURES, breaks, codes, line_of, ub

adv = asc.adv
BATCHED = {"layout": asc.LayoutMode.NORMAL}
INTEGERS = {"a": {"dtype": asc.int8}, "b": {"dtype": asc.int8}, "c": {"dtype": asc.int32}}


def attempt(body, fields=None, types=(np.float16, np.float32), **settings):
    a, c = integers((64, 64), types[0]), np.zeros((64, 64), types[1])
    return multiply(body, a, a, c, tiling_of(64, 64, 64, **(fields or {})), **settings)


def whole(kernel):
    kernel.ready().iterate_all(kernel.c)


def each(*bodies):
    return pytest.mark.parametrize("body", bodies)


@breaks(rules.TYPES)
@each(
    lambda k: k.declare(b={"dtype": asc.float32}),
    lambda k: k.declare(c={"dtype": asc.int32}),
    lambda k: k.register(bias={"dtype": asc.int32}).set_bias(k.extra),
)
def test_types(body):
    return attempt(body)


@breaks(rules.POSITIONS)
@pytest.mark.parametrize(
    ("body", "settings"),
    [
        (lambda k: k.declare(a={"position": asc.TPosition.A2}), {}),
        (lambda k: k.ready().iterate_all(ub(asc.float32, 0, 4096)), {"mode": "cube"}),
        (lambda k: k.ready().set_tensor_a(asc.LocalTensor(asc.half, asc.TPosition.A1, 0, 16)), {}),
        (whole, {"kernel_type": asc.runtime.config.KernelType.AIV_ONLY}),
    ],
)
def test_positions(body, settings):
    return attempt(body, **settings)


@breaks(rules.AS_DECLARED)
@each(
    lambda k: k.register().set_tensor_a(k.a, True),
    lambda k: k.register().set_tensor_b(k.c),
    lambda k: k.register().set_quant_vector(k.c),
    lambda k: k.ready().iterate_all(k.a),
)
def test_tensors_unlike_their_declaration(body):
    return attempt(body)


def without_tiling(kernel):
    kernel.tiling = None
    kernel.ready()


@breaks(rules.REGISTERED)
@each(lambda k: k.declare().set_tensor_a(k.a), without_tiling)
def test_unregistered(body):
    return attempt(body)


@breaks(rules.ONE_REGISTRATION)
@each(
    lambda k: (k.register(), k.register()),
    lambda k: k.block == 0 and k.register(),
    lambda k: adv.register_matmul(k.pipe, k.workspace, *(k.declare() for _ in range(5))),
)
def test_registration(body):
    return attempt(body, mode="two")


@breaks(rules.VALID_TILING)
@pytest.mark.parametrize(
    "fields", [{"base_m": 24}, {"base_k": 8}, {"single_core_n": 0}, {"k_a": 0}, {"step_k_b": 3}]
)
def test_tiling(fields):
    return attempt(lambda k: k.register(adv.get_mdl_config()), fields)


@breaks(rules.TILING_FITS)
@pytest.mark.parametrize(
    "fields", [{"base_m": 256, "base_n": 256}, {"base_k": 2048}, {"depth_a1": 300}]
)
def test_tiling_too_large(fields):
    report = attempt(whole, fields)
    assert "are needed and" in report.findings[0].message
    return report


@breaks(rules.OPERANDS_SET)
@each(
    lambda k: k.register().iterate_all(k.c),
    lambda k: ((matmul := k.ready()).set_tail(0), matmul.iterate_all(k.c)),
)
def test_nothing_to_multiply(body):
    return attempt(body)


@breaks(rules.ENABLED)
@each(
    lambda k: k.register().set_bias(k.extra),
    lambda k: k.register(adv.MatmulConfig(enable_set_tail=False)).set_tail(16),
    lambda k: k.ready().iterate_all(k.c, fake_msg=True),
    lambda k: k.ready(adv.MatmulConfig(iterate_mode=asc.IterateMode(1))).iterate_all(k.c),
)
def test_feature_left_out(body):
    return attempt(body)


@breaks(rules.QUANTISED)
def test_no_scale():
    return attempt(whole, types=(np.int8, np.float16))


@breaks(rules.ATOMIC_MODE)
@each(
    lambda k: k.ready().iterate_all(k.c, 4),
    lambda k: k.ready().iterate_all(ub(asc.float32, 0, 4096), 1),
)
def test_atomic_mode(body):
    return attempt(body)


def taken_twice(kernel):
    matmul = kernel.ready()
    for _ in matmul.iterate():
        matmul.get_tensor_c(kernel.c)
        matmul.get_tensor_c(kernel.c)


@breaks(rules.TILE_READY)
@each(lambda k: k.ready().get_tensor_c(k.c), taken_twice)
def test_no_tile(body):
    return attempt(body)


@breaks(rules.AWAITED)
def test_wait_for_nothing():
    return attempt(lambda k: k.ready().wait_iterate_all())


@breaks(rules.LONG_ROWS)
def test_long_rows():
    return attempt(whole, {"single_core_m": 1, "k_a": 70_000})


@breaks(rules.PARTIAL_SUM)
def test_partial_sum_of_nothing():
    return attempt(lambda k: list(k.ready().iterate(True)))


@breaks(rules.WORKSPACE)
@each(
    lambda k: k.ready(c={"position": VECIN}).iterate_all(ub(asc.float32, 0, 4096)),
    lambda k: k.ready().iterate(sync=False),
    lambda k: ((matmul := k.ready()).set_workspace(k.extra), matmul.iterate(sync=False)),
)
def test_small_workspace(body):
    return attempt(body, workspace=4096)


@breaks(rules.ENDED)
def test_second_object_before_end():
    def body(kernel):
        for matmul in (kernel.ready(), kernel.ready()):
            matmul.iterate_all(kernel.c, 1)

    return attempt(body, mode="cube")


@breaks(rules.BATCHES)
@each(
    lambda k: k.ready().iterate_batch(k.c, 1, 1, False),
    lambda k: k.ready(a=BATCHED, b=BATCHED).iterate_batch(k.c, 2, 3, False),
    lambda k: k.ready(adv.get_mdl_config(), a=BATCHED, b=BATCHED).iterate_batch(k.c, 1, 1, False),
)
def test_batches(body):
    return attempt(body)


@breaks(IN_BOUNDS)
def test_a_forgotten_tail_is_named_at_the_call():
    report = attempt(whole, {"single_core_m": 80})
    (finding,) = report.findings[:1]
    assert finding.message.startswith("adv.Matmul.iterate_all: A needs 10240 bytes from byte 0")
    assert finding.line == line_of(whole, "iterate_all")
    return report


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (lambda k: k.declare(adv.MatmulConfig(is_co1_shared=True)), "is_co1_shared"),
        (lambda k: k.ready().get_offset_c(), "get_offset_c"),
    ],
)
def test_what_is_not_modelled_is_named(body, name):
    (finding,) = attempt(body).errors
    assert finding.code == "unsupported"
    assert name in finding.message


def test_a_switch_that_changes_only_time_is_a_warning():
    config = adv.get_mdl_config(do_mte2_preload=1)
    report = attempt(lambda k: k.ready(config).iterate_all(k.c), {"step_k_a": 2})
    assert (codes(report), report.errors, report.completed) == (["unsupported"], [], True)


def test_compile_time_shapes_fill_in_the_tiling_s():
    config = adv.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, adv.MatmulShapeParams(basic_m=16))
    counts = []
    assert not attempt(lambda k: counts.extend(k.ready(config).iterate()), {"base_m": 0}).findings
    assert counts == list(range(8))


@breaks(rules.AS_CONFIGURED)
@pytest.mark.parametrize("config", [adv.get_normal_config(), adv.get_basic_config(16, 32, 32)])
def test_a_config_that_contradicts_the_tiling(config):
    return attempt(lambda k: k.register(config), {"iterate_order": 1})


@breaks(rules.FILLED_IN)
@pytest.mark.parametrize(
    "fields", [{"depth_a1": 0}, {"step_n": 0}, {"step_k_b": 0}, {"base_m": 256, "base_k": 128}]
)
def test_a_field_left_at_zero_warns_and_runs(fields):
    report = attempt(lambda k: k.ready(adv.get_mdl_config()).iterate_all(k.c), fields)
    assert (report.errors, report.completed) == ([], True)
    return report


@breaks(rules.MDL_DEPTH)
def test_three_panels():
    return attempt(lambda k: k.register(adv.get_mdl_config()), {"depth_a1": 3})


@breaks(rules.MDL_STEPS)
@pytest.mark.parametrize(
    "fields",
    [{"step_m": 2}, {"single_core_k": 192, "step_k_a": 2, "step_k_b": 3, "depth_b1": 3}],
)
def test_steps_that_mdl_cannot_take(fields):
    return attempt(lambda k: k.register(adv.get_mdl_config()), fields)


def test_special_mdl_takes_two_steps_along_n():
    config = adv.get_special_mdl_config()
    assert not attempt(lambda k: k.ready(config).iterate_all(k.c), {"step_n": 2}).findings


@breaks(rules.FORMATS)
def test_rows_in_l1():
    return attempt(lambda k: k.declare(a={"position": asc.TPosition.A1}))


@breaks(rules.SUPPORTED_MODE)
@each(
    lambda k: k.declare(adv.MatmulConfig(is_enable_channel_split=True)),
    lambda k: k.declare(adv.MatmulConfig(is_partial_output=True)),
    lambda k: k.declare(adv.MatmulConfig(enable_relu=True)),
    lambda k: k.ready(a=BATCHED, b=BATCHED).iterate_all(k.c),
    lambda k: list(k.ready(adv.MatmulConfig(enable_mix_dual_master=True)).iterate()),
)
def test_a_mode_without_its_conditions(body):
    return attempt(body)


@breaks(rules.SET_AGAIN)
@each(
    lambda k: ((matmul := k.ready()).iterate_all(k.c), matmul.iterate_all(k.c, 1)),
    lambda k: ((matmul := k.ready()).iterate_all(k.c), list(matmul.iterate())),
)
def test_a_second_product_from_the_same_operands(body):
    report = attempt(body)
    assert not report.errors
    return report


@breaks(rules.PITCH_IN_UB)
def test_a_narrow_share_in_ub():
    return attempt(lambda k: k.ready().iterate_all(ub(asc.float32, 0, 4096)), {"single_core_n": 32})


@breaks(rules.ON_THE_CUBE)
def test_a_vector_core_registers_a_cube_only_object():
    return attempt(whole, matmul_cube_only=True)


@breaks(rules.DOCUMENTED_USE)
@each(
    lambda k: k.register().set_hf32(True),
    lambda k: k.register().set_hf32(False, 2),
    lambda k: k.declare(adv.get_ib_share_norm_config()),
    lambda k: k.declare(adv.MatmulConfig(is_bias_batch=False)),
    lambda k: k.declare(adv.MatmulConfig(do_special_mdl=True, do_multi_data_load=True)),
    lambda k: k.declare(bias={"position": asc.TPosition.TSCM}),
    lambda k: k.ready(a=BATCHED, b=BATCHED, c=BATCHED).iterate_batch(k.c, 1, 1, True),
    lambda k: k.declare(adv.get_basic_config(32, 32, 32), **INTEGERS),
    lambda k: k.register(adv.get_mdl_config(do_mte2_preload=2)),
    lambda k: (
        (matmul := k.ready(adv.get_basic_config(32, 32, 32))).set_tail(40),
        matmul.iterate_all(k.c),
    ),
    lambda k: (
        (matmul := k.ready(adv.get_basic_config(32, 32, 32))).set_tail(tail_k=40),
        matmul.iterate_all(k.c),
    ),
    lambda k: k.ready(adv.get_special_mdl_config()).iterate_all(k.c, en_sequential_write=True),
    lambda k: k.ready(
        adv.MatmulConfig(batch_mode=asc.BatchMode.SINGLE_LARGE_THAN_L1),
        a=BATCHED,
        b=BATCHED,
        c=BATCHED,
    ).iterate_batch(k.c, 1, 1, False, matrix_stride_a=8192),
    lambda k: adv.register_matmul(
        k.pipe, k.workspace, k.declare(), k.declare(adv.MatmulConfig(is_a2b2_shared=True))
    ),
)
def test_a_use_that_the_manual_rules_out(body):
    report = attempt(body)
    assert (report.errors, report.completed) == ([], True)
    return report


@breaks(rules.DOCUMENTED_USE)
def test_only_16_bit_operands_choose_their_transposition_at_run_time():
    def body(kernel):
        kernel.register(a={"is_trans": True}).set_tensor_a(kernel.a)

    assert attempt(body).findings == []
    return attempt(body, types=(np.float32, np.float32))


@breaks(rules.BATCH_AS_TILED)
@pytest.mark.parametrize(
    ("layout", "fields", "tail"),
    [
        ("NORMAL", {"batch_num": 0}, -1),
        ("NORMAL", {"batch_num": 1}, -1),
        ("NORMAL", {}, 8),
        ("NORMAL", {"n": 32}, -1),
        ("BNGS1S2", {"a_layout_info_g": 1, "b_layout_info_g": 2}, -1),
    ],
)
def test_a_batch_unlike_its_tiling(layout, fields, tail):
    def body(kernel):
        matmul = kernel.ready(**{name: {"layout": asc.LayoutMode[layout]} for name in "abc"})
        matmul.set_tail(tail)
        matmul.iterate_batch(kernel.c, 2, 2, False)

    a, c, tiling = integers((2, 16, 16)), np.zeros((2, 16, 16), np.float32), tiling_of(16, 16, 16)
    for name, value in ({"batch_num": 2} | fields).items():
        setattr(tiling, name, value)
    return multiply(body, a, a, c, tiling)


def tiles_into_ub(kernel, packed, **types):
    matmul = kernel.ready(**types)
    for _ in matmul.iterate():
        matmul.get_tensor_c(ub(asc.float32, 0, 4096), en_sequential_write=packed)


@breaks(rules.DECLARED_PLACE)
@each(
    lambda k: tiles_into_ub(k, True),
    lambda k: k.register(a={"position": asc.TPosition.VECOUT}).set_tensor_a(k.a),
)
def test_a_tensor_in_another_memory_than_declared(body):
    return attempt(body)


@breaks(rules.TILE_BY_TILE)
def test_tiles_cannot_be_collected_in_ub():
    return attempt(lambda k: tiles_into_ub(k, False, c={"position": VECIN}))


@breaks(rules.TRANSPOSED_AGAIN)
@pytest.mark.usefixtures("ssbuf")
def test_a_direct_link_forgets_a_transposition():
    def body(kernel):
        matmul = kernel.ready(b={"is_trans": True})
        matmul.iterate_all(kernel.c)
        matmul.set_tensor_a(kernel.a)
        matmul.iterate_all(kernel.c)

    return attempt(body, mode="two", part="950PR")


@breaks(rules.PER_COLUMN_STAYS)
def test_a_scalar_after_a_vector_of_scales():
    def body(kernel):
        matmul = kernel.register(bias={"dtype": asc.float32})
        matmul.set_quant_vector(kernel.extra)
        matmul.set_quant_scalar(0)

    return attempt(body, extra=np.zeros(64, np.uint64))


@breaks(rules.SET_LAST)
@each(
    lambda k: k.ready().set_org_shape(64, 64, 64),
    lambda k: ((matmul := k.register()).set_tail(16), matmul.init(k.tiling)),
    lambda k: ((matmul := k.ready()).iterate_all(k.c), matmul.set_tensor_a(k.a), matmul.end()),
)
def test_a_message_between_the_settings_and_their_product(body):
    assert attempt(body, mode="cube").findings == []
    return attempt(body)


@breaks(rules.BIAS_AGAIN)
@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_only_a_cube_only_object_keeps_its_bias(part):
    def body(kernel):
        matmul = kernel.ready()
        matmul.set_bias(kernel.extra)
        matmul.iterate_all(kernel.c)
        matmul.set_tensor_a(kernel.a)
        matmul.iterate_all(kernel.c[256:])

    a, c, bias = np.zeros(256, np.float16), np.zeros((2, 256), np.float32), np.ones(16, np.float32)
    for mode, kept in (("cube", 1), ("one", 0)):
        report = multiply(body, a, a, c, tiling_of(16, 16, 16, is_bias=1), bias, mode, part=part)
        assert c.mean(1).tolist() == [1, kept]
        assert len(report.findings) == 1 - kept
    return report


@breaks(rules.BIAS_AGAIN)
def test_a_partial_sum_switches_the_bias_off():
    def body(kernel):
        matmul = kernel.ready()
        matmul.set_bias(kernel.extra)
        for add in (False, True):
            matmul.set_tensor_a(kernel.a)
            assert len(list(matmul.iterate(add))) == 1
        matmul.get_tensor_c(kernel.c)
        matmul.set_tensor_a(kernel.a)
        matmul.iterate_all(kernel.c[256:])

    a, c, bias = np.zeros(256, np.float16), np.zeros((2, 256), np.float32), np.ones(16, np.float32)
    report = multiply(body, a, a, c, tiling_of(16, 16, 16, is_bias=1), bias, "cube")
    assert c.mean(1).tolist() == [1, 0]
    return report


@breaks(rules.CONSTANT_SHARE)
@pytest.mark.parametrize(("fixed", "switch", "size"), [(32, True, 64), (64, False, 32)])
def test_a_constant_share_that_changes(fixed, switch, size):
    def with_tail(switch, size):
        config = adv.MatmulConfig(single_core_m=fixed, basic_m=32, enable_set_tail=switch)
        return attempt(
            lambda k: ((matmul := k.ready(config)).set_tail(size), matmul.iterate_all(k.c)),
            mode="cube",
        )

    assert with_tail(True, 16).findings == []
    return with_tail(switch, size)


@breaks(rules.DOCUMENTED_USE)
@pytest.mark.parametrize(
    ("layout", "count", "in_ub", "message"),
    [("BNGS1S2", 1, True, "this call says 1"), ("BSNGD", 2, False, "a wrong place")],
)
def test_a_batch_that_is_fetched_wrongly(layout, count, in_ub, message):
    def body(kernel):
        types = {name: {"layout": asc.LayoutMode[layout]} for name in "abc"}
        matmul = kernel.ready(adv.get_normal_config(batch_loop=True), **types)
        matmul.set_workspace(kernel.c)
        matmul.iterate_n_batch(1, 2, 2, False, sync=False)
        matmul.get_batch_tensor_c(*[ub(asc.float32, 0, 512)] * in_ub, count, count, sync=False)

    tiling = tiling_of(16, 16, 16, batch_num=2, c_layout_info_s1=16, c_layout_info_s2=16)
    for name, axes in zip("abc", ("sdbng", "sdbng", "bng"), strict=True):
        for axis in axes:
            setattr(tiling, f"{name}_layout_info_{axis}", {"b": 1, "n": 2, "g": 1}.get(axis, 16))
    a = integers((2, 16, 16))
    report = multiply(body, a, a, np.zeros(512, np.float32), tiling)
    assert [message in finding.message for finding in report.findings] == [True]
    return report


@breaks(rules.NUMBER_AS_A)
@each(lambda k: k.register().set_tensor_a(1), lambda k: k.register().set_tensor_b(1))
def test_a_number_for_a_matrix(body):
    return attempt(body)


@breaks(rules.AWAITED_IN_UB)
def test_a_whole_product_into_ub_without_waiting():
    return attempt(lambda k: k.ready().iterate_all(ub(asc.float32, 0, 4096), sync=False))


@breaks(rules.FREE_FLAG_IDS)
def test_a_flag_id_that_matmul_uses():
    def with_flag(flag_id):
        def body(kernel):
            kernel.register()
            asc.cross_core_set_flag(flag_id, 0, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(flag_id, 0, asc.PipeID.PIPE_MTE2)

        return attempt(body)

    assert with_flag(2).findings == []
    return with_flag(1)


def test_registration_takes_the_flag_that_pyasc_raises_for_it():
    def body(kernel):
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(15, 2, asc.PipeID.PIPE_MTE3)
        whole(kernel)

    assert attempt(body).findings == []


def test_a_cube_only_object_has_every_call_whatever_the_switches():
    config = adv.MatmulConfig(enable_set_tail=False, iterate_mode=asc.IterateMode(1))
    body = lambda k: ((matmul := k.ready(config)).set_tail(16), matmul.iterate_all(k.c))  # noqa: E731
    assert attempt(body, mode="cube").findings == []


@breaks(rules.BATCH_FITS)
def test_a_batch_larger_than_l1():
    return attempt(lambda k: k.ready(a=BATCHED, b=BATCHED).iterate_batch(k.c, 33, 33, False))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda k: adv.Matmul(k.a, k.b, k.c), "a must be a MatmulType"),
        (lambda k: adv.register_matmul(k.pipe, k.declare(), k.tiling), "takes a TPipe, then"),
        (lambda k: adv.register_matmul(k.pipe, k.workspace, k.declare(), 3), "its TCubeTiling"),
        (lambda k: k.register().set_tensor_a(k.workspace), "A must be a tensor"),
        (lambda k: k.ready().iterate().__enter__(), "is a loop only when"),
        (lambda k: k.ready().iterate_batch(k.c, 1), "takes tensor, batch_a, batch_b"),
    ],
)
def test_wrong_arguments_are_explained(body, message):
    with pytest.raises(TypeError, match=message):
        attempt(body)


def test_with_checks_off_a_fatal_breach_still_ends_the_launch():
    report = attempt(lambda k: k.register().iterate_all(k.c), check="off")
    assert (codes(report), report.completed) == (["constraint"], False)
    with pytest.raises(ascendkit.KernelError, match="A is not set"):
        attempt(lambda k: k.register().iterate_all(k.c), check="error")
