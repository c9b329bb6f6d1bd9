"""Single pipeline steps by method name, and small inputs for them."""

import numpy as np
import pandas as pd

from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_step, resample_rows
from tests.support.tables import make_classification_table
from tests.support.training import CLASSIFICATION_RESAMPLERS, make_component

WEIGHTING_RESAMPLERS = ["class_weight", "random_over"]
# The resamplers that have `fit_resample`, and a custom one.
SAMPLERS = [
    *sorted(set(CLASSIFICATION_RESAMPLERS) - {"none", *WEIGHTING_RESAMPLERS}),
    "imblearn.under_sampling.TomekLinks",
]


def make_imputer(method, **params):
    return make_step("imputer", make_component({"method": method, **params}), StepContext())


def make_resampler(method, **params):
    return make_step("resampler", make_component({"method": method, **params}), StepContext())


def apply_resampler(method, X, y):
    """Return the rows, labels and sample weights on which a model would be fitted."""
    X_resampled, sample_weight = resample_rows(make_component(method), X, y, StepContext())
    resampler = make_resampler(method)
    if hasattr(resampler, "fit_resample"):
        _, y = resampler.fit_resample(X, y)
    return X_resampled, y, sample_weight


def make_mixed_frame():
    """Return a table with the dtypes that pandas reads from a file, a string index and three classes in `y`."""
    row_count = 240
    table = make_classification_table(row_count, ["p", "q", "r"]).set_index("id")
    return table.assign(
        visits=np.arange(row_count) % 7,
        flag=np.arange(row_count) % 2 == 0,
        day=pd.date_range("2024", periods=row_count),
    )


def make_loans_table(row_count=900):
    """Return correlated amounts, of which only the ratio `debt / income` determines the class `y`."""
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(8, 1.5, (row_count, 1)) * rng.lognormal(0, 0.5, (row_count, 8))
    table = pd.DataFrame(amounts.round(1), columns=["debt", "income", *"abcdef"])
    log_odds = 8 * np.log(table["debt"] / table["income"]) - 4 + rng.logistic(size=row_count)
    table = table.mask(rng.random(table.shape) < 0.02)
    return table.assign(y=np.where(log_odds > 0, "bad", "good"))
