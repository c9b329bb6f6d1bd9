import functools

import numpy as np
import pytest
from sklearn import metrics

from foldwise.metrics.classification import ACCURACY, BALANCED_ACCURACY, LOG_LOSS, MACRO_F1, ROC_AUC
from foldwise.postprocessing.predictions import Predictions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLASS_COUNT = 5
ROW_COUNT = 60
RNG = np.random.default_rng(0)
# Class 1 is never predicted, class 2 is only predicted, and class 4 does not occur.
TRUE_CLASSES = [0, 1, 3]
Y = RNG.choice(TRUE_CLASSES, ROW_COUNT)
Y_PRED = RNG.choice([0, 2, 3], ROW_COUNT)
Y_SCORE = np.vstack([np.eye(CLASS_COUNT)[[Y[0], 4]], RNG.dirichlet(np.ones(CLASS_COUNT), ROW_COUNT - 2)])


@pytest.mark.parametrize("sample_weight", [None, RNG.exponential(size=ROW_COUNT)], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(
    ("metric", "compute_expected_score"),
    [
        (MACRO_F1, functools.partial(metrics.f1_score, Y, Y_PRED, average="macro")),
        (BALANCED_ACCURACY, functools.partial(metrics.balanced_accuracy_score, Y, Y_PRED)),
        (ACCURACY, functools.partial(metrics.accuracy_score, Y, Y_PRED)),
        (
            ROC_AUC,
            functools.partial(metrics.roc_auc_score, np.eye(CLASS_COUNT)[Y][:, TRUE_CLASSES], Y_SCORE[:, TRUE_CLASSES]),
        ),
        (LOG_LOSS, functools.partial(metrics.log_loss, Y, Y_SCORE, labels=range(CLASS_COUNT))),
    ],
)
def test_score_equals_that_of_scikit_learn(metric, compute_expected_score, sample_weight):
    score = metric.score(Y, Predictions(Y_SCORE, Y_PRED), sample_weight)
    assert score == pytest.approx(compute_expected_score(sample_weight=sample_weight), rel=1e-12)
