import numpy as np
import pandas as pd

from foldwise.steps.boosted import BoostedImputer


def test_nonlinear_number_and_category_are_restored():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 1000)
    table = pd.DataFrame({"x": x, "square": x**2, "band": np.array(list("acb"))[np.digitize(x, [-1, 1])]})
    incomplete = table.copy()
    incomplete.loc[:99, "square"] = np.nan
    incomplete.loc[100:199, "band"] = None
    imputed = BoostedImputer(random_state=0).fit_transform(incomplete)
    assert (imputed["square"] - table["square"])[:100].std() < 0.1 * table["square"].std()
    assert (imputed["band"].astype(str) == table["band"])[100:200].mean() > 0.95


def test_column_with_few_values_gets_its_mean():
    imputed = BoostedImputer().fit_transform([[1, 2], [2, 4], [3, np.nan]])
    assert imputed[2, 1] == 3
