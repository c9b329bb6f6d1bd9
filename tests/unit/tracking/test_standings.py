import pytest

from foldwise.comparison.differences import Criterion, PairedComparison, ScoreDifference
from foldwise.comparison.marginal_means import MarginalMean, Standing
from foldwise.tracking.standings import describe_standing

MACRO_F1 = Criterion("macro_f1", "macro F1", margin=0.01)
LOG_LOSS = Criterion("log_loss", "log loss", margin=0.01)


@pytest.mark.parametrize(
    ("standing", "names", "value", "half_width", "expected"),
    [
        (Standing.WORSE, ("mean", "knn"), 0.025, 0.01, "worse than mean, by 0.025 in log loss"),
        (Standing.BETTER, ("knn", "mean"), 0.025, 0.01, "better than mean, by 0.025 in log loss"),
        (Standing.EQUIVALENT, ("mean", "knn"), 0.001, 0.001, "equivalent to mean"),
        (Standing.INCONCLUSIVE, ("mean", "knn"), 0.001, 0.05, "inconclusive against mean"),
    ],
)
def test_the_standing_names_the_opponent_and_the_deciding_difference(standing, names, value, half_width, expected):
    differences = [
        ScoreDifference(*names, MACRO_F1, 0.002, 0.003),
        ScoreDifference(*names, LOG_LOSS, value, half_width),
    ]
    marginal_mean = MarginalMean("imputer", "knn", [], {}, standing, PairedComparison(differences, "imputer"))
    assert describe_standing(marginal_mean) == expected
