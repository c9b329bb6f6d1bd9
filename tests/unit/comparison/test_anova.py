"""The analysis of variance, with statsmodels as the reference."""

import numpy as np
import pandas as pd
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from foldwise.comparison.anova import compute_anova, select_complete_grid


def test_anova_of_complete_subgrid_matches_statsmodels():
    components = {"imputer": ["i0", "i1", "i2"], "resampler": ["r0", "r1"], "model": ["m0", "m1"]}
    index = pd.MultiIndex.from_product(components.values(), names=list(components))
    complete = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 5)), index)
    incomplete = pd.concat([complete, complete.iloc[:1].rename(index=lambda name: "native", level="imputer")])
    long_scores = complete.rename_axis(columns="fold").stack().rename("score").reset_index()
    expected = anova_lm(ols("score ~ (imputer + resampler + model) ** 2 + C(fold)", long_scores).fit())

    actual = compute_anova(select_complete_grid(incomplete))

    np.testing.assert_allclose(actual[["df", "sum_of_squares"]], expected[["df", "sum_sq"]])
