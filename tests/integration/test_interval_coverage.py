"""The estimate and the prediction intervals of a fitted final model, against new groups and the next period."""

import numpy as np
import pandas as pd
import pytest

from foldwise.serving.batch import BatchSource
from tests.support.studies import build_study

TRAINING_DAY_COUNT = 1461


def score_new_rows(directory, table, new_rows, **config):
    """Fit a linear model, and return its estimate, its RMSE on `new_rows` and its intervals' coverage of them."""
    model = build_study(directory, table, pipeline_names=["mean/none/linear"], task="regression", **config).model
    new_rows.to_csv(directory / "new.csv", index=False)
    rows = BatchSource(directory / "new.csv").read(model.data_preprocessor)
    y_pred, low, high = model.predict(rows.to_pipeline_input()).y_score.T
    return model.estimate, np.sqrt(np.mean((new_rows["y"] - y_pred) ** 2)), new_rows["y"].between(low, high).mean()


def make_sales(rng, days, power):
    x = rng.normal(size=len(days))
    y = 200 + 8 * x + 30 * (days / TRAINING_DAY_COUNT) ** power + rng.normal(0, 4, len(days))
    return pd.DataFrame({"sold": pd.Timestamp("2019-01-01") + pd.to_timedelta(days, "D"), "x": x, "y": y})


@pytest.mark.parametrize(("power", "max_optimism"), [(1, 0.1), (2, 0.2)], ids=["linear", "quadratic"])
@pytest.mark.parametrize("time_type", ["date", "year"])
def test_the_estimate_and_the_prediction_intervals_hold_in_the_next_year(tmp_path, time_type, power, max_optimism):
    rng = np.random.default_rng(0)
    table = make_sales(rng, rng.integers(TRAINING_DAY_COUNT, size=2000), power)
    new_rows = make_sales(rng, TRAINING_DAY_COUNT + rng.integers(365, size=2000), power)
    config = {"folds": 5}
    if time_type == "year":
        table["sold"] = table["sold"].dt.year
        new_rows["sold"] = new_rows["sold"].dt.year
        config = {"folds": 3}
    estimate, rmse, coverage = score_new_rows(tmp_path, table, new_rows, time_by="sold", **config)
    assert estimate.low < rmse < estimate.high
    assert estimate.score > (1 - max_optimism) * rmse
    assert coverage >= 0.85


def make_sites(rng, site_count, rows_per_site):
    sites = np.arange(site_count).repeat(rows_per_site)
    x = rng.normal(size=len(sites))
    y = 200 + 8 * x + rng.normal(0, 4, site_count)[sites] + rng.normal(0, 4, len(sites))
    return pd.DataFrame({"site": np.char.add("site ", sites.astype(str)), "x": x, "y": y})


def test_the_prediction_intervals_cover_new_groups_after_training_on_six(tmp_path):
    rng = np.random.default_rng(0)
    coverages = []
    for _ in range(15):
        tables = (make_sites(rng, 6, 80), make_sites(rng, 1000, 1))
        *_, coverage = score_new_rows(tmp_path, *tables, group_by="site", folds=5, repeats=1)
        coverages.append(coverage)
    assert np.mean(coverages) == pytest.approx(0.9, abs=0.05)
