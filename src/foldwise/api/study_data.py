"""The data and the folds of a finished project, as far as a `Study` needs them."""

from dataclasses import dataclass
from pathlib import Path

from foldwise import paths
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.rows import PreprocessedRows
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.pipeline_factory import PipelineFactory
from foldwise.model_selection.training_data import TrainingData
from foldwise.utils.serialization import load_pickle

DATASET_FILE = paths.WORK_DIRECTORY / "dataset.pkl"
FOLDS_FILE = paths.WORK_DIRECTORY / "folds.pkl"
NEW_ROWS_FILE = paths.WORK_DIRECTORY / "new_rows.pkl"  # absent if the run stopped at the leaderboard


@dataclass(frozen=True, kw_only=True)
class StudyData:
    """The labelled rows, the names that describe them, their folds, and the factory of the study's pipelines.

    `preprocessor` is None for a project of an earlier format.
    """

    labelled: PreprocessedRows
    id_name: str
    target_name: str
    classes: list[str]
    folds: Folds
    pipeline_factory: PipelineFactory
    preprocessor: DataPreprocessor | None = None


def load_study_data(project_directory: Path) -> StudyData:
    """Load the data of a project of the current format."""
    dataset = load_pickle(project_directory / DATASET_FILE)
    folds = load_pickle(project_directory / FOLDS_FILE)
    new_features = None
    if (project_directory / NEW_ROWS_FILE).exists():
        new_features = load_pickle(project_directory / NEW_ROWS_FILE).to_pipeline_input()
    training_data = TrainingData(dataset, folds, new_features=new_features, project_directory=project_directory)
    return StudyData(
        labelled=dataset.labelled,
        id_name=dataset.preprocessor.id_name,
        target_name=dataset.preprocessor.config.target,
        classes=dataset.preprocessor.classes_,
        folds=folds,
        pipeline_factory=training_data.pipeline_factory,
        preprocessor=dataset.preprocessor,
    )
