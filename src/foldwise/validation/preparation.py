"""From the data files to a dataset with its validation scheme."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.raw_columns import RawColumnRequest
from foldwise.data.column_selection import ExclusionReason
from foldwise.data.dataset import Dataset, build_dataset
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.schema.dtypes import convert_dates_to_days
from foldwise.data.training_table import TrainingTable, build_training_table
from foldwise.errors import InputError
from foldwise.tasks.registry import get_task
from foldwise.utils.hashing import hash_values
from foldwise.validation.rows import LabelledRows, Rows

# These import scikit-learn, which an invalid file should not have to wait for.
lazy from foldwise.model_selection.splits import Splitter
lazy from foldwise.validation.key_columns import find_key_exclusions
lazy from foldwise.validation.keys import propose_keys
lazy from foldwise.validation.oversampling import remove_oversampled_rows
lazy from foldwise.validation.selection import select_plan
lazy from foldwise.validation.structures import find_structures

# Fewer unlabelled rows are more likely missing labels than a sample of the rows that the model is for.
MIN_UNLABELLED_COUNT = 20
MIN_UNLABELLED_FRACTION = 0.1


def prepare_dataset(
    config: DataConfig,
    data_directory: Path,
    *,
    holdout_fraction: float = 0,
    seed: int = 0,
    raw_request: RawColumnRequest | None = None,
) -> Dataset:
    """Read the files in `data_directory`, select the validation scheme, and return the preprocessed rows.

    `holdout_fraction` and `seed` are those of `make_folds`. The scheme defines the holdout set, so it is selected on
    all labelled rows. The lookup rules and the features are then decided without the holdout set. `raw_request`
    has the raw columns that the imputers ask for.
    """
    raw_request = raw_request or RawColumnRequest()
    # A dropped column of a side table is read only if it is needed, as a subgroup is.
    read_config = config.model_copy(update={"subgroups": [*config.subgroups, *raw_request.names]})
    table = build_training_table(read_config, data_directory)
    rows = _get_labelled_rows(table, config)
    new_rows = _load_new_rows(table, rows, config, data_directory)
    structures = find_structures(rows, new_rows, config)
    plan = select_plan(structures, config)
    exclusions = find_key_exclusions(structures, plan.grouping, rows, new_rows, config)
    removed_indices, plan = remove_oversampled_rows(structures.duplicates, rows, plan, config)
    if len(removed_indices):
        table = build_training_table(read_config, data_directory, removed_indices=removed_indices)
    dataset = build_dataset(table.exclude_columns(exclusions), config, plan, raw_request)
    if not holdout_fraction:
        return dataset
    task = get_task(config.task).fit(dataset)
    splitter = Splitter(task, dataset.y, groups=plan.grouping.groups, times=plan.grouping.time_codes)
    _, holdout_indices = splitter.split_holdout(holdout_fraction, seed)
    table = build_training_table(
        read_config, data_directory, removed_indices=removed_indices, holdout_indices=holdout_indices
    )
    return build_dataset(table.exclude_columns(exclusions), config, plan, raw_request)


def compute_scheme_fingerprint(dataset: Dataset) -> str:
    """Return a hash of all that the rows to predict can decide about `dataset`."""
    plan = dataset.validation
    groupings = [plan.grouping, *(alternative.grouping for alternative in plan.alternatives)]
    code_hashes = [
        None if codes is None else hashlib.sha256(codes.tobytes()).hexdigest()
        for grouping in groupings
        for codes in (grouping.groups, grouping.time_codes)
    ]
    return hash_values(len(dataset.y), code_hashes, plan.reason, plan.warnings, dataset.preprocessor.feature_names)


def _get_labelled_rows(table: TrainingTable, config: DataConfig) -> LabelledRows:
    task = get_task(config.task)
    y = task.modeling.encode_for_screening(table.target.y)
    targets = task.modeling.create_residuals(y, task.modeling.predict_baseline(y)).targets.astype(float)
    targets -= targets.mean(axis=0)
    indices = table.target.labelled_indices
    return LabelledRows(
        ids=table.merged.ids.iloc[indices],
        frame=table.merged.frame.iloc[indices],
        direct_columns=table.merged.direct_columns,
        feature_columns=table.selection.feature_columns,
        classes=table.target.classes,
        strata=task.target_reader.get_strata(table.target.y),
        targets=targets / (np.sqrt(targets.var(axis=0).sum()) or 1),
    )


def _load_new_rows(
    table: TrainingTable, labelled_rows: LabelledRows, config: DataConfig, data_directory: Path
) -> Rows | None:
    """Return the rows to predict, with those of the training columns that they have."""
    if config.predict is None:
        indices = table.target.unlabelled_indices
        if len(indices) < max(MIN_UNLABELLED_COUNT, MIN_UNLABELLED_FRACTION * len(table.target.y)):
            return None
        return Rows(table.merged.ids.iloc[indices], table.merged.frame.iloc[indices])

    # A column that may name the groups or the times is optional, since the model may not need it.
    key_names = {
        config.group_column,
        config.time_by,
        *(key.column for key in propose_keys(labelled_rows, None, config)),
    }
    optional_names = key_names.intersection(table.merged.sources[0].output_names)
    preprocessor = DataPreprocessor(config).fit(
        table.exclude_columns({name: ExclusionReason.GROUP_KEY for name in optional_names if name})
    )
    try:
        rows = preprocessor.transform_directory(data_directory, config.predict)
    except InputError:
        return None  # The pipelines can be compared without these rows, and predicting them reports the error.
    if rows.ids.empty:
        return None
    assert rows.auxiliary is not None, "A directory is read with its auxiliary columns."
    return Rows(rows.ids, convert_dates_to_days(pd.concat([rows.features, rows.auxiliary], axis=1)))
