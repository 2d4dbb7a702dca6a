"""The race detector against a brute-force one, on seeded random programs."""

import pytest

from ascendkit.check import access_logs, byte_maps
from tests.check.programs import brute_force_races, checked_races, random_program


def compare(program):
    """Remove reported accesses until none is left. Returns how many rounds had races.

    The checker leaves out a race that fixing a reported one settles, so the two sets need not be
    equal. But all that it reports must be true, and it may fall silent only when no race is left.
    """
    for rounds in range(len(program.steps)):
        reported, true = checked_races(program), brute_force_races(program)
        assert reported <= true
        if not reported:
            assert not true
            return rounds
        later = {line for _, line in reported}
        program = program._replace(steps=[s for s in program.steps if s.line not in later])
    raise AssertionError("the races never ran out")


@pytest.mark.parametrize("first_seed", range(0, 300, 100))
def test_short_programs(first_seed):
    rounds = [compare(random_program(seed)) for seed in range(first_seed, first_seed + 100)]
    assert 0 < rounds.count(0) < 70, "the programs must include racy and race-free ones"


def test_long_programs_with_history_pruned_and_indexed_early(monkeypatch):
    monkeypatch.setattr(access_logs, "_SHORT_LOG", 2)
    monkeypatch.setattr(access_logs, "_SHORT_SCAN", 1)
    monkeypatch.setattr(byte_maps, "_FEWEST_VALUES", 2)
    monkeypatch.setattr(byte_maps, "_PAGE", 64)
    rounds = [compare(random_program(seed, 300, sync_share=0.7)) for seed in range(1000, 1025)]
    assert all(rounds)
