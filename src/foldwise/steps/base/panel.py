"""Base class of the imputers that use the group and the time of each row."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.config.base import Text
from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN, get_raw_column
from foldwise.imputation.panel_history import Panel, PanelHistory
from foldwise.steps.base.imputer import BaseImputer
from foldwise.steps.base.parameters import declare_parameters


@declare_parameters(kw_only=True)
class BasePanelImputer(BaseImputer):
    """Base class of the imputers that use the group and the time of each row.

    A subclass implements `_fit_panel` and `_impute_panel`. Each receives all rows of `X` at once, with a `Panel`:

    - `panel.index` is the `PanelIndex` of these rows;
    - `panel.compute_statistics(feature_index)` returns their `PanelStatistics`, from the other rows of `X` and from
      the stored training rows, and respects `causal`.

    `panel` is None if the training rows had neither a group nor a time.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    group_by, time_by : str, default=None
        Names of the group column and of the time column. The defaults are the columns `(raw group)` and `(raw time)`,
        if `X` has them.
    causal : bool, default=True
        Whether a row is imputed without reading a later time.

    Attributes
    ----------
    group_column_, time_column_ : str or None
        Names of the columns that are used.
    history_ : PanelHistory or None
        The training rows.
    """

    group_by: Text | None = None
    time_by: Text | None = None
    causal: bool = True

    def _fit_panel(self, matrix: np.ndarray, panel: Panel | None, y: Any) -> None:
        """Learn from the training rows."""
        raise NotImplementedError

    def _impute_panel(self, matrix: np.ndarray, panel: Panel | None) -> np.ndarray:
        """Return an imputed copy of `matrix`."""
        raise NotImplementedError

    def _fit_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> None:
        self.group_column_ = self.group_by or (RAW_GROUP_COLUMN if RAW_GROUP_COLUMN in table else None)
        self.time_column_ = self.time_by or (RAW_TIME_COLUMN if RAW_TIME_COLUMN in table else None)
        self.raw_columns_ = [name for name in (self.group_column_, self.time_column_) if name]
        self.history_ = PanelHistory(matrix, self.schema_, *self._get_keys(table)) if self.raw_columns_ else None
        self.stores_entity_values_ = self.history_ is not None
        self._fit_panel(matrix, self._create_training_panel(), y)

    def _impute_table(self, table: pd.DataFrame, matrix: np.ndarray) -> np.ndarray:
        if self.history_ is None:
            return self._impute_panel(matrix, None)
        return self._impute_panel(
            matrix, self.history_.create_panel(matrix, *self._get_keys(table), causal=self.causal)
        )

    def _impute_training_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> np.ndarray:
        return self._impute_panel(matrix, self._create_training_panel())

    def _create_training_panel(self) -> Panel | None:
        return None if self.history_ is None else self.history_.create_training_panel(causal=self.causal)

    def _get_keys(self, table: pd.DataFrame) -> tuple[pd.Series | None, pd.Series | None]:
        groups = get_raw_column(table, self.group_column_) if self.group_column_ else None
        times = get_raw_column(table, self.time_column_) if self.time_column_ else None
        return groups, times
