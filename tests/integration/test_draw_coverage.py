"""Inference from the draws of `foldwise.impute`, and the example in docs/how-to/multiple-imputation.md."""

import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.draws.sampler import draw_imputations

DOCUMENT_PATH = Path(__file__).parents[2] / "docs/how-to/multiple-imputation.md"
TABLE_COUNT = 100
DRAW_COUNT = 10


def test_pooled_intervals_cover_when_missingness_depends_on_the_outcome():
    schema = FeatureSchema.from_feature_count(2)
    errors = []
    margins = []
    for seed in range(TABLE_COUNT):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=200)
        y = x + rng.normal(size=200)
        matrix = np.column_stack([np.where(rng.random(200) < expit(y), np.nan, x), y])
        draws = draw_imputations(matrix, schema, DRAW_COUNT, random_state=seed)
        fits = [sm.OLS(y, sm.add_constant(draw[:, 0])).fit() for draw in draws]
        estimates = [fit.params[1] for fit in fits]
        between = (1 + 1 / DRAW_COUNT) * np.var(estimates, ddof=1)
        total = np.mean([fit.bse[1] ** 2 for fit in fits]) + between
        errors.append(np.mean(estimates) - 1)
        margins.append(stats.t.ppf(0.975, (DRAW_COUNT - 1) * (total / between) ** 2) * total**0.5)
    assert np.mean(np.abs(errors) <= margins) >= 0.9
    assert np.mean(margins) < 3 * np.std(errors)


def test_the_documented_example_recovers_the_coefficient():
    [example] = re.findall(r"```python\n(.*?)\n```", DOCUMENT_PATH.read_text(), re.DOTALL)
    namespace = {}
    exec(example, namespace)
    dose = namespace["pooled"].loc["dose"]
    assert dose["low"] < 1.5 < dose["high"]
    assert dose["se"] == pytest.approx(0.07, abs=0.02)
    assert 10 < dose["df"] < 497
