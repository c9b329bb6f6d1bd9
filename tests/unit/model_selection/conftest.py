import pytest

from foldwise.model_selection.preprocessing import preprocess_splits
from foldwise.model_selection.training import Trainer, train_folds
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import PipelineSpec
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_dataset_folds


@pytest.fixture(scope="package")
def dataset(tmp_path_factory):
    return build_dataset_from_tables(tmp_path_factory.mktemp("data"), make_classification_table(150), id="id")


@pytest.fixture(scope="package")
def training_data(dataset):
    return TrainingData(dataset, make_dataset_folds(dataset))


@pytest.fixture(scope="package")
def spec():
    return PipelineSpec(components={"feature_set": "all", "imputer": "mean", "resampler": "none", "model": "logistic"})


@pytest.fixture(scope="package")
def preprocessed_folds(training_data, spec):
    fold_preprocessor = training_data.make_fold_preprocessor_for(spec)
    return preprocess_splits(fold_preprocessor, training_data.folds.fit_splits, inner_fold_count=0)


@pytest.fixture(scope="package")
def fold_results(preprocessed_folds, spec):
    return train_folds(Trainer.from_spec(spec), preprocessed_folds, keep_first_model=True)
