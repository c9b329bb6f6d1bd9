"""Tables with masked values, and the scores of their imputation."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from datasets import load_flat_table
from scipy.special import expit

MASKED_FRACTION = 0.2
MECHANISMS = ("random", "dependent")
# A text column with more distinct values is dropped, since the baselines cannot impute it in reasonable time.
MAX_CATEGORY_COUNT = 30
MIN_OBSERVED_COUNT = 100
# Under the mechanism "dependent", this share of the columns is not masked and decides where the others are.
DRIVER_FRACTION = 0.25
DRIVER_SLOPE = 1.5


class Scores(NamedTuple):
    """The mean over numeric columns of the RMSE relative to the mean's, and the mean accuracy of the other columns."""

    numeric_error: float
    accuracy: float


@dataclass
class MaskedTable:
    """A table, and the mask of the observed values that an imputer does not get."""

    table: pd.DataFrame
    mask: pd.DataFrame

    @property
    def incomplete_table(self) -> pd.DataFrame:
        """The input of an imputer."""
        return self.table.mask(self.mask)

    def score_imputation(self, imputed: pd.DataFrame) -> Scores:
        """Compare the masked values with those of `imputed`."""
        errors = []
        accuracies = []
        for name, is_masked in self.mask.loc[:, self.mask.any()].items():
            expected = self.table.loc[is_masked, name]
            actual = imputed.loc[is_masked, name]
            if expected.dtype == "category":
                accuracies.append(np.mean(expected.to_numpy() == actual.to_numpy()))
                continue
            baseline_error = np.mean((expected - self.table.loc[~is_masked, name].mean()) ** 2)
            errors.append(np.sqrt(np.mean((expected - actual) ** 2) / baseline_error))
        return Scores(pd.Series(errors, dtype=float).mean(), pd.Series(accuracies, dtype=float).mean())


def load_typed_table(data_directory: Path, dataset_name: str, max_rows: int | None, seed: int) -> pd.DataFrame:
    """Return a sample of a public dataset as floats and categories. A column of two values is categorical."""
    table = load_flat_table(data_directory, dataset_name)
    if max_rows is not None and len(table) > max_rows:
        table = table.sample(max_rows, random_state=seed)
    columns = {}
    for name, values in table.reset_index(drop=True).items():
        numbers = pd.to_numeric(values, errors="coerce")
        is_numeric = numbers.count() == values.count() and values.nunique() > 2
        if values.count() < MIN_OBSERVED_COUNT or values.nunique() < 2:
            continue
        if is_numeric:
            columns[name] = numbers.astype(float)
        elif values.nunique() <= MAX_CATEGORY_COUNT:
            columns[name] = values.astype("str").astype("category")
    return pd.DataFrame(columns)


def mask_table(table: pd.DataFrame, mechanism: str, seed: int, kept_columns: tuple[str, ...] = ()) -> MaskedTable:
    """Mask `MASKED_FRACTION` of the observed values, at random or depending on columns that are not masked."""
    [rng] = np.random.default_rng(seed).spawn(1)
    probabilities = pd.DataFrame(MASKED_FRACTION, index=table.index, columns=table.columns)
    if mechanism == "dependent":
        drivers = list(rng.choice(table.columns, max(int(DRIVER_FRACTION * table.shape[1]), 1), replace=False))
        for name in table:
            ranks = table[rng.choice(drivers)].rank(pct=True).fillna(0.5) - 0.5
            weights = expit(rng.choice([-1, 1]) * DRIVER_SLOPE * ranks / ranks.std() - 1)
            probabilities[name] = weights * MASKED_FRACTION / weights.mean()
        probabilities[drivers] = 0.0
    probabilities[list(kept_columns)] = 0.0
    return MaskedTable(table, (rng.random(table.shape) < probabilities) & table.notna())
