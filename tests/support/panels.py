"""Panels, and the group and time columns with which a test can run every imputer on any table."""

import numpy as np
import pandas as pd

from foldwise.config.raw_columns import request_panel_columns
from foldwise.pipeline.registry import IMPUTERS

PANEL_IMPUTERS = [name for name, spec in IMPUTERS.items() if spec.request_raw_columns is request_panel_columns]
PANEL_KEYS = {"group_by": "unit", "time_by": "step"}
# The config of a table from `add_panel_columns`. The two columns are not features, and do not affect the folds.
PANEL_CONFIG = {
    "drop": list(PANEL_KEYS.values()),
    "group_by": False,
    "time_by": False,
    "imputers": [{"method": "locf"} | PANEL_KEYS],
}


def add_panel_columns(table):
    """Add groups that are unrelated to the values, and as the time the order of the ids, by which a dataset sorts."""
    return table.assign(unit=np.arange(len(table)) % 7, step=table["id"].rank().astype(int))


def add_panel_keys(imputer):
    """Return the component of an imputer, which names the columns of `add_panel_columns` if it can use them."""
    return {"method": imputer} | PANEL_KEYS if imputer in PANEL_IMPUTERS else imputer


def make_patient_table(patient_count=40, day_count=8, seed=0):
    """Make one row per patient and day, in random order. `dose` is linear in time, and decides `y` with `noise`."""
    rng = np.random.default_rng(seed)
    patients = np.arange(patient_count).repeat(day_count)
    days = np.tile(np.arange(day_count), patient_count)
    doses = rng.normal(50, 10, patient_count)[patients] + rng.normal(0, 0.5, patient_count)[patients] * days
    noise = rng.normal(size=len(days))
    table = pd.DataFrame(
        {
            "patient": [f"Person {patient}" for patient in patients],
            "day": days,
            "dose": np.where(rng.random(len(days)) < 0.25, np.nan, doses).round(3),
            "ward": pd.Series(rng.choice(["east", "north", "west"], patient_count)[patients]).mask(noise > 1),
            "noise": noise.round(3),
            "y": np.where(doses + 3 * noise > 50, "yes", "no"),
        }
    )
    table = table.sample(frac=1, random_state=seed, ignore_index=True)
    return table.assign(id=[f"r{index:04}" for index in range(len(table))])
