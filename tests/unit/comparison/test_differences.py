"""The outcome of a score difference, and the rows that an inconclusive one requires."""

import pytest

from foldwise.comparison.differences import Criterion, Outcome, PairedComparison, ScoreDifference

CRITERION = Criterion("score", "score", margin=0.01)


def make_difference(value, half_width, leader="a", trailer="b", criterion=CRITERION):
    return ScoreDifference(leader, trailer, criterion, value, half_width)


@pytest.mark.parametrize(
    ("value", "half_width", "expected"),
    [
        (0.05, 0.02, Outcome.BETTER),
        (0.02, 0.04, Outcome.INCONCLUSIVE),
        (0.002, 0.004, Outcome.EQUIVALENT),
        (0.005, 0.001, Outcome.EQUIVALENT),
    ],
)
def test_outcome_follows_from_interval_and_margin(value, half_width, expected):
    assert make_difference(value, half_width).outcome is expected


def test_difference_within_seed_tolerance_is_not_significant():
    criterion = Criterion("score", "score", margin=0.01, seed_tolerance=0.06)
    assert not make_difference(0.05, 0.02, criterion=criterion).is_significant


def test_first_criterion_decides_the_winner():
    pair = PairedComparison([make_difference(0.05, 0.02), make_difference(0.5, 0.02, leader="b", trailer="a")])
    assert pair.winner == "a"


def test_equivalence_requires_every_criterion():
    pair = PairedComparison([make_difference(0.002, 0.004), make_difference(0.002, 0.04)])
    assert pair.outcome is Outcome.INCONCLUSIVE


def test_required_rows_make_the_outcome_conclusive():
    pair = PairedComparison([make_difference(0.02, 0.04)])
    assert pair.outcome is Outcome.INCONCLUSIVE
    assert pair.estimate_required_rows(1234) == 5000
