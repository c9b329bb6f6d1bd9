"""Synthetic tables with target leakage or with drift over time."""

import numpy as np
import pandas as pd


def make_clinical_table(row_count=1500):
    """Make a table whose target is death in hospital, which is a death with `followed` equal to `stay`.

    No single column determines the target.
    """
    rng = np.random.default_rng(0)
    severity = rng.normal(size=row_count)
    stay = rng.integers(3, 25, row_count)
    died = rng.random(row_count) < 0.65
    died_in_hospital = died & (severity + rng.logistic(size=row_count) > 0.3)
    days_after_discharge = np.where(died, rng.geometric(1 / 60, row_count), rng.integers(2, 90, row_count))
    followed = np.where(died_in_hospital, stay, stay + days_after_discharge)
    noise = pd.DataFrame(rng.normal(size=(row_count, 4)).round(2)).add_prefix("lab")
    return noise.assign(severity=severity.round(2), died=died, followed=followed, stay=stay, y=died_in_hospital)


def make_drifting_table(rotation, row_count=1500):
    """Make a table whose decision boundary turns by `rotation` radians over the range of the column `day`."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 3))
    time = rng.random(row_count)
    signal = np.cos(rotation * time) * X[:, 0] + np.sin(rotation * time) * X[:, 1]
    y = 3 * signal + rng.logistic(size=row_count) > 1
    day = pd.Timestamp("2022-01-01") + pd.to_timedelta((700 * time).round(), "D")
    return pd.DataFrame(X.round(2)).add_prefix("x").assign(day=day, y=y)
