"""Imputers on tables with more columns than they use as predictors."""

import numpy as np
import pandas as pd
import pytest

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.draws.table import CompletedTable
from foldwise.imputation.draws.terms import select_linear_terms
from foldwise.steps import missforest, multivariate
from foldwise.steps.missforest import ForestImputer
from foldwise.steps.multivariate import ChainedImputer


def make_wide_table(column_count):
    """Return noise columns, with `number` and `category` determined by the first two."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(150, column_count))).add_prefix("x")
    return table.assign(number=2 * table["x0"], category=pd.Categorical(np.digitize(table["x1"], [-0.5, 0.5])))


@pytest.mark.parametrize(
    "imputer", [ChainedImputer(n_nearest_features=4, max_iter=1), ForestImputer(max_complete=0, random_state=0)]
)
def test_imputer_finds_the_related_column_of_a_wide_table(imputer, monkeypatch):
    monkeypatch.setattr(missforest, "SCREENED_PREDICTOR_COUNT", 2)
    expected = make_wide_table(200)
    table = expected.copy()
    table.loc[:39, ["number", "category"]] = np.nan
    imputed = imputer.fit_transform(table)
    assert (imputed["number"] - expected["number"])[:40].std() < expected["number"].std() / 2
    assert (imputed["category"] == expected["category"])[:40].mean() > 0.65


def test_rounds_of_the_chain_fall_with_the_number_of_features(monkeypatch):
    monkeypatch.setattr(multivariate, "MAX_NARROW_COLUMN_COUNT", 5)
    assert ChainedImputer(max_iter=6).fit(make_wide_table(13)).imputer_.max_iter == 2


def test_draws_select_the_related_column_among_the_screened_predictors():
    table = make_wide_table(1000).drop(columns="category")
    table["number"] += np.random.default_rng(1).normal(size=len(table))
    table.loc[:39, "number"] = np.nan
    schema = FeatureSchema.from_frame(table)
    completed = CompletedTable(schema.to_matrix(table), schema.features, None, np.random.default_rng(0))
    target = completed.columns[-1]
    predictors = completed.get_predictors(target)
    assert (len(predictors.main), predictors.omitted_count) == (128, 872)
    targets = completed.design[np.ix_(target.observed_indices, target.predictors.main)]
    terms = select_linear_terms(completed.design, target.observed_indices, targets, predictors, max_count=50)
    assert terms[1, 1] == completed.columns[0].predictors.main.item()
    assert len(terms) <= 5
