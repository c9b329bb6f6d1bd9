"""A credit table that contradicts its monotone constraints in places, and sweeps of its raw columns."""

import numpy as np
import pandas as pd
from scipy.special import expit

GRADES = ["low", "medium", "high", "top"]
DIRECTIONS = {"income": "decreasing", "debt": "increasing", "grade": "decreasing", "arrears": "increasing"}
CREDIT_CONFIG = {"columns": {"grade": {"type": "ordered", "levels": GRADES}}, "group_by": False, "time_by": False}
SWEEP_VALUES = {
    "income": [-1e6, -5, 0, 1e-3, *np.linspace(5, 110, 15), 1e4, 1e12],
    "debt": [-1e6, -5, 0, *np.linspace(1, 60, 15), 1e4, 1e12],
    "grade": GRADES,
    "arrears": ["No", "Yes"],
}


def make_credit_table(*, labels=("good", "bad"), row_count=300, seed=0):
    """Return a table with missing values. `y` has `labels`, the second for a high risk, or without them is the risk.

    The risk follows `DIRECTIONS` overall for `income` and `debt`, with waves against it. `grade` is not monotone, and
    `arrears` has the opposite effect. `spending` is close to `income` and raises the risk, so that imputing it from
    `income` would break the constraint.
    """
    rng = np.random.default_rng(seed)
    income = rng.uniform(10, 100, row_count)
    debt = rng.uniform(1, 50, row_count)
    spending = 0.6 * income + rng.normal(0, 6, row_count)
    grade_codes = rng.integers(len(GRADES), size=row_count)
    has_arrears = rng.random(row_count) < 0.4
    risk = (
        -0.09 * income
        + 1.5 * np.sin(income / 8)
        + 0.12 * spending
        + 0.05 * debt
        + np.sin(debt / 4)
        + np.array([0.5, -1, 0.8, -0.8])[grade_codes]
        - has_arrears
    )
    table = pd.DataFrame(
        {
            "region": rng.choice(["north", "south", "east"], row_count),
            "income": income.round(1),
            "spending": spending.round(1),
            "debt": debt.round(1),
            "grade": np.array(GRADES)[grade_codes],
            "arrears": np.where(has_arrears, "Yes", "No"),
        }
    )
    table = table.mask(rng.random(table.shape) < [0.05, 0.1, 0.3, 0.1, 0.1, 0.1])
    if labels is None:
        return table.assign(y=np.exp(0.5 * risk + rng.normal(0, 0.2, row_count)).round(3))
    return table.assign(y=np.array(labels)[(rng.random(row_count) < expit(risk - 0.5)).astype(int)])


def make_sweep(rows, column):
    """Return all `rows` with `column` set to its first sweep value, then to the second, and so on."""
    return pd.concat([rows.assign(**{column: value}) for value in SWEEP_VALUES[column]], ignore_index=True)


def compute_steps(outputs, column):
    """Return the changes of `outputs` along a sweep, signed so that a negative one violates `DIRECTIONS`."""
    sign = 1 if DIRECTIONS[column] == "increasing" else -1
    return sign * np.diff(np.asarray(outputs, float).reshape(len(SWEEP_VALUES[column]), -1), axis=0)
