"""The imputer `auto`, which blends several methods per column by their error on masked observed values."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.anonymity import resolve_entities
from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN, get_raw_column, list_raw_columns
from foldwise.features.statistics import compute_column_statistics, compute_robust_mean
from foldwise.imputation.auto.blocks import select_modelled_features
from foldwise.imputation.auto.table_model import ColumnTrainer
from foldwise.imputation.panel import PanelIndex
from foldwise.imputation.rules.discovery import discover_rules
from foldwise.steps.base.imputer import BaseImputer, replace_missing
from foldwise.steps.base.parameters import NonNegativeInt, PositiveInt, declare_parameters


@declare_parameters(kw_only=True)
class AutoImputer(BaseImputer):
    """Apply the rules that the training rows obey, then impute each column by a blend of methods.

    The blend weights the mean, linear predictions and nearest neighbors by their errors on masked observed values.
    LightGBM then corrects it where that lowers the error. The fitted imputer stores up to `max_rows` training rows.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    max_rows : int, default=30_000
        Maximum number of training rows.
    max_complete : int, default=50
        Maximum number of models for features that are complete in training, which new rows may still lack.
    causal : bool, default=True
        Whether a row is imputed from its own values alone. If False, and `X` has a column `(raw group)` or
        `(raw time)`, the blend includes the other rows of its group in `X`, earlier and later.
    embed : bool, default=False
        Whether discovered lookup rules use the keys that may identify an entity.
    random_state : int, default=None
        Seed of the row sample and of the masks.

    Attributes
    ----------
    rules_ : DiscoveredRules
        The deterministic imputation rules.
    columns_ : list of FittedColumn
        The model of each feature that has one.
    column_results_ : dict of int to ColumnResult
        The methods and the measured errors of those features, by feature index.
    statistics_ : ndarray of shape (n_features,)
        Imputed value or category code of a feature without a model.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.auto import AutoImputer
    >>> X = pd.DataFrame({"fee": range(20), "plan": ["basic"] * 10 + ["plus"] * 9 + [None]})
    >>> imputer = AutoImputer(random_state=0)
    >>> imputer.fit_transform(X).tail(1)
         fee  plan
    19  19.0  plus
    """

    max_rows: PositiveInt = 30_000
    max_complete: NonNegativeInt = 50
    causal: bool = True
    embed: bool = False
    random_state: int | None = None

    def _fit_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> None:
        if not self.causal:
            self.raw_columns_ = [
                name for name in list_raw_columns(table) if name in (RAW_GROUP_COLUMN, RAW_TIME_COLUMN)
            ]
        panel = self._create_panel_index(table)
        rng = np.random.default_rng(self.random_state)
        self.statistics_ = compute_column_statistics(matrix, self.schema_.categorical_mask, compute_robust_mean)
        entities = resolve_entities(None if panel is None else panel.groups, len(matrix))
        self.rules_ = discover_rules(matrix, self.schema_, entities=entities, embed=self.embed, random_state=rng)
        trainer = ColumnTrainer(matrix, self.schema_, rules=self.rules_, panel=panel, max_rows=self.max_rows, rng=rng)
        fitted = trainer.fit_columns(select_modelled_features(matrix, self.max_complete))
        self.columns_ = [column for column, _ in fitted]
        self.column_results_ = {column.feature_index: result for column, result in fitted}

    def _impute_table(self, table: pd.DataFrame, matrix: np.ndarray) -> np.ndarray:
        panel = self._create_panel_index(table)
        determined = self.rules_.apply(self._mask_constrained(matrix))
        imputed = replace_missing(matrix, determined)
        missing_mask = np.isnan(imputed)
        imputed = replace_missing(imputed, self.statistics_)
        for column in self.columns_:
            row_indices = np.flatnonzero(missing_mask[:, column.feature_index])
            if len(row_indices):
                imputed[row_indices, column.feature_index] = column.predict_rows(determined, panel, row_indices)
        return imputed

    def _impute_training_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> np.ndarray:
        return self._impute_table(table, matrix)

    def _create_panel_index(self, table: pd.DataFrame) -> PanelIndex | None:
        columns = {name: get_raw_column(table, name) for name in self.raw_columns_}
        return PanelIndex.from_columns(columns.get(RAW_GROUP_COLUMN), columns.get(RAW_TIME_COLUMN))
