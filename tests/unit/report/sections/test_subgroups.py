import re

import numpy as np
import pandas as pd
import pytest

from foldwise.metrics.regression import R2, RMSE
from foldwise.report.sections.subgroups import describe_subgroups


def make_scores(metric, half_width):
    scores = np.array([0.2, 0.5, 0.8])
    columns = {metric.name: scores, "low": scores - half_width, "high": scores + half_width}
    return pd.DataFrame({"column": "site", "level": ["a", "b", "c"], **columns})


@pytest.mark.parametrize(
    ("metric", "half_width", "expected"),
    [
        (RMSE, 0.1, "In 1 of 3 subgroups, .* The worst is where site is c, with 0.800"),
        (R2, 0.1, "In 1 of 3 subgroups, .* The worst is where site is a, with 0.200"),
        (RMSE, 0.4, "No subgroup has a 95% interval that is entirely worse than the RMSE of 0.500"),
        (RMSE, np.nan, "No subgroup has enough rows or groups"),
    ],
)
def test_describe_subgroups(metric, half_width, expected):
    assert re.match(expected, describe_subgroups(make_scores(metric, half_width), metric, overall_score=0.5))
