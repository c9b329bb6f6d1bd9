import numpy as np

from foldwise.metrics.confusion import compute_class_scores, compute_confusion_matrix

Y = np.array([0, 0, 1, 1])
Y_PRED = np.array([0, 1, 1, 1])


def test_the_matrix_includes_absent_classes():
    assert compute_confusion_matrix(Y, Y_PRED, n_classes=3).tolist() == [[1, 1, 0], [0, 2, 0], [0, 0, 0]]


def test_an_absent_class_has_zero_recall_and_no_curve():
    scores = compute_class_scores(Y, np.eye(3)[Y_PRED], compute_confusion_matrix(Y, Y_PRED, n_classes=3))
    assert scores["recall"].tolist() == [0.5, 1, 0]
    np.testing.assert_array_equal(scores["roc_auc"], [0.75, 0.75, np.nan])
