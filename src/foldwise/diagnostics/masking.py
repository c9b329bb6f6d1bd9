"""Masking of observed values under each of the three missingness mechanisms."""

from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import ndtri

from foldwise.utils.frames import assign_columns
from foldwise.utils.sampling import create_independent_rng

LOG_ODDS_SLOPE = 3.0  # the change in the log odds of being masked, per standard deviation of the driver column
DRIVER_FRACTION = 0.25  # under MAR, the fraction of the columns that stay unmasked and drive the others' missingness
MAX_COLUMN_RATE = 0.95


class Mechanism(StrEnum):
    """What the probability that a value is missing depends on."""

    MCAR = "mcar"  # nothing
    MAR = "mar"  # an observed value of another column
    MNAR = "mnar"  # the value itself


def mask_values(features: pd.DataFrame, mechanism: str, missing_rate: float, random_state: int) -> pd.DataFrame:
    """Return a copy of `features` with some observed values set to missing, independently of the target.

    Parameters
    ----------
    features : DataFrame
        The table to mask.
    mechanism : {"mcar", "mar", "mnar"}
        The missingness mechanism; see `Mechanism`.
    missing_rate : float
        The fraction of all observed values to mask. No column loses more than `MAX_COLUMN_RATE` of its values.
    random_state : int
        The seed.
    """
    rng = create_independent_rng(random_state)
    drivers = _assign_drivers(list(features), Mechanism(mechanism), rng)
    observed_counts = features.count()
    maskable_count = max(observed_counts[list(drivers)].sum(), 1)
    column_rate = min(missing_rate * observed_counts.sum() / maskable_count, MAX_COLUMN_RATE)

    masked_columns = {}
    for name, driver in drivers.items():
        propensities = rng.logistic(size=len(features))
        if driver is not None:
            propensities += LOG_ODDS_SLOPE * _compute_normal_scores(features[driver], rng)
        ranks = pd.Series(propensities, index=features.index).where(features[name].notna()).rank(ascending=False)
        masked_columns[name] = features[name].mask(ranks <= column_rate * observed_counts[name])
    return assign_columns(features, masked_columns)


def _assign_drivers(names: list[str], mechanism: Mechanism, rng: np.random.Generator) -> dict[str, str | None]:
    """Map each column that is masked to the column that its missingness depends on, or to None."""
    if mechanism is Mechanism.MNAR:
        return {name: name for name in names}
    if mechanism is Mechanism.MCAR or len(names) == 1:
        return dict.fromkeys(names)
    shuffled_names = [names[index] for index in rng.permutation(len(names))]
    driver_count = max(round(DRIVER_FRACTION * len(names)), 1)
    driver_names = shuffled_names[:driver_count]
    masked_names = shuffled_names[driver_count:]
    return {name: driver_names[index % driver_count] for index, name in enumerate(masked_names)}


def _compute_normal_scores(values: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Convert ranks to normal quantiles. Nominal categories are ordered at random, and a missing value scores 0."""
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered:
        values = values.cat.reorder_categories(rng.permutation(values.cat.categories), ordered=True)
    probabilities = (values.rank().to_numpy(float) - 0.5) / max(values.count(), 1)
    return np.asarray(np.nan_to_num(ndtri(probabilities)))
