"""Folds, preprocessing and training in the test process, without the workflow."""

import numpy as np

from foldwise.config.components import ComponentConfig
from foldwise.features.schema import FeatureSchema
from foldwise.metrics.classification import compute_roc_auc
from foldwise.model_selection.folds import Folds, make_folds
from foldwise.model_selection.splits import Split, Splitter
from foldwise.model_selection.training import Trainer
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.registry import RESAMPLERS
from foldwise.tasks.classification.task import ClassificationTask
from foldwise.tasks.registry import get_task

CLASSIFICATION_RESAMPLERS = [name for name, spec in RESAMPLERS.items() if spec.supports_task("classification")]


def make_component(value):
    """Validate a method name or a mapping as a component of the config."""
    return ComponentConfig.model_validate(value)


def make_trainer(model="logistic", resampler="none", search=None):
    return Trainer(make_component(resampler), make_component(model), search)


def make_task(dataset):
    return get_task(dataset.preprocessor.config.task).fit(dataset)


def make_splitter(y, groups=None, times=None):
    """Return a splitter for the class indices `y`."""
    classes = [str(index) for index in range(y.max() + 1)]
    return Splitter(ClassificationTask.from_labels(classes, y), y, groups, times)


def make_dataset_splitter(dataset):
    return Splitter(make_task(dataset), dataset.y, dataset.grouping.groups, dataset.grouping.time_codes)


def make_dataset_folds(dataset, fold_count=3):
    return make_folds(make_dataset_splitter(dataset), fold_count=fold_count, repeat_count=1, holdout_fraction=0, seed=0)


def preprocess_fold(dataset, imputer="mean", split=None, inner_fold_count=0, feature_set="all"):
    """Return the fitted preprocessor and the preprocessed `split`, which defaults to the first of three folds."""
    if split is None:
        split = make_dataset_folds(dataset).splits[0]
    split = Split(*split)
    folds = Folds(
        splitter=make_dataset_splitter(dataset),
        splits=[split],
        splits_per_repeat=1,
        development_indices=np.arange(len(dataset.y)),
        holdout_indices=np.arange(0),
    )
    fold_preprocessor = TrainingData(dataset, folds).make_fold_preprocessor(
        make_component(feature_set), make_component(imputer), many_levels="target", seed=0
    )
    return fold_preprocessor.preprocess(split, inner_fold_count)


def cross_validate_roc_auc(dataset, model="lightgbm", imputer="mean", resampler="none"):
    """Return the mean ROC AUC of one pipeline over three folds."""
    folds = make_dataset_folds(dataset)
    trainer = make_trainer(model, resampler)
    scores = []
    for fold_index, split in enumerate(folds.splits):
        _, fold = preprocess_fold(dataset, imputer, split)
        _, result = trainer.fit_and_predict(fold)
        scores.append(compute_roc_auc(folds.get_y_test(fold_index), result.y_score))
    return np.mean(scores)


def to_matrix(frame):
    """Return the values of a preprocessed frame, with categories as their codes."""
    return FeatureSchema.from_frame(frame).to_matrix(frame)
