from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from math import inf
from multiprocessing import get_context

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.device import RunDevice
from ascendkit.tiling import tune
from examples.add.add import add
from tests.support import gm, ub

X = np.ones(1 << 14, np.float32)
LENGTHS = [256, 4096, 1 << 20, 1024]


def add_in_tiles(tile_length):
    add(X, X, cores=1, tile_length=tile_length)


def time_of(tile_length, part="910B3"):
    with ascendkit.Device(part) as device:
        add_in_tiles(tile_length)
    return device.launches[0].time_us


@asc.jit
def copy(x: asc.GlobalAddress, z: asc.GlobalAddress, waits: asc.ConstExpr[bool]):
    tile = ub(asc.float32, 0, 64)
    asc.data_copy(tile, gm(x), 64)
    if waits:
        asc.set_flag(asc.HardEvent.MTE2_MTE3)
        asc.wait_flag(asc.HardEvent.MTE2_MTE3)
    asc.data_copy(gm(z), tile, 64)


@asc.jit
def branches(x: asc.GlobalAddress):
    if gm(x).get_value(0) > 0:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def test_candidates_are_ranked_by_the_times_of_ordinary_runs():
    ranking = tune(add_in_tiles, iter(LENGTHS))
    expected = sorted((time_of(length), length) for length in (256, 1024, 4096))
    assert [(trial.time_us, trial.candidate) for trial in ranking.trials[:3]] == expected
    assert ranking.best == expected[0][1]
    too_long = ranking.trials[3]
    assert (too_long.candidate, too_long.time_us) == (1 << 20, inf)
    assert "bytes" in too_long.rejection


def test_the_table_has_a_line_for_each_candidate():
    heading, first, *_, last = str(tune(add_in_tiles, LENGTHS)).splitlines()
    assert heading == "Modelled time on 910B3:"
    assert first.split()[1:] == ["us", "1.00x", "4096"]
    assert last.split()[:2] == ["rejected", "1048576:"]


def test_launches_add_up_and_ties_keep_their_order():
    ranking = tune(lambda name: [add_in_tiles(4096) for _ in name], ["ab", "z", "a"])
    assert [trial.candidate for trial in ranking.trials] == ["z", "a", "ab"]
    assert ranking.trials[2].time_us == 2 * time_of(4096)


def test_the_part_is_the_current_devices_unless_it_is_given():
    with ascendkit.Device("950PR") as device:
        assert tune(add_in_tiles, [1024]).trials[0].time_us == time_of(1024, "950PR")
        assert tune(add_in_tiles, [1024], "910B1").trials[0].time_us == time_of(1024, "910B1")
    assert device.launches == []


def test_trials_stay_out_of_an_enclosing_runs_report():
    listener = RunDevice()
    with listener.everywhere():
        tune(add_in_tiles, [4096])
    assert listener.launches == []


@pytest.mark.parametrize(
    "make",
    [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_executors_give_the_same_ranking(make):
    run = partial(add, X, X)
    with make(2) as executor:
        ranking = tune(partial(_with_tile_length, run), LENGTHS, "950PR", executor=executor)
    assert ranking == tune(partial(_with_tile_length, run), LENGTHS, "950PR")


def _with_tile_length(run, tile_length):
    run(cores=1, tile_length=tile_length)


@pytest.mark.parametrize("check", ["error", "warn"])
def test_a_race_cannot_win(check):
    def run(waits):
        copy[1](X, np.empty_like(X), waits)

    assert tune(run, [True, False], check="off").best is False
    ranking = tune(run, [True, False], check=check)
    assert ranking.best is True
    assert ranking.trials[1].rejection.startswith("race: ")


@pytest.mark.parametrize("check", ["error", "off"])
def test_a_kernel_that_needs_values_is_rejected_until_it_gets_them(check):
    with pytest.raises(ValueError, match=r"(?s)every candidate was rejected.*timing-only"):
        _ = tune(lambda _: branches[1](X), [0], check=check).best
    assert tune(lambda _: branches[1](X), [0], check=check, timing_only=False).best == 0


def test_a_bug_in_run_ends_the_search_and_names_the_candidate():
    with ThreadPoolExecutor(1) as executor, pytest.raises(ZeroDivisionError) as caught:
        tune(lambda n: add_in_tiles(4096 // n), [1, 0, 2], executor=executor)
    assert caught.value.__notes__ == ["while tune was trying 0"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((add_in_tiles, []), ValueError, "no candidates"),
        (([1024], add_in_tiles), TypeError, "run must be a function"),
        ((add_in_tiles, [1024], "911"), ValueError, "unknown part"),
        ((print, [1024]), RuntimeError, "launched no kernel"),
    ],
)
def test_misuse_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        tune(*arguments)


def test_the_bar_is_shown_on_request_and_not_in_a_pipe(capsys):
    tune(add_in_tiles, [4096, 2048])
    assert capsys.readouterr() == ("", "")
    tune(add_in_tiles, [4096, 2048], progress=True)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "2/2" in shown.err
