"""What `Study.impute` does: selecting an imputer of the grid, fitting it, and applying it to a user's frame."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from foldwise.api.study_data import StudyData
from foldwise.completion.frames import FrameSource
from foldwise.completion.methods import DEFAULT_METHOD, UNUSABLE_METHODS, TypedImputer, get_canonical_name
from foldwise.completion.new_rows import FittedTableImputer, RowReader
from foldwise.completion.row_readers import FeatureReader, PreprocessorReader
from foldwise.config.components import ComponentConfig
from foldwise.config.tables import ColumnConfig
from foldwise.errors import InputError, InputWarning
from foldwise.pipeline.factory import make_step
from foldwise.utils.formatting import format_suggestion

# These write a marker or a random value, so they are used only on request.
NON_ESTIMATING_METHODS = ("constant", "distribution")


def select_imputer(
    imputers: Mapping[str, ComponentConfig], name: str | None, *, best_name: str | None
) -> ComponentConfig:
    """Return the imputer `name` of the grid's `imputers`, which are in the order of the leaderboard.

    Without `name`, return `best_name`, or else the first that estimates values, or else the default method.
    """
    methods = {name: get_canonical_name(imputer.method) for name, imputer in imputers.items()}
    usable_names = [name for name, method in methods.items() if method not in UNUSABLE_METHODS]
    if name is None:
        names = [name for name in usable_names if methods[name] not in NON_ESTIMATING_METHODS]
        if not names:
            return ComponentConfig(method=DEFAULT_METHOD)
        return imputers[best_name if best_name in names else names[0]]
    if name not in usable_names:
        problem = UNUSABLE_METHODS[methods[name]] if name in methods else "is not in this study"
        raise InputError(f"The imputer {name!r} {problem}. {format_suggestion(name, usable_names)}")
    return imputers[name]


def fit_imputer(data: StudyData, component: ComponentConfig, seed: int) -> FittedTableImputer:
    """Fit an imputer on the features of the labelled rows, and with `use_unlabelled` of the others too."""
    factory = data.pipeline_factory
    step = make_step("imputer", component, factory.make_context(seed)).set_params(indicators=False)
    rows = data.labelled.to_pipeline_input()
    if component.params.get("use_unlabelled"):
        rows = pd.concat([rows, factory.unlabelled_features], ignore_index=True).astype(rows.dtypes)
    return FittedTableImputer.fit(TypedImputer(step), _create_reader(data), rows)


def _create_reader(data: StudyData) -> RowReader:
    if data.preprocessor is not None:
        return PreprocessorReader(data.preprocessor)
    column_configs = dict.fromkeys(data.pipeline_factory.text_columns, ColumnConfig(type="text"))
    column_configs |= dict.fromkeys(data.pipeline_factory.choice_columns, ColumnConfig(type="choices"))
    return FeatureReader(data.labelled.features, column_configs)


def impute_new_rows(imputer: FittedTableImputer, frame: Any, *, target_name: str, indicators: bool) -> Any:
    """Return `frame` with its missing values filled, and warn of those that remain."""
    source = FrameSource.from_data(frame, [*imputer.reader.input_columns])
    if not len(source.table.frame):
        return source.apply_fills([], indicators=indicators)
    fills, notes = imputer.impute(source.table, protected_names=[target_name])
    for note in notes:
        warnings.warn_explicit(note, InputWarning, filename="foldwise", lineno=0)
    return source.apply_fills(fills, indicators=indicators)
