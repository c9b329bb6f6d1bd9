"""Which pipelines count as stopped, and when the rounds take place."""

import pytest

from foldwise.racing.state import Elimination, HalfRace, Race, list_rounds


def make_half(**fit_counts):
    return HalfRace(
        eliminations={
            name: Elimination(fit_count=fit_count, leader="best", metric_title="log loss")
            for name, fit_count in fit_counts.items()
        }
    )


def test_pipeline_stops_when_the_second_half_eliminates_it():
    race = Race([make_half(a=1, b=1, c=4), make_half(a=3, c=2, d=1)])
    assert {name: elimination.fit_count for name, elimination in race.stopped.items()} == {"a": 3, "c": 4}
    assert race.shared_fit_count == 3


@pytest.mark.parametrize("halves", [[], [make_half(a=1), make_half(b=1)]])
def test_race_without_agreement_stops_nothing(halves):
    assert Race(halves).stopped == {}
    assert Race(halves).shared_fit_count is None


@pytest.mark.parametrize(
    ("fold_count", "expected"), [(2, [1]), (3, [1, 2]), (5, [1, 2, 3, 4]), (10, [2, 4, 6, 8]), (100, [20, 40, 60, 80])]
)
def test_rounds_precede_the_last_fold(fold_count, expected):
    assert list_rounds(fold_count) == expected


def test_eliminations_by_a_failed_leader_are_revoked_with_those_that_depend_on_them():
    leaders = {"early": (1, "late"), "late": (2, "failed"), "other": (1, "best"), "once": (1, "failed")}
    eliminations = {
        name: Elimination(fit_count=fit_count, leader=leader, metric_title="log loss")
        for name, (fit_count, leader) in leaders.items()
    }
    half = HalfRace(eliminations=eliminations).revoke_eliminations(lambda name: name == "failed")
    race = Race([half, make_half(early=1, late=1, other=1)])
    assert list(race.stopped) == ["other"]
    assert race.resumed_names == {"early", "late"}
