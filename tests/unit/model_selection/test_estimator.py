import copy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from foldwise.model_selection.estimator import make_estimator
from foldwise.model_selection.training import Trainer
from foldwise.pipeline.grid import SearchSpec
from foldwise.pipeline.serialization import store_estimator
from tests.support.training import make_component


@pytest.mark.parametrize("search", [None, SearchSpec(trials=2, folds=2, metric="log_loss")], ids=["fixed", "tuned"])
def test_estimator_predicts_as_the_workflow_does(training_data, spec, search):
    spec = spec.model_copy(update={"search": search})
    split = training_data.folds.splits[0]
    _, fold = training_data.make_fold_preprocessor_for(spec).preprocess(split, inner_fold_count=2)
    _, expected = Trainer.from_spec(spec).fit_and_predict(fold)

    X = training_data.get_features()
    estimator = clone(make_estimator(training_data.pipeline_factory, spec))
    estimator.fit(X.iloc[split.train_indices], training_data.folds.y[split.train_indices])
    np.testing.assert_allclose(estimator.predict_proba(X.iloc[split.test_indices]), expected.y_score, atol=1e-6)


@pytest.mark.parametrize("is_phase", [False, True], ids=["model", "phase"])
def test_tuned_stored_model_is_loaded_from_the_project_directory(training_data, spec, tmp_path, is_phase):
    model = {"name": "custom", "method": store_estimator(LogisticRegression(), tmp_path)}
    if is_phase:
        model = {"method": "two_phase", "gate": model}
    components = spec.components | {"model": make_component(model)}
    search = SearchSpec(trials=1, folds=2, metric="log_loss")
    spec = spec.model_copy(update={"components": components, "search": search})
    factory = copy.replace(training_data.pipeline_factory, project_directory=tmp_path)

    X = training_data.get_features()
    estimator = make_estimator(factory, spec).fit(X, training_data.folds.y)
    assert estimator.predict_proba(X).shape == (150, 2)


def test_context_has_the_majority_class(training_data):
    context = training_data.make_context(seed=3)
    assert context.classes[context.majority_class] == "no"
