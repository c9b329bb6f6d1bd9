import numpy as np
import pytest

from foldwise.tasks.classification.modeling import ClassificationModeling

MODELING = ClassificationModeling()


def test_text_labels_are_encoded_as_indices():
    assert MODELING.encode_for_screening(["b", "a", "b"]).tolist() == [1, 0, 1]


def test_a_continuous_target_is_rejected():
    with pytest.raises(ValueError, match="continuous"):
        MODELING.encode_for_screening([0.5, 1.7, 2.2])


def test_the_baseline_is_the_class_priors():
    assert MODELING.predict_baseline(np.array([0, 1, 1, 1])).tolist() == [[0.25, 0.75]] * 4


@pytest.mark.parametrize(
    ("y", "class_names", "expected_names"),
    [([0, 1], ["no", "yes"], ["share of yes"]), ([0, 1, 2], None, ["share of 0", "share of 1", "share of 2"])],
)
def test_a_summary_has_a_column_per_encoded_class(y, class_names, expected_names):
    [summary] = MODELING.create_summaries(np.array(y), class_names, np.zeros((len(y), 0)), [])
    assert summary.names == expected_names
