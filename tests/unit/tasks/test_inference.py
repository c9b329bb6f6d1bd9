import numpy as np
import pytest

from foldwise.config.schema import load_config
from foldwise.errors import AmbiguousInputError
from foldwise.tasks.inference import infer_task
from tests.support.datasets import build_dataset_from_file
from tests.support.tables import make_classification_table


@pytest.mark.parametrize(
    ("values", "expected_task"),
    [
        (np.arange(200) % 30, "classification"),
        (np.arange(200) % 31, "regression"),
        (np.arange(200) % 10 / 2, "classification"),
        (np.arange(200) % 11 / 2, "regression"),
        ([f"${amount},000" for amount in range(200)], "regression"),
        ([f"{number % 3} kg" for number in range(200)], "classification"),
        ([f"C{number % 40}" for number in range(200)], "classification"),
        ([*range(10), "none of them"] * 18 + [1, 2], "classification"),
    ],
)
def test_regression_is_inferred_only_for_too_many_distinct_numbers(tmp_path, values, expected_task):
    make_classification_table().assign(y=values).to_csv(tmp_path / "train.csv", index=False)
    assert infer_task(load_config({"train": "train.csv", "target": "y"}), tmp_path) == expected_task


def build_with_inferred_task(directory, values):
    make_classification_table().assign(y=values).to_csv(directory / "train.csv", index=False)
    task = infer_task(load_config({"train": "train.csv", "target": "y"}), directory)
    return build_dataset_from_file(directory / "train.csv", task=task)


@pytest.mark.parametrize("template", ["{}.5 kg", "CHF {}.50", "₹{}.5", "{}h 30m", "{}:30:00"])
def test_target_with_a_unit_is_a_number(tmp_path, template):
    dataset = build_with_inferred_task(tmp_path, list(map(template.format, range(200))))
    assert dataset.y.tolist() == [number + 0.5 for number in range(200)]


@pytest.mark.parametrize("words", [["unknown"], ["unknown", "n.a.", "tbd", "see note", "<5"] * 6])
def test_stray_word_in_a_numeric_target_is_named(tmp_path, words):
    values = [*words, *np.arange(200 - len(words)) % 63]
    with pytest.raises(AmbiguousInputError, match="line 2: 'unknown' in 'y' is not a number"):
        build_with_inferred_task(tmp_path, values)


def test_sentinel_among_numeric_classes_stops_the_run(tmp_path):
    with pytest.raises(AmbiguousInputError, match=r"missing: \[-200\]"):
        build_with_inferred_task(tmp_path, [1, 2, 3, 4, -200] * 40)
