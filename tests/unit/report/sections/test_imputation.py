import pandas as pd
import pytest

from foldwise.comparison.differences import Criterion, PairedComparison, ScoreDifference
from foldwise.report.sections.imputation import describe_error_agreement

ERRORS = pd.Series({"knn": 0.7, "mean": 1.0, "constant": 1.4})


def make_significant_pair(winner, loser):
    criterion = Criterion(name="macro_f1", title="macro F1", margin=0.01)
    difference = ScoreDifference(leader=winner, trailer=loser, criterion=criterion, value=0.1, half_width=0.02)
    return PairedComparison([difference], axis="imputer")


@pytest.mark.parametrize(
    ("wins", "expected_answer"),
    [
        ([], "Inconclusive."),
        ([("native", "knn")], "Inconclusive."),
        ([("knn", "mean"), ("knn", "constant")], "Yes."),
        ([("knn", "constant")], "In part."),
        ([("mean", "knn")], "No."),
    ],
)
def test_describe_error_agreement(wins, expected_answer):
    text = describe_error_agreement(ERRORS, [make_significant_pair(winner, loser) for winner, loser in wins])
    assert text.startswith(expected_answer)
    assert "knn has the lowest error" in text
