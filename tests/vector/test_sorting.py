import heapq

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.vector import rules, sorting
from tests.support import BOTH_ARCHITECTURES, breaks, codes
from tests.vector.harness import F16, F32, Blank, codes_of, random, report_of, result

INDICES = np.arange(128, dtype=np.uint32)
ROOM = np.zeros(1024, F32)


def records(scores, indices):
    words = np.stack((scores.view(f"u{scores.itemsize}"), indices), axis=-1)
    return words.astype(np.uint32).ravel().view(scores.dtype)


def indices_in(stored):
    return stored.view(np.uint32)[1::2]


def lists_of(x, *starts):
    return asc.MrgSortSrcList(x.dtype, *(x[asc.get_sort_offset(at, x.dtype) :] for at in starts))


@pytest.mark.parametrize("dtype", [F16, F32])
@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_runs_of_32_then_a_merge_are_a_stable_sort(dtype, part):
    scores = random(128, dtype).round()
    room = Blank(1024 // scores.itemsize, dtype, result=True)

    def body(z, runs, x, indices):
        asc.sort32(runs, x, indices, 4)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.mrg_sort(z, lists_of(runs, 0, 32, 64, 96), asc.MrgSort4Info([32] * 4))

    order = sorted(range(128), key=lambda at: -scores[at])
    stored = result(body, room, room, scores, INDICES, part=part)
    assert stored.tobytes() == records(scores[order], INDICES[order]).tobytes()


@pytest.mark.parametrize("seed", range(6))
def test_a_merge_takes_the_best_head_even_of_unsorted_lists_until_one_is_empty(seed):
    rng = np.random.default_rng(seed)
    scores, lengths = random(48, seed=seed), rng.integers(1, 17, 3).tolist()
    lists = [range(16 * at, 16 * at + length) for at, length in enumerate(lengths)]
    order = list(heapq.merge(*lists, key=lambda at: -scores[at]))
    order = order[: min(order.index(each[-1]) for each in lists) + 1]
    taken = [0] * 4

    def body(z, x):
        asc.mrg_sort(z, lists_of(x, 0, 16, 32), [*lengths, 0], taken, 7, 1, True)
        assert list(asc.get_mrg_sort_result()) == taken

    stored = result(body, ROOM, records(scores, INDICES[:48]))
    assert_array_equal(indices_in(stored)[: len(order) + 1], [*order, 0])
    assert list(map(int, taken)) == [*(len(set(each) & set(order)) for each in lists), 0]


def test_each_repeat_of_a_merge_moves_on_by_all_four_lists():
    scores = -np.sort(random(32).reshape(8, 4))

    def body(z, x):
        asc.mrg_sort(z, lists_of(x, 0, 4, 8, 12), asc.MrgSort4Info([4] * 4, repeat_times=2))

    stored = result(body, ROOM, records(scores.ravel(), INDICES[:32]))
    assert_array_equal(stored[:64:2].reshape(2, 16), -np.sort(-scores.reshape(2, 16)))


def test_an_unwritten_score_spoils_its_run():
    def body(z, x, indices):
        asc.duplicate(x, 1.0, 31)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.sort32(z, x, indices, 1)

    assert codes_of(body, ROOM, Blank(32), INDICES) == ["uninitialized-read"]


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_the_proposal_instructions_name_their_successor(part):
    report = report_of(lambda z, x: asc.rp_sort16(z, x, 1), part=part)
    assert codes(report) == ["unsupported"]
    assert "asc.sort32" in report.findings[0].fix


def merge(*fields, starts=(0, 8, 16, 24)):
    info = asc.MrgSort4Info(*fields)
    return report_of(lambda z, x: asc.mrg_sort(z, lists_of(x, *starts), info))


@breaks(sorting.LIST_LENGTH)
def test_a_list_that_is_too_long():
    return merge([4096, 1, 1, 1])


@breaks(sorting.VALID_LISTS)
def test_a_single_list():
    return merge([8] * 4, False, 1)


@breaks(sorting.REPEATED_MERGE)
def test_repeats_over_lists_with_gaps():
    return merge([8] * 4, False, 15, 2, starts=(0, 16, 32, 48))


@breaks(rules.APART)
def test_a_merge_in_place():
    return report_of(lambda x: asc.mrg_sort(x, lists_of(x, 0, 8), asc.MrgSort4Info([8] * 4, 0, 3)))
