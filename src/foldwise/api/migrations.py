"""Reading the data of a project of format 2, whose pickles refer to classes that no longer exist.

Each of those objects is loaded as a placeholder with its attributes, so the attribute names here are format 2's.
"""

from pathlib import Path
from typing import Any

from foldwise.api.study_data import DATASET_FILE, FOLDS_FILE, NEW_ROWS_FILE, StudyData
from foldwise.data.rows import PreprocessedRows
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.pipeline_factory import PipelineFactory
from foldwise.model_selection.splits import Split, Splitter
from foldwise.tasks.classification.task import ClassificationTask
from foldwise.tasks.regression.task import RegressionTask
from foldwise.tasks.task import Task
from foldwise.utils.pickles import load_with_placeholders
from foldwise.utils.text import reserve_unique_name


def _load_stored_object(path: Path) -> Any:
    return load_with_placeholders(path.read_bytes(), replace_all=True)


def _convert_rows(stored_rows: Any) -> PreprocessedRows:
    return PreprocessedRows(ids=stored_rows.ids, features=stored_rows.features, unfilled_features=stored_rows.unfilled)


def _convert_task(stored_splitter: Any) -> Task:
    stored_task = stored_splitter.task
    if not hasattr(stored_task, "classes"):
        return RegressionTask.from_values(stored_task.target, stored_splitter.y)
    positive_class = stored_task.classes[stored_task.focus] if stored_task.is_named else None
    return ClassificationTask.from_labels(stored_task.classes, stored_splitter.y, positive_class)


def _convert_folds(stored_folds: Any) -> Folds:
    stored_splitter = stored_folds.splitter
    task = _convert_task(stored_splitter)
    return Folds(
        splitter=Splitter(task, stored_splitter.y, groups=stored_splitter.groups, times=stored_splitter.times),
        splits=[Split(*indices) for indices in stored_folds.splits],
        splits_per_repeat=stored_folds.per_repeat,
        development_indices=stored_folds.working,
        holdout_indices=stored_folds.holdout,
        unused_splits=[Split(*indices) for indices in stored_folds.unused],
        splits_per_fit=stored_folds.parts,
    )


def load_format_2_study_data(project_directory: Path) -> StudyData:
    """Load the data of a project that foldwise 0.3.0 ran."""
    dataset = _load_stored_object(project_directory / DATASET_FILE)
    folds = _convert_folds(_load_stored_object(project_directory / FOLDS_FILE))
    new_features = None
    if (project_directory / NEW_ROWS_FILE).exists():
        new_features = _convert_rows(_load_stored_object(project_directory / NEW_ROWS_FILE)).to_pipeline_input()
    recipe = dataset.recipe
    column_names = {recipe.config.target, *recipe.inputs, *(column.name for column in recipe.features)}
    pipeline_factory = PipelineFactory(
        task=folds.task,
        y=dataset.y,
        classes=recipe.classes,
        text_columns=tuple(column.name for column in recipe.features if column.type == "text"),
        choice_columns=tuple(column.name for column in recipe.features if column.type == "choices"),
        unlabelled_features=_convert_rows(dataset.unlabelled).to_pipeline_input(),
        new_features=new_features,
        project_directory=project_directory,
    )
    return StudyData(
        labelled=_convert_rows(dataset.labelled),
        id_name=recipe.config.id or reserve_unique_name("row", column_names),
        target_name=recipe.config.target,
        classes=recipe.classes,
        folds=folds,
        pipeline_factory=pipeline_factory,
    )
